//! Most seated players vanish at once. Only lower bounds on time are asserted.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use barricade_testkit::steps::{sign_up, strikes};
use barricade_testkit::{Api, Cluster, Game, Player, SKEW_MS, Setup, Signal, Socket, Value, json, until};
use futures_util::future::join_all;
use tokio::time::sleep;

use crate::haproxy::{self, Proxy};

const COUNTDOWN: Duration = Duration::from_secs(5);
const HELD: &str = "barricade_countdowns_held";

fn setup() -> Setup {
    Setup::default().set("match.abandon_secs", COUNTDOWN.as_secs()).set("socket.timeout_secs", 6)
}

/// A ranked match, with its players and their sockets by seat.
struct Table {
    id: String,
    players: Vec<Player>,
    sockets: Vec<Socket>,
}

async fn seat(cluster: &Cluster, way_in: &Api, matches: usize) -> Vec<Table> {
    let mut waiting = Vec::new();
    for number in 0..2 * matches {
        let player = cluster.player(&format!("player{number}")).await;
        waiting.push((way_in.clone().bearer(&player.token).socket().await, player));
    }
    waiting.iter().for_each(|(socket, _)| socket.say("queue"));
    let mut seats = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (mut socket, player) in waiting {
        let state = socket.expect("state").await;
        let id = state["match"].as_str().unwrap().to_owned();
        seats.entry(id).or_default().insert(state["seat"].as_u64(), (socket, player));
    }
    let table = |(id, seats): (_, BTreeMap<_, _>)| {
        let (sockets, players) = seats.into_values().unzip();
        Table { id, players, sockets }
    };
    seats.into_iter().map(table).collect()
}

async fn views(cluster: &Cluster, tables: &[Table]) -> Vec<Value> {
    let api = cluster.any().api();
    join_all(tables.iter().map(|table| api.game(&table.id))).await
}

async fn assert_outlast_a_countdown(cluster: &Cluster, tables: &[Table]) {
    let is_held = |view: &Value| {
        assert_eq!(view["result"], json!(null));
        (0..2).all(|seat| view["forfeit_in_ms"][seat].as_u64() > Some(2 * COUNTDOWN.as_millis() as u64))
    };
    until("every countdown to be held", async || views(cluster, tables).await.iter().all(is_held)).await;
    sleep(COUNTDOWN + Duration::from_secs(1)).await;
    assert!(views(cluster, tables).await.iter().all(is_held));
}

async fn play_on(way_in: &Api, tables: &[Table]) -> Vec<Game> {
    let resume = async |table: &Table| {
        let socket = async |seat: usize| way_in.clone().bearer(&table.players[seat].token).socket().await;
        let mut game = Game::seated(socket(0).await, socket(1).await).await;
        assert_eq!(game.id, table.id);
        game.play("e2 e8").await;
        game
    };
    join_all(tables.iter().map(resume)).await
}

async fn results(cluster: &Cluster, tables: &[Table]) -> Vec<Value> {
    let has_ended = |view: &Value| view["result"].is_object();
    until("the matches to end", async || views(cluster, tables).await.iter().all(has_ended)).await;
    views(cluster, tables).await.into_iter().map(|mut view| view["result"].take()).collect()
}

