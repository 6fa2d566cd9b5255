//! Several processes act as one run, on one host or on many, and none outlives it or waits for ever.

use std::process::Command;

use barricade_testkit::{Cluster, OPS_TOKEN, Setup, Signal, until};

use crate::generator::{Generator, LENIENT, PROGRAM, failed_checks, number, urls};

const SECRET: &str = "the-secret-of-this-run";

async fn embedded() -> Cluster {
    Cluster::embedded(Setup::default()).await
}

/// One of two hosts that play one match at a time.
fn host(cluster: &Cluster, secret: &str, arguments: &str) -> Generator {
    let target = format!("--url {} --ops-url http://{}", urls(cluster), cluster.node(0).ops_address);
    let run =
        format!("run steady -p 2 --think 20ms -d 5m --max-p99 1h --hosts 2 {LENIENT} {target} {arguments}");
    let mut command = Command::new(PROGRAM);
    command
        .args(run.split_whitespace())
        .args(["--admin-token", OPS_TOKEN])
        .env("BARRICADE_LOAD_SECRET", secret);
    Generator::spawn(command)
}

/// The leader, and the arguments that make a host join it.
async fn leader(cluster: &Cluster, arguments: &str) -> (Generator, String) {
    let leader = host(cluster, SECRET, &format!("--leader 127.0.0.1:0 {arguments}"));
    let line = leader.process.logged("waiting for the other hosts on ").await;
    let joining = format!("--host-index 1 --leader {}", line.rsplit(' ').next().unwrap());
    (leader, joining)
}

async fn two_hosts_playing(cluster: &Cluster, arguments: &str) -> (Generator, Generator) {
    let (leader, joining) = leader(cluster, arguments).await;
    let worker = host(cluster, SECRET, &joining);
    leader.process.logged("measuring").await;
    (leader, worker)
}

async fn assert_fails(mut generator: Generator, causes: &[&str]) {
    let log = generator.exits_with(2).await;
    assert!(causes.iter().all(|cause| log.contains(cause)), "expected {causes:?} in:\n{log}");
    assert!(!generator.path("load-report/report.json").exists());
}

#[tokio::test]
#[ignore = "needs the node"]
async fn a_match_between_two_processes_is_timed_and_compared_and_ctrl_c_ends_both() {
    let cluster = embedded().await;
    let generator = Generator::against(&cluster, "steady -p 2 --processes 2 --think 10ms -d 5m --max-p99 1h");
    generator.process.logged("measuring").await;
    let goal = cluster.metric("barricade_actions_total").await + 80.0;
    until("some matches", async || cluster.metric("barricade_actions_total").await >= goal).await;
    let report = generator.interrupt().await;
    assert_eq!(failed_checks(&report), [""; 0], "{report}");
    let (times, lag) = (&report["action_to_opponent_ms"], &report["send_lag_ms"]);
    assert!((number(&times["count"]) - number(&lag["count"])).abs() <= 1.0, "each action is timed once");
    assert!(number(&times["p50"]) > number(&lag["p50"]), "the node's time is missing: {times} {lag}");
    let started = &report["matches"]["started"];
    assert_eq!((&report["matches"]["compared"], &report["read_back"]["answered"]), (started, started));
    if cfg!(target_os = "linux") {
        let processes = report["processes"].as_array().unwrap();
        assert_eq!(processes.len(), 3);
        assert!(processes.iter().all(|each| !std::fs::exists(format!("/proc/{}", each["pid"])).unwrap()));
    }
}

#[tokio::test]
#[ignore = "needs the node"]
async fn a_forfeit_in_a_worker_fails_the_leaders_check() {
    let cluster = Cluster::embedded(Setup::default().set("match.idle_forfeit_secs", 1)).await;
    let generator = Generator::against(&cluster, "steady -p 2 --processes 2 --think 1h -d 5m");
    let idle = r#"barricade_matches_ended_total{reason="idle"}"#;
    until("a forfeit", async || cluster.metric(idle).await > 0.0).await;
    assert_eq!(failed_checks(&generator.interrupt().await), ["no unplanned forfeit"]);
}

#[tokio::test]
#[ignore = "needs the node"]
async fn players_who_need_more_descriptors_than_a_process_has_get_more_processes() {
    let cluster = embedded().await;
    let script = format!(
        "ulimit -n 140 && exec \"$0\" run steady -p 150 -d 2 --think 1s --max-p99 1h --min-sockets 151 {LENIENT} \
         --url {} --ops-url http://{} --admin-token {OPS_TOKEN}",
        urls(&cluster),
        cluster.node(0).ops_address
    );
    let mut command = Command::new("sh");
    command.args(["-c", &script, PROGRAM]);
    let mut generator = Generator::spawn(command);
    generator.exits_with(1).await;
    let report = generator.report();
    assert_eq!(failed_checks(&report), ["sockets held"], "{report}");
    assert_eq!((&report["workers"], &report["held"]["sockets"]["min"]), (&4.into(), &150.into()));
}

#[tokio::test]
#[ignore = "needs the node"]
async fn a_host_joins_only_with_the_secret_and_its_ctrl_c_ends_the_run_with_one_report() {
    let cluster = embedded().await;
    let (mut leader, joining) = leader(&cluster, "").await;
    assert_fails(host(&cluster, "the-secret-of-another-run", &joining), &["is not the leader's"]).await;
    let mut worker = host(&cluster, SECRET, &joining);
    leader.process.logged("measuring").await;
    worker.process.signal(Signal::Int);
    leader.exits_with(130).await;
    worker.exits_with(0).await;
    let report = leader.report();
    assert_eq!((&report["workers"], &report["matches"]["unfinished"]), (&2.into(), &0.into()));
    assert!(!worker.path("load-report").exists());
}

#[tokio::test]
#[ignore = "needs the node"]
async fn a_host_that_never_joins_is_an_error() {
    let (leader, _) = leader(&embedded().await, "--join-within 1s").await;
    assert_fails(leader, &["of 2 workers joined within 1s"]).await;
}

#[tokio::test]
#[ignore = "needs the node"]
async fn a_worker_that_dies_or_freezes_ends_the_run_with_an_error() {
    let cluster = embedded().await;
    for (signal, cause) in [(Signal::Kill, "lost worker-"), (Signal::Stop, "sent nothing for 3s")] {
        let (leader, mut worker) = two_hosts_playing(&cluster, "--grace 3").await;
        worker.process.signal(signal);
        assert_fails(leader, &[cause, &format!("process {}", worker.process.pid())]).await;
    }
}

#[tokio::test]
#[ignore = "needs the node"]
async fn no_worker_outlives_a_killed_leader() {
    let cluster = embedded().await;
    let (mut leader, worker) = two_hosts_playing(&cluster, "").await;
    leader.process.kill();
    assert_fails(worker, &["lost the leader"]).await;
    cluster.metric_reaches("barricade_sockets", 0).await;
}
