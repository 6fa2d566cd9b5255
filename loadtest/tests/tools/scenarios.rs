//! Each scenario does what it says, and its report agrees with the server's own counts.

use barricade_testkit::{Cluster, Node, OPS_TOKEN, Setup, Signal, Value, free_port, until};

use crate::generator::{Generator, LENIENT, failed_checks, urls};

async fn until_ended_by(cluster: &Cluster, reason: &str) {
    let series = format!("barricade_matches_ended_total{{reason=\"{reason}\"}}");
    until(&format!("a match to end by {reason}"), async || cluster.metric(&series).await > 0.0).await;
}

#[tokio::test]
#[ignore = "needs the node and redis-server"]
async fn players_sign_up_and_play_to_the_goal_across_nodes() {
    let cluster = Cluster::start(2).await;
    let urls = urls(&cluster);
    let generator =
        Generator::start(&format!("run steady -p 4 --think 2ms -d 5m --max-p99 1h {LENIENT} --url {urls}"));
    until_ended_by(&cluster, "goal").await;
    for node in &cluster.nodes {
        assert_eq!(node.metric("barricade_sockets").await, 2.0);
    }
    let report = generator.interrupt().await;
    assert_eq!(failed_checks(&report), [""; 0]);
    assert_eq!(report["matches"]["compared"], report["matches"]["started"]);
    let started = report["matches"]["started"].as_u64().unwrap();
    cluster.metric_reaches("barricade_matches_started_total", started as usize).await;
    assert_eq!(report["rating_gap"]["count"], started);
    assert_eq!(report["time_to_be_seated_ms"]["count"], 2 * started);
    assert_eq!(report["read_back"]["answered"], started.min(200));
    cluster.metric_reaches("barricade_matches_active", 0).await;
}

#[tokio::test]
#[ignore = "needs the node"]
async fn a_fixed_rate_is_never_exceeded_and_a_broken_threshold_fails_the_run() {
    let cluster = Cluster::embedded(Setup::default()).await;
    let mut generator = Generator::against(&cluster, "rate -p 8 --rate 40 -d 3 --max-p99 1us");
    let summary = generator.exits_with(1).await;
    assert!(summary.contains("FAIL  action to opponent"), "{summary}");
    let report = generator.report();
    assert_eq!(failed_checks(&report), ["action to opponent"]);
    let number = |name: &str| report[name].as_f64().unwrap();
    // Each match may start with an action at once.
    let due = 40.0 * (number("measured_from_secs") + number("measured_secs"))
        + report["matches"]["started"].as_f64().unwrap();
    assert!(number("actions") <= due, "{} actions of {due}", number("actions"));
    assert!(number("actions") <= cluster.metric("barricade_actions_total").await);
}

#[tokio::test]
#[ignore = "needs the node and redis-server"]
async fn a_surge_seats_everyone_beside_live_matches() {
    let cluster = Cluster::start(2).await;
    let mut generator =
        Generator::against(&cluster, "surge -p 40 --playing 4 --think 100ms -d 2 --max-p99 1h");
    generator.exits_with(0).await;
    let report = generator.report();
    assert_eq!((&report["players"], &report["surge"]["players"]), (&44.into(), &40.into()));
    assert!(report["surge"]["all_seated_secs"].is_number());
    assert!(report["time_to_be_seated_ms"]["count"].as_u64().unwrap() >= 40);
}

#[tokio::test]
#[ignore = "needs the node and redis-server"]
async fn churn_ends_matches_in_every_way_and_breaks_nothing() {
    let cluster = Cluster::with(2, Setup::default().set("match.abandon_secs", 6)).await;
    let arguments = "churn -p 30 --think 20ms -d 5m --churn 45,10,10 --abandon-secs 6 --max-p99 1h";
    let generator = Generator::against(&cluster, arguments);
    for reason in ["goal", "resignation", "abandonment"] {
        until_ended_by(&cluster, reason).await;
    }
    let report = generator.interrupt().await;
    assert_eq!(failed_checks(&report), [""; 0], "{report}");
    assert_eq!(report["matches"]["unfinished"], 0);
    assert!(report["expected"]["dropped on purpose"].is_number());
    assert!(report["matches"]["ended"]["abandonment"].is_number());
}

