//! Reads pages of the ladders over HTTP at a fixed rate, as people do between matches, and checks each.

use std::time::{Duration, Instant};

use barricade_load::{NodeUrl, Nodes};
use futures_util::{StreamExt, stream};
use reqwest::StatusCode;
use serde::Deserialize;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::sleep_until;

use super::recorder::SharedRecorder;
use crate::distribution::Distribution;
use crate::report::LadderReads;

/// Further reads wait, and the wait counts in their time.
const MAX_IN_FLIGHT: usize = 32;
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
struct Page {
    players: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    rank: u64,
}

pub struct LadderReader {
    stop: oneshot::Sender<()>,
    task: JoinSet<LadderReads>,
}

struct Reads {
    http: reqwest::Client,
    nodes: Nodes,
    names: Vec<String>,
    recorder: SharedRecorder,
}

impl LadderReader {
    /// Every other read is of the top page, and the rest of the page with one of `names`.
    pub fn start(
        rate: u32,
        nodes: Nodes,
        names: Vec<String>,
        recorder: SharedRecorder,
    ) -> anyhow::Result<Self> {
        let reads = Reads { http: barricade_load::http_client()?, nodes, names, recorder };
        let ((stop, stopped), mut task) = (oneshot::channel(), JoinSet::new());
        task.spawn(async move { reads.run(Duration::from_secs(1) / rate, stopped).await });
        Ok(Self { stop, task })
    }

    /// Waits for the reads that are in flight.
    pub async fn finish(mut self) -> anyhow::Result<LadderReads> {
        drop(self.stop);
        Ok(self.task.join_next().await.transpose()?.unwrap_or_default())
    }
}

impl Reads {
    async fn run(&self, gap: Duration, stopped: oneshot::Receiver<()>) -> LadderReads {
        let (began, mut figures, mut times) =
            (Instant::now(), LadderReads::default(), Distribution::default());
        let schedule = stream::iter(0_u32..).then(|number| async move {
            let due = began + gap * number;
            sleep_until(due.into()).await;
            (number, due)
        });
        let reads =
            schedule.take_until(stopped).map(|(number, due)| async move { (due, self.read(number).await) });
        let mut reads = std::pin::pin!(reads.buffer_unordered(MAX_IN_FLIGHT));
        while let Some((due, body)) = reads.next().await {
            figures.asked += 1;
            let Some(body) = body else { continue };
            figures.answered += 1;
            times.record_time(due.elapsed());
            if let Err(problem) = check(&body) {
                figures.wrong.add(format!("a page of the ladder {problem}"));
            }
        }
        LadderReads { time_ms: times.percentiles(), ..figures }
    }

    /// A failure goes to the recorder, which knows whether a fault explains it.
    async fn read(&self, number: u32) -> Option<String> {
        let node = self.nodes.pick(rand::random::<u16>().into())?;
        let mut url =
            format!("{node}/api/v1/ladder?by={}", if number % 4 < 2 { "rating" } else { "trophies" });
        if number % 2 == 1 {
            url += &format!("&player={}", self.names[rand::random_range(0..self.names.len())]);
        }
        let get =
            || async { self.http.get(&url).timeout(TIMEOUT).send().await?.error_for_status()?.text().await };
        let answer = match get().await {
            // A browser also tries again, since the node may just have closed an idle connection.
            Err(error) if error.is_request() && !error.is_timeout() => get().await,
            answer => answer,
        };
        answer.inspect_err(|error| self.report(&node, error)).ok()
    }

    fn report(&self, node: &NodeUrl, error: &reqwest::Error) {
        let cause = error.status().map_or("no answer".into(), |status| status.to_string());
        let is_unavailable = error.is_timeout() || error.status() == Some(StatusCode::SERVICE_UNAVAILABLE);
        let cause = format!("cannot read the ladder on {node}: {cause}");
        self.recorder.lock().turned_away(node, Instant::now(), cause, is_unavailable);
    }
}

fn check(body: &str) -> Result<(), String> {
    let page: Page = serde_json::from_str(body).map_err(|error| format!("is unreadable: {error}"))?;
    let ranks: Vec<_> = page.players.iter().map(|row| row.rank).collect();
    if ranks.is_sorted() { Ok(()) } else { Err(format!("has the ranks {ranks:?}")) }
}

#[cfg(test)]
mod tests {
    use super::check;

    #[test]
    fn a_page_must_be_readable_and_in_the_order_of_its_ranks() {
        assert_eq!(check(r#"{"players": [{"rank": 1}, {"rank": 1}, {"rank": 3}]}"#), Ok(()));
        assert!(check(r#"{"players": [{"rank": 1}, {"rank": 3}, {"rank": 2}]}"#).is_err());
        assert!(check(r#"{"players": [{"rank": 5}, {"rank": 5}, {"rank": 1}]}"#).is_err());
        assert!(check("<html>").is_err());
    }
}
