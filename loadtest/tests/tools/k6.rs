//! The k6 script, run by the real k6.

use std::process::Command;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use actix_web::{App, HttpResponse, HttpServer, web};
use barricade_testkit::{Cluster, OPS_TOKEN, Setup, json};

use crate::generator::{Generator, urls};

fn k6(cluster: &Cluster, variables: &str) -> Generator {
    k6_against(&urls(cluster), variables)
}

fn k6_against(urls: &str, variables: &str) -> Generator {
    let mut command = Command::new("k6");
    command.args(["run", "--quiet", "--no-color", "--no-usage-report", "--address", ""]);
    for variable in format!("URLS={urls} THINK_MS=1 MAX_P99_MS=3600000 {variables}").split(' ') {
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

#[tokio::test]
#[ignore = "needs the node and k6"]
async fn k6_sends_a_refused_action_again_and_finishes_its_match() {
    let cluster = Cluster::embedded(Setup::default().set("limits.messages_per_sec", 1)).await;
    k6(&cluster, "PLAYERS=2 MATCHES=1 MAX_REFUSALS=10000").exits_with(0).await;
    assert!(cluster.metric("barricade_refusals_total{code=\"rate_limited\"}").await > 0.0);
    cluster.metric_reaches("barricade_matches_ended_total{reason=\"goal\"}", 1).await;
}

#[tokio::test]
#[ignore = "needs k6"]
async fn k6_asks_again_no_sooner_than_retry_in_ms() {
    static ASKED: Mutex<Vec<Instant>> = Mutex::new(Vec::new());
    let ladder = async || {
        let mut asked = ASKED.lock().unwrap();
        asked.push(Instant::now());
        match asked.len() {
            ..3 => HttpResponse::ServiceUnavailable().json(json!({"retry_in_ms": 900})),
            _ => HttpResponse::NotFound().finish(),
        }
    };
    let server = HttpServer::new(move || App::new().route("/api/v1/ladder", web::get().to(ladder)));
    let server = server.workers(1).disable_signals().bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.addrs()[0]);
    tokio::spawn(server.run());

    k6_against(&url, "PLAYERS=2").exits_with(108).await;
    let asked = ASKED.lock().unwrap();
    assert_eq!(asked.len(), 3);
    assert!(asked.windows(2).all(|pair| pair[1] - pair[0] >= Duration::from_millis(900)), "{asked:?}");
}
