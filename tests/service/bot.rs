//! The Python bot of `docs/bots.md`, run as its reader would.

use std::process::Command;

use barricade_testkit::steps::{PASSWORD, accept, declare_bot, history, sign_up};
use barricade_testkit::{Cluster, Node, Player, Process, Setup, Socket, free_port, json, until};

use crate::matchmaking::socket_of;

const BOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/bot.py");

fn bot(node: &Node, name: &str, password: &str, matches: usize) -> Process {
    Process::spawn(command(node, name, password, matches))
}

fn command(node: &Node, name: &str, password: &str, matches: usize) -> Command {
    let mut command = Command::new(std::env::var_os("BARRICADE_PYTHON").unwrap_or("python3".into()));
    command.args(["-u", BOT, &node.url(), name, &matches.to_string()]);
    command.env("BOT_PASSWORD", password).env("no_proxy", "127.0.0.1");
    command
}

/// An opponent whom the queue gives to a bot.
async fn sparring_partner(cluster: &Cluster) -> Player {
    let ada = cluster.player("ada").await;
    declare_bot(cluster.node(0), &ada).await;
    ada
}

/// Answers the bot with legal actions until the match is at `version`.
async fn play_to(node: &Node, socket: &mut Socket, version: u64) -> String {
    let state = socket.expect("state").await;
    let id = state["match"].as_str().unwrap();
    loop {
        let shown = node.api().game(id).await;
        let now = shown["version"].as_u64().unwrap();
        if now >= version {
            return id.to_owned();
        }
        if shown["turn"] == state["seat"] {
            socket.act(id, now as usize, shown["legal"][0].as_str().unwrap());
        }
        socket.reaches(id, now as usize + 1).await;
    }
}

#[tokio::test]
#[ignore = "needs redis-server, and Python with examples/requirements.txt"]
async fn two_bots_on_two_nodes_play_whole_matches_within_the_default_limits() {
    let cluster = Cluster::with(2, Setup::default().unset("limits.messages_per_sec")).await;
    for mut bot in [bot(cluster.node(0), "ada", PASSWORD, 2), bot(cluster.node(1), "bob", PASSWORD, 2)] {
        assert!(bot.exited().await.success());
        assert_eq!(bot.log().matches("by goal").count(), 2);
    }
    assert_eq!(history(&cluster.node(0).api(), "ada").await.len(), 2);
    assert_eq!(cluster.metric("barricade_limits_hit_total").await, 0.0);
}

#[tokio::test]
#[ignore = "needs Python with examples/requirements.txt"]
async fn the_bot_declares_itself_and_meets_a_person_by_the_link_that_it_prints() {
    let cluster = Cluster::embedded(Setup::default()).await;
    let mut inviting = command(cluster.node(0), "robot", PASSWORD, 1);
    inviting.arg("invite");
    let mut robot = Process::spawn(inviting);
    let line = robot.logged(&format!("Play me at {}/invite/", cluster.node(0).url())).await;
    assert_eq!(cluster.node(0).api().profile("robot").await["bot"], true);

    let mut socket = socket_of(&cluster, 0, "ada").await;
    accept(&socket, line.trim().rsplit('/').next().unwrap());
    let id = play_to(cluster.node(0), &mut socket, 2).await;
    socket.about("resign", &id);
    assert!(robot.exited().await.success());
}

#[tokio::test]
#[ignore = "needs Python with examples/requirements.txt"]
async fn the_bot_reconnects_while_searching_and_while_playing() {
    let setup = Setup::default().set("server.listen", format!("127.0.0.1:{}", free_port()));
    let mut cluster = Cluster::embedded(setup).await;
    sign_up(cluster.node(0), "robot").await;
    let mut robot = bot(cluster.node(0), "robot", PASSWORD, 1);
    cluster.metric_reaches("barricade_queue_depth", 1).await;
    cluster.node_mut(0).restart().await;

    let ada = sparring_partner(&cluster).await;
    let mut socket = cluster.connect(0, &ada).await;
    socket.queue().await;
    let id = play_to(cluster.node(0), &mut socket, 4).await;
    cluster.node_mut(0).restart().await;

    let mut socket = cluster.connect(0, &ada).await;
    assert_eq!(play_to(cluster.node(0), &mut socket, 8).await, id);
    socket.about("resign", &id);
    assert!(robot.exited().await.success());
    assert!(robot.log().contains("won by resignation"));
}

#[tokio::test]
#[ignore = "needs Python with examples/requirements.txt"]
async fn the_bot_learns_of_a_result_that_it_missed() {
    let cluster = Cluster::embedded(Setup::default().set("socket.timeout_secs", 3)).await;
    let mut robot = bot(cluster.node(0), "robot", PASSWORD, 1);
    let mut socket = cluster.connect(0, &sparring_partner(&cluster).await).await;
    socket.queue().await;
    let id = play_to(cluster.node(0), &mut socket, 2).await;

    robot.signal(barricade_testkit::Signal::Stop);
    until("the bot to be away", async || {
        cluster.node(0).api().game(&id).await["forfeit_in_ms"] != json!([null, null])
    })
    .await;
    socket.about("resign", &id);
    socket.expect("ended").await;
    robot.signal(barricade_testkit::Signal::Cont);
    assert!(robot.exited().await.success());
    assert!(robot.log().contains("won by resignation"));
}

#[tokio::test]
#[ignore = "needs redis-server, and Python with examples/requirements.txt"]
async fn the_bot_waits_out_a_stall_of_redis() {
    let mut cluster = Cluster::start(1).await;
    let mut socket = cluster.connect(0, &sparring_partner(&cluster).await).await;
    sign_up(cluster.node(0), "robot").await;
    cluster.redis().signal(barricade_testkit::Signal::Stop);
    let mut robot = bot(cluster.node(0), "robot", PASSWORD, 1);
    robot.logged("waiting: HTTP Error 503").await;
    cluster.redis().signal(barricade_testkit::Signal::Cont);

    cluster.metric_reaches("barricade_queue_depth", 1).await;
    socket.queue().await;
    let id = play_to(cluster.node(0), &mut socket, 2).await;
    socket.about("resign", &id);
    assert!(robot.exited().await.success());
    assert!(robot.log().contains("won by resignation"));
}

#[tokio::test]
#[ignore = "needs Python with examples/requirements.txt"]
async fn the_bot_stops_on_a_wrong_password() {
    let node = Node::start(Setup::default()).await;
    sign_up(&node, "robot").await;
    let mut robot = bot(&node, "robot", "not the password", 1);
    assert!(!robot.exited().await.success());
    assert!(robot.log().contains("password") && !robot.log().contains("Traceback"));
}

#[test]
fn the_guide_quotes_the_bot_as_it_is() {
    let (guide, source) = (include_str!("../../docs/bots.md"), include_str!("../../examples/bot.py"));
    let quotes: Vec<_> =
        guide.split("```python\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(quotes.len() >= 3);
    quotes.iter().for_each(|quote| assert!(source.contains(quote), "not in the bot:\n{quote}"));
}
