//! Far more is asked of a throttled Redis than it can carry.

use std::{cell::RefCell, time::Duration};

use barricade_testkit::{Api, Cluster, Game, Redis, Setup, Value, until};
use futures_util::future::join_all;
use tokio::time::sleep;

use crate::population::{Population, hear_next_action, send_next_action};

/// Redis answers four times a second, so that even a debug build on a busy machine can overload it.
const RUNNING: Duration = Duration::from_millis(2);
const STOPPED: Duration = Duration::from_millis(250);
const READERS: usize = 600;
/// Of each match. Together they outlast a lease.
const ACTIONS: usize = 12;

/// Reads a profile for ever, and keeps each refusal. No two readers ask for the same one.
async fn read_on(api: &Api, reader: usize, refusals: &RefCell<Vec<Value>>) {
    for round in 0.. {
        let reply = api.get(&format!("/api/v1/players/nobody-{reader}-{round}")).await;
        if reply.status != 404 {
            let wait = Duration::from_millis(reply.body["retry_in_ms"].as_u64().unwrap_or_default());
            refusals.borrow_mut().push(reply.body);
            sleep(wait).await;
        }
    }
}

async fn play_on(game: &mut Game) {
    for _ in 0..ACTIONS {
        send_next_action(game);
        hear_next_action(game).await;
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn under_overload_reads_are_refused_while_actions_and_leases_go_through() {
    let redis = Redis::start().await;
    // Every read may go to the store, so nothing but its priority holds it back.
    let cluster = Cluster::join(2, Setup::default().set("limits.reads", READERS).redis(&redis.url())).await;
    let mut players = Population::seat("p", 20, cluster.node(0), cluster.node(1)).await;
    players.messages().await;
    let (api, refusals) = (cluster.node(0).api(), RefCell::new(Vec::new()));
    let returning = api.clone().bearer(&cluster.player("returning").await.token);

    let throttle = redis.throttle(RUNNING, STOPPED);
    let play = async {
        until("reads to be refused", async || refusals.borrow().len() >= READERS / 4).await;
        // The page asks this before it dials, so it must not wait among the reads.
        let probe = async {
            for _ in 0..5 {
                returning.get("/api/v1/session").await.expect(200);
            }
        };
        tokio::join!(join_all(players.games.iter_mut().map(play_on)), probe);
    };
    tokio::select! {
        _ = join_all((0..READERS).map(|reader| read_on(&api, reader, &refusals))) => unreachable!(),
        () = play => drop(throttle),
    }

    let heard = || players.games.iter().flat_map(|game| &game.seats).flat_map(|socket| &socket.seen);
    let repeats = heard().filter(|message| message["code"] == "unavailable").count();
    let (actions, reads) = (players.games.len() * ACTIONS, refusals.borrow().len());
    println!("figure: overload: {actions} actions needed {repeats} repeats while {reads} reads were refused");
    assert!(repeats * 5 <= actions, "{repeats} refusals of {actions} actions");
    for refusal in refusals.take() {
        assert!(refusal["code"] == "unavailable" && refusal["retry_in_ms"].as_u64() > Some(0), "{refusal}");
    }
    assert_eq!(heard().find(|message| message["forfeit_in_ms"].is_u64()), None, "a seat was taken for away");
    assert_eq!(cluster.metric("barricade_matches_adopted_total").await, 0.0);
    for node in &cluster.nodes {
        assert!(!node.log().contains("lease ran out"));
    }
    until("reads to be served again", async || api.get("/api/v1/players/p-host-0").await.status == 200).await;
}
