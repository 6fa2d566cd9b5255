//! What surrounds the erasing of an account, whether its owner or the staff ask for it.

use std::rc::Rc;

use actix_web::HttpRequest;

use super::Service;
use crate::{
    cluster::{Answer, Command},
    incidents::Incident,
    matches::MatchReader,
    matchmaking::Queue,
    model::PlayerId,
    protocol::{Code, Refusal},
    sockets::MatchClient,
};

pub struct Deletion<'a> {
    pub player: PlayerId,
    pub by: &'a str,
    pub reason: Option<&'a str>,
}

impl Deletion<'_> {
    pub async fn around(
        self,
        request: &HttpRequest,
        erase: impl Future<Output = Result<(), Refusal>>,
    ) -> Result<(), Refusal> {
        let Self { player, by, reason } = self;
        let (queue, client) = (Service::<Queue>::of(request)?, Service::<MatchClient>::of(request)?);
        // Resign first, so that a failure can be retried, and again afterwards in case a match just started.
        resign(&queue, &client, player).await?;
        let erased = erase.await;
        // The name may be gone even if a later step failed.
        Service::<MatchReader>::of(request)?.forget_everywhere(player).await;
        erased?;
        if let Some(event) = Incident::Deletion.admit() {
            tracing::info!(event, %player, by, cause = reason.unwrap_or("asked for it"), "deleted an account");
        }
        resign(&queue, &client, player).await.ok();
        Ok(())
    }
}

async fn resign(queue: &Queue, client: &Rc<MatchClient>, player: PlayerId) -> Result<(), Refusal> {
    let Some(id) = queue.leave(player).await?.and_then(|player| player.seated_in()) else {
        return Ok(());
    };
    match client.call(id, Some(player), Command::Resign).await {
        Answer::Refused { refusal, .. } if refusal.code == Code::Unavailable => Err(refusal),
        _ => Ok(()),
    }
}
