//! Reads the nodes' Prometheus counters and gauges.

use std::collections::BTreeMap;

use anyhow::Context;
use barricade_load::NodeUrl;

use super::node::Node;

/// While Redis neither restarts nor fails over, a node repairs everything only if it has lost its lease.
pub const FULL_REPAIRS: &str = "barricade_full_repairs_total";
pub const LIVE_MATCHES: &str = "barricade_matches_active";
pub const SOCKETS: &str = "barricade_sockets";
pub const ARCHIVE_COPIED: &str = "barricade_archive_copied_total";
pub const ARCHIVE_MOVED: &str = "barricade_archive_moved_total";
pub const ARCHIVE_BACKLOG: &str = "barricade_archive_backlog";
pub const LIMITS_HIT: &str = "barricade_limits_hit_total";

/// Counters summed over the nodes, by the value of their one label, or by "" if they have none.
pub type Counts = BTreeMap<String, u64>;

pub async fn counter(nodes: &[Node], name: &str) -> anyhow::Result<Counts> {
    let (http, mut counts) = (barricade_load::http_client()?, Counts::new());
    for Node { ops, server, .. } in nodes {
        let page =
            page(&http, ops).await.with_context(|| format!("cannot read the metrics of {}", server.name))?;
        for (label, count) in page.lines().filter_map(|line| sample(line, name)) {
            *counts.entry(label.into()).or_default() += count;
        }
    }
    Ok(counts)
}

pub async fn page(http: &reqwest::Client, ops: &NodeUrl) -> reqwest::Result<String> {
    http.get(format!("{ops}/metrics")).send().await?.error_for_status()?.text().await
}

/// The sum of a metric's samples on one node's page.
pub fn value(page: &str, name: &str) -> u64 {
    page.lines().filter_map(|line| sample(line, name)).map(|(_, count)| count).sum()
}

/// The counters that rose, and by how much.
pub fn rise(before: &Counts, mut after: Counts) -> Counts {
    after.retain(|label, count| {
        *count = count.saturating_sub(before.get(label).copied().unwrap_or_default());
        *count > 0
    });
    after
}

fn sample<'a>(line: &'a str, name: &str) -> Option<(&'a str, u64)> {
    let (labels, value) = line.strip_prefix(name)?.rsplit_once(' ')?;
    let label = if labels.is_empty() { "" } else { labels.strip_prefix('{')?.split('"').nth(1)? };
    Some((label, value.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::sample;

    #[test]
    fn a_sample_is_found_by_its_whole_name() {
        assert_eq!(sample("hits 3", "hits"), Some(("", 3)));
        assert_eq!(sample(r#"hits{limit="reads"} 12"#, "hits"), Some(("reads", 12)));
        assert_eq!(sample(r#"hits_more{limit="reads"} 12"#, "hits"), None);
    }
}
