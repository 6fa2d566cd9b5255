//! What strangers can make a node and its Redis do, counted in commands and messages.

use std::time::Instant;

use barricade_testkit::steps::{PASSWORD, sign_up};
use barricade_testkit::{Api, Cluster, Game, Setup, Socket, Value, eventually, json, shuffle};
use futures_util::future::join_all;
use futures_util::{StreamExt, stream};

use crate::socket_limits::hits;

const SOCKETS: usize = 50;
/// Within a socket's burst of messages.
const EACH: usize = 30;
/// A fifth of the default, so that a small flood meets it.
const COST_PER_SEC: f64 = 800.0;
const STORE_CALL: f64 = 4.0;
/// Well above what two idle nodes and one cached match send.
const IDLE_COMMANDS_PER_SEC: f64 = 50.0;

/// Node 0 lets a script play fast. Node 1, which is flooded, has the default message rate.
async fn cluster() -> Cluster {
    let mut cluster = Cluster::start(1).await;
    let setup = cluster.setup.clone().unset("limits.messages_per_sec");
    cluster.add(setup.set("limits.cost_per_sec", COST_PER_SEC)).await;
    cluster
}

async fn game_of(cluster: &Cluster, names: [&str; 2], actions: usize) -> Game {
    let connect = async |name| cluster.connect(0, &cluster.player(name).await).await;
    let mut game = Game::queue(connect(names[0]).await, connect(names[1]).await).await;
    game.shuffle_to(actions).await;
    game
}

async fn strangers(cluster: &Cluster) -> Vec<Socket> {
    join_all((0..SOCKETS).map(async |_| cluster.node(1).api().socket().await)).await
}

/// Counts Redis's commands from its creation.
struct Meter(Instant);

impl Meter {
    async fn start(cluster: &mut Cluster) -> Self {
        let began = Instant::now();
        cluster.redis().command::<()>(&["CONFIG", "RESETSTAT"]).await;
        Self(began)
    }

    fn secs(&self) -> f64 {
        self.0.elapsed().as_secs_f64()
    }

    /// The burst, and the rate since.
    fn budget(&self) -> f64 {
        COST_PER_SEC * (2.0 + self.secs())
    }

    /// Asserts that the commands, beyond those of idle nodes, were at most `max`.
    async fn assert_at_most(&self, cluster: &mut Cluster, max: f64) {
        let stats: String = cluster.redis().command(&["INFO", "commandstats"]).await;
        let calls = |line: &str| line.split_once(":calls=")?.1.split(',').next()?.parse::<f64>().ok();
        let commands: f64 = stats.lines().filter_map(calls).sum();
        let allowed = max + IDLE_COMMANDS_PER_SEC * (1.0 + self.secs());
        assert!(commands > 0.0 && commands <= allowed, "{commands} commands, of {allowed}:\n{stats}");
    }
}

/// Has every socket send its messages, and returns the answers that were not `rate_limited`.
async fn flood(sockets: &mut [Socket], message: impl Fn(usize) -> Value) -> Vec<Value> {
    for n in 0..sockets.len() * EACH {
        sockets[n % sockets.len()].send(message(n));
    }
    let mut served = Vec::new();
    for socket in sockets {
        for _ in 0..EACH {
            let answer = socket.until("an answer", |message| message["type"] != "acted").await;
            if answer["code"] == "rate_limited" {
                assert!(answer["retry_in_ms"].as_u64() > Some(0) && answer["match"].is_string(), "{answer}");
            } else {
                served.push(answer);
            }
        }
    }
    served
}

