//! Counts the sockets, live matches and archived matches that the nodes themselves report.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;

use crate::local::metrics::{self, ARCHIVE_BACKLOG, ARCHIVE_COPIED, ARCHIVE_MOVED, LIVE_MATCHES, SOCKETS};
use crate::monitored::{Kind, MonitoredProcess};
use crate::report::{Archive, Count};

const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub struct Census {
    /// Each with its time, its sockets and its live matches.
    counts: Vec<(Instant, u64, u64)>,
    /// Matches copied and moved, by node. A node that has left keeps its last figures.
    archived: BTreeMap<String, [u64; 2]>,
    peak_backlog: u64,
}

/// Each node's name and metrics. `None` unless all answer, since a part would look like a dip.
pub async fn scrape(http: &reqwest::Client, running: Vec<MonitoredProcess>) -> Option<Vec<(String, String)>> {
    let pages = running.into_iter().filter_map(|process| {
        let Kind::Node { ops } = process.kind else { return None };
        Some(async move { metrics::page(http, &ops).await.map(|page| (process.name, page)) })
    });
    tokio::time::timeout(TIMEOUT, try_join_all(pages)).await.ok()?.ok().filter(|pages| !pages.is_empty())
}

impl Census {
    pub fn add(&mut self, at: Instant, pages: &[(String, String)]) {
        let sum = |name| pages.iter().map(|(_, page)| metrics::value(page, name)).sum();
        self.counts.push((at, sum(SOCKETS), sum(LIVE_MATCHES)));
        self.peak_backlog = self.peak_backlog.max(sum(ARCHIVE_BACKLOG));
        for (node, page) in pages {
            self.archived
                .insert(node.clone(), [ARCHIVE_COPIED, ARCHIVE_MOVED].map(|name| metrics::value(page, name)));
        }
    }

    pub fn counts(&self, began: Instant) -> Vec<Count> {
        let count = |&(at, sockets, matches): &(Instant, _, _)| Count {
            secs: (at - began).as_secs_f64(),
            sockets,
            matches,
        };
        self.counts.iter().map(count).collect()
    }

    pub fn archive(&self) -> Archive {
        let [copied, moved] = [0, 1].map(|place| self.archived.values().map(|counts| counts[place]).sum());
        Archive { copied, moved, peak_backlog: self.peak_backlog }
    }
}
