//! Reads a sample of finished matches back over HTTP, to check that the store has what the players saw.

use std::cell::Cell;

use backon::Retryable;
use barricade_engine::Action;
use barricade_load::retry_hint::{Hinted, retry_in};
use barricade_load::{MatchResult, NodeUrl};
use futures_util::{StreamExt, stream};
use reqwest::StatusCode;
use serde::Deserialize;

use crate::observation::History;
use crate::report::ReadBack;
use crate::retry;

/// How often each node is asked for one match.
const ROUNDS: usize = 3;
const READS_PER_NODE: usize = 8;
const MAX_READS: usize = 48;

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
    // One lane starts at each node. It stays with the node that answered last, so that a dead one does not cost
    // every read a pause.
    let lanes: Vec<_> = (0..nodes.len()).map(Cell::new).collect();
    let reads = stream::iter(sample.iter().zip(lanes.iter().cycle()))
        .map(|((id, seen), first)| async move { (id, seen, read(http, nodes, first, id).await) });
    let mut reads = reads.buffer_unordered(MAX_READS.min(READS_PER_NODE * nodes.len()));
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

/// Asks the nodes in turn. `None` if none answers, and `Some(None)` if the match is not stored.
async fn read(
    http: &reqwest::Client,
    nodes: &[NodeUrl],
    first: &Cell<usize>,
    id: &str,
) -> Option<Option<Stored>> {
    let mut turn = first.get();
    let attempt = || {
        let index = turn % nodes.len();
        turn += 1;
        async move { read_once(http, &nodes[index], id).await.inspect(|_| first.set(index)) }
    };
    attempt.retry(retry::POLICY.with_max_times(ROUNDS * nodes.len())).adjust(retry::after_hint).await.ok()
}

async fn read_once(http: &reqwest::Client, node: &NodeUrl, id: &str) -> Result<Option<Stored>, Hinted<()>> {
    let response = http.get(format!("{node}/api/v1/matches/{id}")).send().await.map_err(drop)?;
    if response.status() == StatusCode::NOT_FOUND {
        return Ok(None);
    }
    let body = response.bytes().await.map_err(drop)?;
    let stored = serde_json::from_slice(&body);
    stored.map(Some).map_err(|_| Hinted { error: (), retry_in: retry_in(&body).unwrap_or_default() })
}