fn read(n: usize, id: &str) -> Value {
    json!({"type": if n.is_multiple_of(3) { "watch" } else { "sync" }, "match": id})
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_flood_for_a_finished_match_reads_it_once_and_is_charged_by_size() {
    let mut cluster = cluster().await;
    for (names, actions, cost) in [(["ada", "bob"], 1000, 6.0), (["eve", "mal"], 4, 1.0)] {
        let mut game = game_of(&cluster, names, actions).await;
        game.resign(0).await;
        let (mut sockets, meter) = (strangers(&cluster).await, Meter::start(&mut cluster).await);
        let served = flood(&mut sockets, |n| read(n, &game.id)).await;
        meter.assert_at_most(&mut cluster, 3.0).await;
        assert!(!served.is_empty() && served.len() as f64 <= meter.budget() / cost, "{}", served.len());
        assert!(served.iter().all(|state| state["version"] == actions && state["result"]["winner"] == 1));
    }
    let node = cluster.node(1);
    assert!(hits(node, "cost_per_node").await + hits(node, "cost_per_socket").await > 0.0);
    assert_eq!(hits(node, "messages").await, 0.0);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_flood_for_a_long_live_match_shares_its_requests_and_spares_its_seats() {
    let mut cluster = cluster().await;
    let players = [cluster.player("ada").await, cluster.player("bob").await];
    let mut game =
        Game::queue(cluster.connect(0, &players[0]).await, cluster.connect(0, &players[1]).await).await;
    game.shuffle_to(1000).await;
    let mut tab = cluster.connect(1, &players[0]).await;
    tab.expect("state").await;

    let (mut sockets, meter) = (strangers(&cluster).await, Meter::start(&mut cluster).await);
    let own_sync = async {
        tab.about("sync", &game.id);
        assert_eq!(tab.next().await["version"], 1000);
    };
    let (served, ()) = tokio::join!(biased; flood(&mut sockets, |n| read(n, &game.id)), own_sync);
    assert!(!served.is_empty() && served.iter().all(|state| state["version"] == 1000));
    // A request is a read and a message each way, and then pauses for 60 ms.
    let requests = 2.0 + meter.secs() / 0.06;
    meter.assert_at_most(&mut cluster, 3.0 * requests).await;
    let bytes: f64 = cluster.redis().info("total_net_input_bytes").await.parse().unwrap();
    assert!(bytes < 8000.0 * (requests + 1.0), "{bytes} bytes for {requests} requests");

    // Whoever was refused is served in the end, and then follows the match.
    let late = &mut sockets[0];
    eventually("the state", async || {
        late.about("watch", &game.id);
        Some(late.next().await).filter(|answer| answer["type"] == "state")
    })
    .await;
    game.play("d1").await;
    late.reaches(&game.id, 1001).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn made_up_ids_stay_within_the_nodes_budget() {
    let mut cluster = cluster().await;
    let id = game_of(&cluster, ["ada", "bob"], 0).await.id;
    let (mut sockets, meter) = (strangers(&cluster).await, Meter::start(&mut cluster).await);
    let served = flood(&mut sockets, |n| read(n, &format!("{}{n:04}{}", &id[..4], &id[8..]))).await;
    assert!(!served.is_empty() && served.iter().all(|answer| answer["code"] == "not_found"));
    meter.assert_at_most(&mut cluster, meter.budget() / STORE_CALL).await;
    assert!(hits(cluster.node(1), "cost_per_node").await > 0.0);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_account_that_loops_stays_within_the_nodes_budget() {
    let mut cluster = cluster().await;
    let id = game_of(&cluster, ["ada", "bob"], 0).await.id;
    let loops = [
        [json!({"type": "queue"}), json!({"type": "unqueue"})],
        [json!({"type": "invite"}), json!({"type": "uninvite"})],
        [json!({"type": "accept", "invite": id}), json!({"type": "rematch", "match": id})],
        [
            json!({"type": "act", "match": id, "version": 0, "action": "e2"}),
            json!({"type": "resign", "match": id}),
        ],
    ];
    for (n, messages) in loops.iter().enumerate() {
        let player = cluster.player(&format!("eve{n}")).await;
        let mut tabs = join_all((0..16).map(|_| cluster.connect(1, &player))).await;
        let (before, meter) =
            (hits(cluster.node(1), "cost_per_node").await, Meter::start(&mut cluster).await);
        for tab in &tabs {
            messages.iter().cycle().take(EACH).for_each(|message| tab.send(message.clone()));
            // Answered from the store in its turn, and so after the others.
            tab.about("watch", &id.replace(&id[4..8], "0000"));
        }
        for tab in &mut tabs {
            tab.until("the last answer", |answer| answer["match"].as_str().is_some_and(|about| about != id))
                .await;
        }
        assert!(hits(cluster.node(1), "cost_per_node").await > before, "{messages:?}");
        // Half of the burst is kept from a flood, but Redis counts a script and the commands within it.
        meter.assert_at_most(&mut cluster, 2.0 * meter.budget() / STORE_CALL).await;
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_seat_pays_for_the_state_that_a_stale_action_brings() {
    let cluster = cluster().await;
    let ada = cluster.player("ada").await;
    let bob = cluster.connect(0, &cluster.player("bob").await).await;
    let mut game = Game::queue(cluster.connect(0, &ada).await, bob).await;
    game.shuffle_to(1000).await;
    let assert_charged = async |tab: &mut Socket| {
        let began = Instant::now();
        (0..EACH).for_each(|_| tab.act(&game.id, 0, "e2"));
        let mut stale = 0.0;
        for _ in 0..EACH {
            stale += f64::from(tab.expect("refused").await["code"] == "stale_version");
        }
        // 5 KiB each, at 20 a second after a burst of 40.
        assert!(stale >= 4.0 && stale <= 9.0 + 4.0 * began.elapsed().as_secs_f64(), "{stale}");
    };
    // The first tab asks before the node has told it how long the match is.
    assert_charged(&mut cluster.connect(1, &ada).await).await;
    let mut tab = cluster.connect(1, &ada).await;
    tab.expect("state").await;
    assert_charged(&mut tab).await;
    assert!(hits(cluster.node(1), "cost_per_socket").await > 0.0);

    if game.seat_of("ada") == 1 {
        game.play("d1").await;
        tab.reaches(&game.id, 1001).await;
    }
    tab.act(&game.id, game.version, shuffle(game.version));
    tab.reaches(&game.id, game.version + 1).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_player_who_keeps_reconnecting_stays_within_the_nodes_budget_and_others_get_in() {
    let cluster = Cluster::with(1, Setup::default().set("limits.cost_per_sec", 8)).await;
    let (eve, began) = (cluster.node(0).api().bearer(&cluster.player("eve").await.token), Instant::now());
    let mut opened = 0.0;
    let refusal = loop {
        match eve.try_socket().await {
            Ok(socket) => drop(socket),
            Err(refusal) => break refusal.expect(429),
        }
        opened += 1.0;
        // Sixteen tabs and one more in 2 s are free, and the budget pays for one in 8 s.
        assert!(opened <= 18.0 + began.elapsed().as_secs_f64(), "{opened}");
        cluster.metric_reaches("barricade_sockets", 0).await;
    };
    assert!(opened >= 16.0 && refusal["retry_in_ms"].as_u64() > Some(0), "{opened}: {refusal}");
    assert_eq!(hits(cluster.node(0), "cost_per_node").await, 1.0);
    cluster.game("ada", "bob").await.play("e2").await;
}

/// The statuses of `count` requests, twenty at a time.
async fn statuses(count: usize, request: impl AsyncFn() -> u16) -> Vec<u16> {
    stream::iter(0..count).map(|_| request()).buffer_unordered(20).collect().await
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn routes_that_are_served_from_memory_leave_redis_alone() {
    let mut cluster = cluster().await;
    let mut game = game_of(&cluster, ["ada", "bob"], 4).await;
    game.resign(0).await;
    let (api, path) = (cluster.node(1).api(), format!("/api/v1/matches/{}", game.id));
    for path in [&path, "/api/v1/lobby", "/api/v1/openapi.json", "/api/v1/session", "/"] {
        let meter = Meter::start(&mut cluster).await;
        assert_eq!(statuses(200, async || api.get(path).await.status).await, [200; 200]);
        // Each of the first twenty may read the record, and the lobby counts every bracket.
        meter.assert_at_most(&mut cluster, 25.0 + 10.0 * meter.secs()).await;
    }
    // A history still reads the name, the player and the index, but not its matches. The index is read on a
    // pooled connection, whose check is two more commands.
    let meter = Meter::start(&mut cluster).await;
    assert_eq!(
        statuses(100, async || api.get("/api/v1/players/ada/matches?limit=1").await.status).await,
        [200; 100]
    );
    meter.assert_at_most(&mut cluster, 525.0).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_address_has_a_budget_on_every_route_that_uses_the_store() {
    let setup = Setup::default().set("limits.per_ip", true).set("server.trusted_proxies", "127.0.0.1");
    let mut cluster = Cluster::with(1, setup.set("limits.cost_per_ip", 2)).await;
    let (id, api) = (game_of(&cluster, ["ada", "bob"], 0).await.id, cluster.node(0).api());
    let from = |host: usize| api.clone().header("x-forwarded-for", &format!("192.0.2.{host}"));
    let made_up = "A".repeat(43);
    let request = async |api: &Api, route: &str| match route {
        "ws" => api.clone().bearer(&made_up).try_socket().await.err().unwrap().status,
        "sign-up" => api.sign_up("ada", PASSWORD).await.status,
        "sign-in" => api.sign_in("nobody", PASSWORD).await.status,
        _ => api.clone().bearer(&made_up).get(&format!("/api/v1/{route}")).await.status,
    };
    let routes = format!(
        "ws sign-up sign-in session me ladder players/ada players/ada/matches matches/{id} invites/{id}"
    );
    for (host, route) in routes.split(' ').enumerate() {
        let (api, meter) = (from(host), Meter::start(&mut cluster).await);
        let answers = statuses(100, async || request(&api, route).await).await;
        let served = answers.iter().filter(|&&status| status != 429).count() as f64;
        assert!(served >= 1.0 && served <= 6.0 + meter.secs() / 2.0, "{route}: {answers:?}");
        meter.assert_at_most(&mut cluster, 25.0 * served).await;
    }
    assert!(hits(cluster.node(0), "cost_per_ip").await > 0.0);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_deleted_name_leaves_every_nodes_cache_before_the_deletion_is_answered() {
    let cluster = Cluster::start(2).await;
    let (ada, bob) = (sign_up(cluster.node(0), "ada").await, cluster.player("bob").await);
    let mut game = Game::queue(cluster.connect(0, &ada).await, cluster.connect(0, &bob).await).await;
    game.resign(0).await;
    let seat = game.seat_of("ada");
    let names = async |node: usize| {
        let (api, mut socket) = (cluster.node(node).api(), cluster.node(node).api().socket().await);
        socket.about("sync", &game.id);
        let history = api.get("/api/v1/players/bob/matches").await.expect(200);
        [api.game(&game.id).await, socket.next().await, history["matches"][0].clone()]
            .map(|shown| shown["players"][seat]["name"].clone())
    };
    assert_eq!([names(0).await, names(1).await], [["ada"; 3]; 2]);
    let own = cluster.node(0).api().bearer(&ada.token);
    own.post("/api/v1/me/delete", json!({"password": PASSWORD})).await.expect(204);
    assert_eq!(json!([names(1).await, names(0).await]), json!([[null, null, null], [null, null, null]]));
}