async fn fifty_matches_outlast_the_proxy(fault: Signal) {
    let cluster = haproxy::cluster(setup()).await;
    let mut proxy = Proxy::start(&cluster).await;
    let tables = seat(&cluster, &Api::new(proxy.address), 50).await;
    assert_eq!(tables.len(), 50);

    proxy.process.signal(fault);
    cluster.metric_reaches(HELD, 2).await;
    for node in &cluster.nodes {
        assert!(node.logged("vanished at once").await.contains("ERROR"));
    }
    assert_outlast_a_countdown(&cluster, &tables).await;

    drop(proxy);
    let proxy = Proxy::start(&cluster).await;
    let _games = play_on(&Api::new(proxy.address), &tables).await;
    cluster.metric_reaches(HELD, 0).await;
    assert_eq!(cluster.metric(r#"barricade_matches_ended_total{reason="abandonment"}"#).await, 0.0);
}

#[tokio::test]
#[ignore = "needs redis-server and haproxy"]
async fn fifty_matches_outlast_a_proxy_that_is_stopped() {
    fifty_matches_outlast_the_proxy(Signal::Kill).await;
}

#[tokio::test]
#[ignore = "needs redis-server and haproxy"]
async fn fifty_matches_outlast_a_proxy_that_goes_silent_and_closes_nothing() {
    fifty_matches_outlast_the_proxy(Signal::Stop).await;
}

/// Seats that many matches on node 0, and closes the sockets of the first `leaving`.
async fn vanish(cluster: &Cluster, matches: usize, leaving: usize) -> Vec<Table> {
    let mut tables = seat(cluster, &cluster.node(0).api(), matches).await;
    tables[..leaving].iter_mut().for_each(|table| table.sockets.clear());
    tables
}

#[tokio::test]
async fn whoever_stays_away_once_others_are_back_gets_a_whole_countdown_and_then_forfeits() {
    let cluster = Cluster::embedded(setup()).await;
    let (tables, api) = (vanish(&cluster, 10, 10).await, cluster.any().api());
    assert_outlast_a_countdown(&cluster, &tables).await;

    let back = Instant::now();
    let _alone = cluster.connect(0, &tables[0].players[0]).await;
    let _games = play_on(&api, &tables[2..]).await;
    cluster.any().logged("the hold is over").await;
    let results = results(&cluster, &tables[..2]).await;
    assert!(back.elapsed() >= COUNTDOWN - Duration::from_millis(SKEW_MS));
    assert_eq!((&results[0]["winner"], &results[0]["rating_change"]), (&json!(0), &json!([20, -20])));
    assert_eq!(results[1]["uncounted"], "both_left");
}

#[tokio::test]
async fn a_hold_runs_no_turn_out_and_brings_no_strike() {
    let cluster = Cluster::embedded(setup().set("match.walk_away_after_secs", 6)).await;
    let (api, mut tables) = (cluster.any().api(), seat(&cluster, &cluster.any().api(), 9).await);
    let mut people = vec![sign_up(cluster.any(), "ada").await, sign_up(cluster.any(), "bob").await];
    let game = cluster.meet(&people[0], &people[1]).await;
    people.rotate_left(game.seat_of("ada"));
    tables.push(Table { id: game.id, players: people, sockets: game.seats.into() });
    tables.iter_mut().for_each(|table| table.sockets.clear());
    assert_outlast_a_countdown(&cluster, &tables).await;

    let Table { id, players, .. } = &tables[9];
    let mut waiter = cluster.connect(0, &players[1]).await;
    waiter.about("walk_away", id);
    waiter.refused("too_early").await;
    let _games = play_on(&api, &tables[..9]).await;
    assert_eq!(waiter.expect("ended").await["result"]["rating_change"], json!([-20, 20]));
    assert_eq!(strikes(cluster.any(), &players[0]).await, json!(null));
}

#[tokio::test]
async fn a_hold_ends_after_its_longest_time() {
    let cluster = Cluster::embedded(setup().set("match.outage_hold_secs", 3)).await;
    let (tables, left) = (vanish(&cluster, 10, 10).await, Instant::now());
    assert!(results(&cluster, &tables).await.iter().all(|result| result["uncounted"] == "both_left"));
    assert!(left.elapsed() >= Duration::from_millis(3000 - SKEW_MS) + COUNTDOWN);
    cluster.any().logged("match.outage_hold_secs is over").await;
    cluster.metric_reaches(HELD, 0).await;
}

#[tokio::test]
async fn nothing_is_held_for_under_twenty_or_for_half_or_with_the_hold_off() {
    let case = async |setup: Setup, matches, leaving| {
        let cluster = Cluster::embedded(setup).await;
        let tables = vanish(&cluster, matches, leaving).await;
        results(&cluster, &tables[..leaving]).await;
        assert!(!cluster.any().log().contains("vanished at once"));
    };
    tokio::join!(
        case(setup(), 9, 9),
        case(setup(), 20, 10),
        case(setup().set("match.outage_hold_secs", 0), 10, 10)
    );
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_hold_outlives_the_node_that_began_it() {
    let mut cluster = Cluster::with(2, setup().set("cluster.lease_ms", 2500)).await;
    let tables = vanish(&cluster, 10, 10).await;
    assert_outlast_a_countdown(&cluster, &tables).await;
    cluster.kill(0);
    cluster.metric_reaches("barricade_matches_active", 10).await;
    assert_outlast_a_countdown(&cluster, &tables).await;
    play_on(&cluster.node(1).api(), &tables).await;
}
