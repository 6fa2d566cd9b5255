//! A run that cannot work says why, exits with 2, and writes no report.

use std::process::Command;

use barricade_testkit::{Cluster, Node, OPS_TOKEN, Setup, barricade};
use tokio::net::TcpSocket;

use crate::generator::{Generator, PROGRAM};

async fn assert_refused(mut generator: Generator, cause: &str) {
    let output = generator.exits_with(2).await;
    assert!(output.contains(cause), "expected {cause:?} in:\n{output}");
    assert!(!generator.path("load-report/report.json").exists());
    assert_eq!(generator.path("tmp").read_dir().unwrap().count(), 0);
}

/// A port that is ours, and where nothing listens.
fn closed_port() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    (socket, address)
}

#[tokio::test]
async fn bad_options_are_named() {
    let (_held, address) = closed_port();
    for (arguments, cause) in [
        ("steady", "cannot play on http://127.0.0.1:"),
        ("steady --url nonsense", "expected a URL such as"),
        ("steady -p 7", "an even number"),
        ("steady -p 0", "at least 2"),
        ("steady -d 0", "above zero"),
        ("steady -d 25h", "at most 24h"),
        ("steady --rate 5", "for the rate scenario"),
        ("steady --fault kill:1@5s", "use `barricade-load local`"),
        ("overload", "use `barricade-load local`"),
        ("flood", "use `barricade-load local`"),
        ("steady --replace-nodes", "needs `barricade-load local`"),
        ("steady --spectators 5", "for the human scenario"),
        ("steady -p 2 --processes 3", "too few for 3 processes"),
        ("steady --hosts 2", "--hosts needs --leader"),
        ("steady --hosts 2 --host-index 2", "must be below --hosts"),
        ("steady --hosts 2 --leader 127.0.0.1:0", "needs BARRICADE_LOAD_SECRET"),
        ("churn --churn 90,10,10", "sum to 100"),
        ("steady --out /dev/null/reports", "cannot write reports in"),
        (&format!("steady --ops-url http://{address}"), "needs the admin token"),
    ] {
        assert_refused(Generator::start(&format!("run {arguments} --url http://{address}")), cause).await;
    }
}

#[tokio::test]
async fn a_fault_that_cannot_be_dealt_is_named_before_anything_starts() {
    for (arguments, cause) in [
        ("steady --fault stall@5s", "expected stall:2s@20s"),
        ("steady --fault throttle:100%:1s@5s", "from 1% to 99%"),
        ("steady --fault add@100ms", "too early"),
        ("steady --fault stall:2s@29s", "raise --duration above 34s"),
        ("steady --fault kill:3@5s", "names no running node"),
        ("steady --fault replace:3@5s", "names no running node"),
        ("steady --fault kill:1@5s --fault drain:2@6s", "would leave no node"),
        ("steady --fault add@5s -d 1h", "at most 30m"),
        ("steady --offer 200", "for the overload scenario"),
        ("steady --strangers 5", "for the flood scenario"),
        ("overload --fault add@5s", "takes only stalls"),
        ("flood --fault add@5s", "takes no --fault"),
    ] {
        assert_refused(Generator::start(&format!("local {arguments}")), cause).await;
    }
}

#[tokio::test]
async fn a_low_descriptor_limit_is_found_before_the_run() {
    let (_held, address) = closed_port();
    let mut command = Command::new("sh");
    let script =
        format!("ulimit -n 256 && exec \"$0\" run steady -p 1000 --processes 1 --url http://{address}");
    command.args(["-c", &script, PROGRAM]);
    assert_refused(Generator::spawn(command), "1000 sockets need 1100, and this process may open 256").await;
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -n 256 && exec \"$0\" local steady -p 1000", PROGRAM]);
    assert_refused(Generator::spawn(command), "holds 192 sockets: for 1000, raise --nodes to 6").await;
}

#[tokio::test]
#[ignore = "needs the node"]
async fn a_server_that_refuses_is_explained() {
    let limited = Setup::default()
        .set("limits.per_ip", true)
        .set("limits.sign_ups_per_ip", 1)
        .set("limits.sockets_per_ip", 4);
    let (_held, no_redis) = closed_port();
    let (node, tokenless, unready) = tokio::join!(
        Node::start(limited),
        Node::start(Setup::default().unset("ops.token")),
        Node::spawn(Setup::default().redis(&format!("redis://{no_redis}"))),
    );
    let (url, other) = (node.url(), tokenless.url());
    let admin = |node: &Node, token| format!("--ops-url http://{} --admin-token {token}", node.ops_address);
    for (arguments, cause) in [
        (format!("--url http://{}", node.ops_address), "a Barricade node's public listener?"),
        (format!("--url {}", unready.url()), "unready, draining or full"),
        (format!("--url {url} {}", admin(&node, "wrong")), "is not the node's ops.token"),
        (format!("--url {other} {}", admin(&tokenless, OPS_TOKEN)), "has no ops.token"),
        (format!("--url {other} --ops-url {other} --admin-token x"), "not its operations listener"),
        (format!("--url {other} {}", admin(&node, OPS_TOKEN)), "share one store?"),
        (format!("--url {url}"), "PER_IP=false, or use --ops-url"),
        (format!("--url {url} {} --grace 2", admin(&node, OPS_TOKEN)), "of 6 players could connect"),
    ] {
        assert_refused(Generator::start(&format!("run steady -p 6 {arguments}")), cause).await;
    }
}

#[tokio::test]
#[ignore = "needs the node"]
async fn a_run_without_actions_is_an_error_and_not_a_report_of_zeros() {
    let cluster = Cluster::embedded(Setup::default()).await;
    assert_refused(Generator::against(&cluster, "steady -p 2 --think 1h -d 100ms"), "no action reached")
        .await;
}

#[tokio::test]
#[ignore = "needs the node and redis-server"]
async fn a_node_that_will_not_start_is_explained() {
    assert_refused(Generator::start("local steady --barricade ./missing"), "cannot run ./missing").await;
    let mut command = Command::new(PROGRAM);
    command.args(["local", "steady", "--barricade"]).arg(barricade().get_program());
    command.env("BARRICADE_SOCKET__TIMEOUT_SECS", "never");
    assert_refused(Generator::spawn(command), "timeout_secs").await;
}

#[tokio::test]
async fn an_earlier_report_does_not_pass_for_that_of_a_run_that_failed_to_start() {
    let ((_held, address), folder) = (closed_port(), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("report.json"), r#"{"outcome": "passed"}"#).unwrap();
    let arguments =
        format!("run steady --url http://{address} --wait 600ms --out {}", folder.path().display());
    assert_refused(Generator::start(&arguments), "cannot play on").await;
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
