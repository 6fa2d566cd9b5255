//! The release's own clients, against two of today's nodes. No timing is asserted.

use std::process::Command;

use barricade_testkit::steps::PASSWORD;
use barricade_testkit::{Cluster, OPS_TOKEN, Process, Setup, Signal, Value, until};
use tempfile::TempDir;

use crate::builds::{Build, output_of, released};

fn urls(cluster: &Cluster) -> String {
    format!("{},{}", cluster.node(0).url(), cluster.node(1).url())
}

fn ended_by(reason: &str) -> String {
    format!("barricade_matches_ended_total{{reason=\"{reason}\"}}")
}

/// Runs a scenario until matches have ended for each of `reasons`. Every check of its report must pass.
async fn generate_load(cluster: &Cluster, scenario: &str, reasons: &[&str]) {
    let folder = TempDir::new().unwrap();
    let lenient = "--max-p99 1h --max-seat-p99 1h --rating-spread 40";
    let mut command = Command::new(Build::Release.program("barricade-load"));
    command.args(format!("run {scenario} -d 5m {lenient} --url {}", urls(cluster)).split(' '));
    command.arg("--out").arg(folder.path()).env_remove("BARRICADE_OPS__TOKEN");
    let mut generator = Process::spawn(command);
    for reason in reasons {
        until(&format!("an end by {reason}"), async || cluster.metric(&ended_by(reason)).await > 0.0).await;
    }
    generator.signal(Signal::Int);
    assert_eq!(generator.exited().await.code(), Some(130));

    let report: Value = std::fs::read_to_string(folder.path().join("report.json")).unwrap().parse().unwrap();
    let checks = report["checks"].as_array().unwrap();
    assert!(!checks.is_empty() && checks.iter().all(|check| check["passed"] == true), "{report}");
    assert_eq!(report["matches"]["unfinished"], 0);
    let started = report["matches"]["started"].as_u64().unwrap();
    cluster.metric_reaches("barricade_matches_started_total", started as usize).await;
}

#[tokio::test]
async fn the_releases_load_generator_signs_up_and_plays_to_the_goal() {
    generate_load(&Cluster::start(2).await, "steady -p 4 --think 2ms", &["goal"]).await;
}

#[tokio::test]
async fn todays_load_generator_starts_the_releases_nodes() {
    let folder = TempDir::new().unwrap();
    let mut command = Command::new(Build::Today.program("barricade-load"));
    command.args("local steady -p 2 -d 5m --think 2ms --max-p99 1h --rating-spread 40".split(' '));
    command.arg("--barricade").arg(Build::Release.program("barricade")).arg("--out").arg(folder.path());
    command.env("BARRICADE_LOG__BANNER", "false");
    let mut generator = Process::spawn(command);
    generator.logged("measuring").await;
    generator.signal(Signal::Int);
    assert_eq!(generator.exited().await.code(), Some(130));
}

#[tokio::test]
async fn the_releases_load_generator_drops_returns_resigns_and_abandons() {
    let cluster = Cluster::with(2, Setup::default().set("match.abandon_secs", 6)).await;
    let admin = format!("--ops-url http://{} --admin-token {OPS_TOKEN}", cluster.node(0).ops_address);
    let scenario = format!("churn -p 30 --think 20ms --churn 45,10,10 --abandon-secs 6 {admin}");
    generate_load(&cluster, &scenario, &["goal", "resignation", "abandonment"]).await;
}

#[tokio::test]
async fn the_releases_k6_script_plays_whole_matches() {
    let cluster = Cluster::start(2).await;
    let mut k6 = Command::new("k6");
    k6.args(["run", "--quiet", "--no-usage-report", "--address", ""]).arg(released("loadtest/k6/match.js"));
    k6.env("URLS", urls(&cluster));
    k6.envs([("PLAYERS", "4"), ("MATCHES", "3"), ("THINK_MS", "1"), ("MAX_P99_MS", "3600000")]);
    k6.env("OPS_URL", format!("http://{}", cluster.node(0).ops_address)).env("ADMIN_TOKEN", OPS_TOKEN);
    output_of(k6).await;
    cluster.metric_reaches(&ended_by("goal"), 3).await;
}

#[tokio::test]
async fn the_releases_example_bot_plays_a_whole_match_within_the_default_limits() {
    let cluster = Cluster::with(2, Setup::default().unset("limits.messages_per_sec")).await;
    let bot = |node, name: &str| {
        let mut python = Command::new(std::env::var_os("BARRICADE_PYTHON").unwrap_or("python3".into()));
        python.arg(released("examples/bot.py")).args([cluster.node(node).url().as_str(), name, "1"]);
        python.envs([("BOT_PASSWORD", PASSWORD), ("no_proxy", "127.0.0.1")]);
        output_of(python)
    };
    let (ada, bob) = tokio::join!(bot(0, "ada"), bot(1, "bob"));
    assert!(ada.contains("by goal") && bob.contains("by goal"), "{ada}{bob}");
    assert_eq!(cluster.metric("barricade_limits_hit_total").await, 0.0);
}
