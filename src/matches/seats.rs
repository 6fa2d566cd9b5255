//! Keeps players' records and match records in step, whoever died between two writes.

use std::time::{Duration, Instant};

use super::settlement;
use crate::{
    model::{Activity, MatchId, Player, PlayerId, Seating, Status},
    store::{Durability, Result, Store},
};

/// Seating takes a few round trips. A pairing that is undecided for this long is made void.
const PATIENCE: Duration = Duration::from_millis(1500);
const POLL: Duration = Duration::from_millis(10);

/// The player's record once nothing about it is half done: idle, queued, or seated in a live match.
pub async fn standing(store: &Store, id: PlayerId) -> Result<Option<Player>> {
    let began = Instant::now();
    loop {
        let Some(player) = store.player(id).await? else { return Ok(None) };
        let match_id = match &player.activity {
            Activity::Idle | Activity::Queued(_) => return Ok(Some(player)),
            Activity::Seated(Seating { match_id, .. }) | Activity::Settled(match_id) => *match_id,
        };
        let record = store.record(match_id).await?;
        match record.as_ref().map(|record| (record, record.status)) {
            Some((record, Status::Finished(_))) => settlement::settle(store, record).await?,
            _ if player.seated_in().is_none() => settlement::release(store, &player).await?,
            Some((_, Status::Live(_))) => return Ok(Some(player)),
            Some((_, Status::Forming { .. })) if began.elapsed() < PATIENCE => tokio::time::sleep(POLL).await,
            Some((record, Status::Forming { .. })) => drop(store.advance(record, &[], &Status::Void).await?),
            Some((_, Status::Void)) | None => unseat(store, id, match_id).await?,
        }
    }
}

/// Gives a player of a void pairing back their ticket, with its wait, and their invitation.
pub async fn unseat(store: &Store, id: PlayerId, from: MatchId) -> Result<()> {
    let stand_up = |player: &mut Player| {
        if let Activity::Seated(Seating { match_id, ticket, invite }) = player.activity
            && match_id == from
        {
            player.activity = ticket.map_or(Activity::Idle, Activity::Queued);
            player.invite = player.invite.or(invite);
        }
    };
    store.update_player(id, Durability::Replicated, stand_up).await.map(drop)
}
