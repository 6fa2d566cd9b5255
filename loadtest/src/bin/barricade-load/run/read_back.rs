//! Reads a sample of finished matches back over HTTP, to see that what the players were told was stored.

use barricade_engine::Action;
use barricade_load::{MatchResult, NodeUrl};
use futures_util::{StreamExt, stream};
use reqwest::StatusCode;
use serde::Deserialize;

use super::ledger::History;
use crate::report::ReadBack;

#[derive(Deserialize)]
struct Stored {
    actions: Vec<Action>,
    result: Option<MatchResult>,
}

/// Counts as it goes, so that it can be cut short.
pub async fn check(
    http: &reqwest::Client,
    nodes: &[NodeUrl],
    sample: &[(String, History)],
    counts: &mut ReadBack,
) {
    counts.asked = sample.len();
    let reads = stream::iter(sample).map(|(id, told)| async move { (id, told, read(http, nodes, id).await) });
    let mut reads = reads.buffer_unordered(8);
    while let Some((id, told, answer)) = reads.next().await {
        let Some(stored) = answer else { continue };
        counts.answered += 1;
        let stored = stored.and_then(|Stored { actions, result }| Some(History { actions, result: result? }));
        if stored.as_ref() != Some(told) {
            let stored = stored.map_or("no finished match".into(), |history| history.to_string());
            counts.wrong.add(format!("match {id}: the players saw {told}, and the store has {stored}"));
        }
    }
}

/// The first node's answer that says what the store holds, if any node gives one.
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
