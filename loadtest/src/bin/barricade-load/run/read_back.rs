//! Reads a sample of finished matches back over HTTP, to check that the store has what the players saw.

use barricade_engine::Action;
use barricade_load::{MatchResult, NodeUrl};
use futures_util::{StreamExt, stream};
use reqwest::StatusCode;
use serde::Deserialize;

use super::match_tracker::History;
use crate::report::ReadBack;

#[derive(Deserialize)]
struct Stored {
    actions: Vec<Action>,
    result: Option<MatchResult>,
}

/// Updates `counts` after each read, so that they are valid if a timeout cancels this.
pub async fn check(
    http: &reqwest::Client,
    nodes: &[NodeUrl],
    sample: &[(String, History)],
    counts: &mut ReadBack,
) {
    counts.asked = sample.len();
    let reads = stream::iter(sample).map(|(id, seen)| async move { (id, seen, read(http, nodes, id).await) });
    let mut reads = reads.buffer_unordered(8);
    while let Some((id, seen, answer)) = reads.next().await {
        let Some(stored) = answer else { continue };
        counts.answered += 1;
        let stored = stored.and_then(|Stored { actions, result }| Some(History { actions, result: result? }));
        if stored.as_ref() != Some(seen) {
            let stored = stored.map_or("no finished match".into(), |history| history.to_string());
            counts.wrong.add(format!("match {id}: the players saw {seen}, and the store has {stored}"));
        }
    }
}

/// Asks each node in turn. `None` if none answers, and `Some(None)` if the match is not stored.
async fn read(http: &reqwest::Client, nodes: &[NodeUrl], id: &str) -> Option<Option<Stored>> {
    for node in nodes {
        let Ok(response) = http.get(format!("{node}/api/v1/matches/{id}")).send().await else { continue };
        if response.status() == StatusCode::NOT_FOUND {
            return Some(None);
        }
        if let Ok(stored) = response.json().await {
            return Some(Some(stored));
        }
    }
    None
}
