//! The k6 script, run by the real k6.

use std::process::Command;

use barricade_testkit::{Cluster, OPS_TOKEN, Setup};

use crate::generator::{Generator, urls};

fn k6(cluster: &Cluster, variables: &str) -> Generator {
    let mut command = Command::new("k6");
    command.args(["run", "--quiet", "--no-color", "--no-usage-report", "--address", ""]);
    for variable in format!("URLS={} THINK_MS=1 MAX_P99_MS=3600000 {variables}", urls(cluster)).split(' ') {
        command.args(["-e", variable]);
    }
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/k6/match.js"));
    Generator::spawn(command)
}

#[tokio::test]
#[ignore = "needs the node, redis-server and k6"]
async fn k6_plays_whole_matches_across_nodes() {
    let cluster = Cluster::start(2).await;
    let ops = cluster.node(0).ops_address;
    k6(&cluster, &format!("PLAYERS=4 MATCHES=3 OPS_URL=http://{ops} ADMIN_TOKEN={OPS_TOKEN}"))
        .exits_with(0)
        .await;
    cluster.metric_reaches("barricade_matches_ended_total{reason=\"goal\"}", 3).await;
}

#[tokio::test]
#[ignore = "needs the node and k6"]
async fn k6_fails_past_a_threshold_and_explains_a_refusal() {
    let cluster = Cluster::embedded(Setup::default()).await;
    let output = k6(&cluster, "PLAYERS=2 MATCHES=1 MAX_P99_MS=0").exits_with(99).await;
    assert!(output.contains("thresholds on metrics 'barricade_action_time' have been crossed"), "{output}");
    let ops = cluster.node(0).ops_address;
    let output = k6(&cluster, &format!("OPS_URL=http://{ops} ADMIN_TOKEN=wrong")).exits_with(108).await;
    assert!(output.contains("cannot make accounts") && output.contains("401"), "{output}");
}
