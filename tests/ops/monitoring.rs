//! A real Prometheus scrapes two nodes under load, and runs the shipped alerts and dashboard.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::process::Command;
use std::time::Duration;

use barricade_load::Phase;
use barricade_testkit::{Api, Cluster, Process, Value, free_port, until};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tempfile::TempDir;

use crate::crowd::Crowd;

const ALERTS: &str = include_str!("../../k8s/components/prometheus-operator/alerts.yaml");
const DASHBOARD: &str = include_str!("../../k8s/components/prometheus-operator/dashboard.json");
const MANUAL: &str = include_str!("../../docs/operations.md");

struct Prometheus {
    api: Api,
    _process: Process,
    _folder: TempDir,
}

impl Prometheus {
    async fn start(cluster: &Cluster) -> Self {
        let folder = TempDir::new().unwrap();
        let settings = include_str!("../../config/compose/prometheus.yml")
            .replace("scrape_interval: 5s", "scrape_interval: 250ms")
            .replace("/tmp/", "")
            .replace("node-a:9464", &format!("'{}'", cluster.node(0).ops_address))
            .replace("node-b:9464", &format!("'{}'", cluster.node(1).ops_address));
        fs::write(folder.path().join("prometheus.yml"), settings).unwrap();
        fs::write(folder.path().join("rules.yaml"), ALERTS.split_once("\nspec:\n").unwrap().1).unwrap();
        let address = ([127, 0, 0, 1], free_port()).into();
        let mut command = Command::new("prometheus");
        command.current_dir(&folder).args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"]);
        command.arg(format!("--web.listen-address={address}"));
        let (_process, api) = (Process::spawn(command), Api::new(address));
        until("Prometheus", async || api.try_get("/-/ready").await.is_ok_and(|reply| reply.status == 200))
            .await;
        Self { api, _process, _folder: folder }
    }

    async fn query(&self, query: &str) -> Vec<Value> {
        let path = format!("/api/v1/query?query={}", utf8_percent_encode(query, NON_ALPHANUMERIC));
        items(&self.api.get(&path).await.expect(200)["data"]["result"]).to_vec()
    }

    /// Waits, since a scrape that times out hides its node's series until the next one.
    async fn has_series(&self, query: &str) {
        until(&format!("a series of {query}"), async || !self.query(query).await.is_empty()).await;
    }

    async fn sum_reaches(&self, series: &str, value: usize) {
        until(&format!("sum({series}) to be {value}"), async || {
            let sums = self.query(&format!("sum({series})")).await;
            sums.first().is_some_and(|sum| sum["value"][1].as_str() == Some(&value.to_string()))
        })
        .await;
    }

    async fn alert_queries(&self) -> Vec<String> {
        let groups = self.api.get("/api/v1/rules").await.expect(200)["data"]["groups"].take();
        let rules = items(&groups).iter().flat_map(|group| items(&group["rules"]));
        rules.map(|rule| rule["query"].as_str().unwrap().to_owned()).collect()
    }
}

fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

/// As Grafana would send them.
fn dashboard_queries() -> Vec<String> {
    let dashboard: Value = serde_json::from_str(DASHBOARD).unwrap();
    let targets = items(&dashboard["panels"]).iter().flat_map(|panel| items(&panel["targets"]));
    let queries = targets.map(|target| target["expr"].as_str().unwrap());
    queries.map(|query| query.replace("$namespace", "barricade").replace("$__rate_interval", "5m")).collect()
}

/// Each metric that a query names, with its label matchers.
fn selectors(query: &str) -> impl Iterator<Item = &str> {
    let starts = query.match_indices("barricade_").chain(query.match_indices("process_"));
    starts.map(|(start, _)| {
        let rest = &query[start..];
        let end = rest.find(|c: char| !c.is_ascii_lowercase() && c != '_').unwrap_or(rest.len());
        if rest[end..].starts_with('{') { &rest[..=rest.find('}').unwrap()] } else { &rest[..end] }
    })
}

#[tokio::test]
#[ignore = "needs redis-server, prometheus and promtool"]
async fn prometheus_sees_what_the_players_hold_and_runs_every_query() {
    let cluster = Cluster::start(2).await;
    let prometheus = Prometheus::start(&cluster).await;
    let urls = [cluster.node(0).url(), cluster.node(1).url()];

    let players = Crowd::start(&cluster, &urls, 12, Duration::from_millis(30)).await;
    prometheus.sum_reaches("up", 2).await;
    players.until("matches to end", |tally| tally.finished.len() >= 6).await;
    let played = players.end(Phase::Finish).await;
    let actions = played.finished.values().map(|seen| items(&seen[0]).len()).sum();
    prometheus.sum_reaches("barricade_actions_total", actions).await;
    prometheus.sum_reaches("barricade_matches_started_total", played.finished.len()).await;
    prometheus.sum_reaches(r#"barricade_matches_ended_total{reason="goal"}"#, played.finished.len()).await;
    prometheus.sum_reaches("barricade_queue_wait_seconds_count", 2 * played.finished.len()).await;

    // An odd number who think for ever, so that the gauges stand still and one player stays queued.
    let thinkers = Crowd::start(&cluster, &urls, 21, Duration::from_secs(3600)).await;
    thinkers.until("all but one to be seated", |tally| (tally.sockets, tally.seated.len()) == (21, 20)).await;
    for (gauge, value) in [
        ("barricade_sockets", 21),
        ("barricade_matches_active", 10),
        ("barricade_queue_depth", 1),
        ("barricade_seats_away", 0),
        ("barricade_matchmaker_leader", 1),
        ("barricade_matches_ownerless", 0),
        ("barricade_results_unsettled", 0),
        ("barricade_store_up", 2),
        ("barricade_build_info", 2),
    ] {
        prometheus.sum_reaches(gauge, value).await;
    }

    let (alerts, panels) = (prometheus.alert_queries().await, dashboard_queries());
    assert_eq!(alerts.len(), ALERTS.matches("- alert:").count());
    assert_eq!(panels.len(), DASHBOARD.matches("\"expr\"").count());
    for query in alerts.iter().chain(&panels) {
        prometheus.query(query).await;
        for selector in selectors(query) {
            prometheus.has_series(selector).await;
        }
    }
    // The others hide their idle series on purpose.
    for query in panels.iter().filter(|query| !query.ends_with("> 0")) {
        prometheus.has_series(query).await;
    }

    let folder = TempDir::new().unwrap();
    for node in &cluster.nodes {
        let file = folder.path().join("metrics");
        fs::write(&file, node.ops().get("/metrics").await.text).unwrap();
        let mut promtool = Command::new("promtool");
        let output = promtool.args(["check", "metrics"]).stdin(File::open(file).unwrap()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    thinkers.end(Phase::Stop).await;
    for (gauge, value) in
        [("barricade_sockets", 0), ("barricade_seats_away", 20), ("barricade_queue_depth", 0)]
    {
        prometheus.sum_reaches(gauge, value).await;
    }
}

#[tokio::test]
async fn the_manual_lists_exactly_the_metrics_that_a_node_reports() {
    let cluster = Cluster::embedded(Default::default()).await;
    cluster.game("ada", "bob").await.resign(0).await;
    let text = cluster.any().ops().get("/metrics").await.text;
    let reported = text.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next());
    let reported: BTreeSet<_> = reported.filter(|name| name.starts_with("barricade_")).collect();
    let rows = MANUAL.lines().filter(|line| line.starts_with("| `barricade_"));
    let listed = rows.flat_map(selectors).map(|selector| selector.split('{').next().unwrap());
    assert_eq!(listed.collect::<BTreeSet<_>>(), reported);
}