#[tokio::test]
#[ignore = "needs the node and redis-server"]
async fn a_killed_node_shows_as_errors_while_its_players_carry_on_elsewhere() {
    let mut cluster = Cluster::with(2, Setup::default().set("cluster.lease_ms", 2000)).await;
    let generator = Generator::against(&cluster, "steady -p 8 --think 50ms -d 5m --max-p99 1h");
    generator.process.logged("measuring").await;
    cluster.kill(1);
    cluster.metric_reaches("barricade_sockets", 8).await;
    let report = generator.interrupt().await;
    assert_eq!(failed_checks(&report), ["errors"], "{report}");
    assert_eq!(report["matches"]["unfinished"], 0);
}

#[tokio::test]
#[ignore = "needs the node"]
async fn a_forfeit_that_no_player_planned_is_reported() {
    let cluster = Cluster::embedded(Setup::default().set("match.idle_forfeit_secs", 1)).await;
    let generator = Generator::against(&cluster, "steady -p 2 --think 1h -d 5m");
    until_ended_by(&cluster, "idle").await;
    assert_eq!(failed_checks(&generator.interrupt().await), ["no unplanned forfeit"]);
}

#[tokio::test]
#[ignore = "needs the node and redis-server"]
async fn a_store_that_loses_its_data_fails_the_run_with_a_report() {
    let mut cluster = Cluster::start(1).await;
    let mut generator = Generator::against(&cluster, "steady -p 4 --think 50ms -d 5m --max-p99 1h");
    generator.process.logged("measuring").await;
    cluster.redis().restart().await;
    cluster.metric_reaches("barricade_store_lost", 1).await;
    let reason = barricade_testkit::json!({"reason": "a load test"});
    cluster.any().admin().post("/admin/store/accept-loss", reason).await.expect(204);
    generator.exits_with(1).await;
    let report = generator.report();
    assert!(report["violations"]["examples"].to_string().contains("has lost the token of"), "{report}");
}

#[tokio::test]
#[ignore = "needs the node and redis-server"]
async fn a_run_waits_for_a_node_that_restarts_to_take_its_token() {
    let (players, ops) = (Cluster::start(1).await, format!("127.0.0.1:{}", free_port()));
    let setup = players.setup.clone().set("ops.listen", &ops);
    let without_token = Node::start(setup.clone().unset("ops.token")).await;
    let target = format!("--url {} --ops-url http://{ops} --admin-token {OPS_TOKEN}", urls(&players));
    let generator =
        Generator::start(&format!("run steady -p 2 --think 2ms -d 5m --wait 2m {LENIENT} {target}"));
    let is_refusal =
        |line: &str| line.starts_with("barricade_http_requests_total") && line.contains(r#"status="404""#);
    until("a refused account", async || {
        without_token.ops().get("/metrics").await.text.lines().any(is_refusal)
    })
    .await;
    drop(without_token);

    let _with_token = Node::start(setup).await;
    until_ended_by(&players, "goal").await;
    assert_eq!(generator.interrupt().await["players"], 2);
}

#[tokio::test]
#[ignore = "needs the node and redis-server"]
async fn printed_reports_can_be_cut_out_of_the_log() {
    let cluster = Cluster::start(1).await;
    let mut generator = Generator::against(&cluster, "steady -p 2 --think 2ms -d 5m --print-reports");
    until_ended_by(&cluster, "goal").await;
    generator.process.signal(Signal::Int);
    let log = generator.exits_with(130).await;
    let printed =
        |prefix| log.lines().filter_map(|line| line.strip_prefix(prefix)).collect::<Vec<_>>().join("\n");
    assert_eq!(printed("report.html: "), generator.file("report.html").trim_end());
    assert_eq!(printed("report.json: ").parse::<Value>().unwrap(), generator.report());
}
