//! Spectators, and the list of live matches.

use barricade_testkit::{Cluster, Game, Setup, Socket, Value, json, shuffle, until};
use futures_util::future::{join_all, select_all};
use futures_util::{StreamExt, stream};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::matchmaking::{rated_socket, socket_of};
use crate::play::{another_id, assert_followed};
use crate::raw;
use crate::stores::Store;

on_both_stores![
    anyone_watches_a_match_live_and_replays_it_afterwards,
    unwatch_or_another_watch_stops_the_messages,
    a_refused_watch_spares_the_one_before,
    watching_just_as_the_match_ends_shows_the_result,
    watching_during_play_misses_no_action,
    the_lobby_lists_the_highest_rated_live_matches,
    players_lose_nothing_to_2000_spectators,
];

async fn spectator(cluster: &Cluster, node: usize, id: &str) -> Socket {
    let mut socket = cluster.node(node).api().socket().await;
    socket.about("watch", id);
    assert_eq!(socket.expect("state").await.get("seat"), Some(&json!(null)));
    socket
}

async fn anyone_watches_a_match_live_and_replays_it_afterwards(store: Store) {
    let cluster = store.start().await;
    let mut game = cluster.game("ada", "bob").await;
    game.play("e2").await;
    let mut spectators = [spectator(&cluster, 0, &game.id).await, spectator(&cluster, 1, &game.id).await];
    game.play("e8 a3h").await;
    let [stayer, leaver] = game.seats;
    drop(leaver);
    for socket in &mut spectators {
        assert_eq!(socket.expect("presence").await["seat"], 1);
    }
    stayer.about("resign", &game.id);
    for socket in &mut spectators {
        assert_eq!(socket.result(&game.id).await["winner"], 1);
        assert_followed(&socket.seen, 3);
    }

    let mut late = spectator(&cluster, 1, &game.id).await;
    assert_eq!(late.result(&game.id).await["winner"], 1);
    assert_eq!(late.seen[1]["actions"], json!(["e2", "e8", "a3h"]));
    for unknown in [&another_id(&game.id), "nonsense"] {
        late.about("watch", unknown);
        late.refused("not_found").await;
        cluster
            .node(1)
            .api()
            .get(&format!("/api/v1/matches/{unknown}"))
            .await
            .expect_failure(404, "not_found");
    }
}

async fn unwatch_or_another_watch_stops_the_messages(store: Store) {
    let cluster = store.start().await;
    let (mut game, mut other) = (cluster.game("ada", "bob").await, cluster.game("eve", "mal").await);
    let [mut stays, mut stops, mut switches] = [
        spectator(&cluster, 1, &game.id).await,
        spectator(&cluster, 1, &game.id).await,
        spectator(&cluster, 1, &game.id).await,
    ];
    stops.say("unwatch");
    stops.flush().await;
    switches.about("watch", &other.id);
    switches.reaches(&other.id, 0).await;

    game.play("e2").await;
    stays.reaches(&game.id, 1).await;
    other.play("d1").await;
    assert_eq!(switches.expect("acted").await["match"], other.id);
    assert_eq!(stops.flush().await, [] as [Value; 0]);
}

async fn watching_just_as_the_match_ends_shows_the_result(store: Store) {
    let cluster = store.setting("matchmaking.wave_ms", 20).await;
    for round in 0..10 {
        let mut game = cluster.game(&format!("ada{round}"), &format!("bob{round}")).await;
        let mut late = join_all((0..12).map(async |node| cluster.node(node).api().socket().await)).await;
        for (n, socket) in late.iter().enumerate() {
            if n == 2 {
                game.seats[round % 2].about("resign", &game.id);
            }
            socket.about("watch", &game.id);
            tokio::time::sleep(std::time::Duration::from_millis(round as u64 / 4)).await;
        }
        let result = game.ended().await;
        for socket in &mut late {
            assert_eq!(socket.result(&game.id).await, result);
        }
    }
}

async fn watching_during_play_misses_no_action(store: Store) {
    let cluster = store.start().await;
    let mut game = cluster.game("ada", "bob").await;
    let mut sockets = join_all((0..40).map(async |node| cluster.node(node).api().socket().await)).await;
    for (version, socket) in sockets.iter().enumerate() {
        socket.about("watch", &game.id);
        game.play(shuffle(version)).await;
    }
    for socket in &mut sockets {
        socket.reaches(&game.id, 40).await;
        assert_followed(&socket.seen, 40);
    }
}

async fn the_lobby_lists_the_highest_rated_live_matches(store: Store) {
    let cluster = store.setting("matchmaking.wave_ms", 20).await;
    let mut games = Vec::new();
    for (n, rating) in [1300, 1900, 1000, 1500, 2400, 1100, 1700, 2100].into_iter().enumerate() {
        let one = rated_socket(&cluster, n, &format!("ada{n}"), rating).await;
        games.push(Game::queue(one, rated_socket(&cluster, n + 1, &format!("bob{n}"), rating).await).await);
    }
    games[4].resign(0).await;
    let mut searching = socket_of(&cluster, 0, "eve").await;
    searching.queue().await;

    let best_first = [7, 1, 6, 3, 0, 5].map(|n| &games[n].id);
    let expected = json!([14, 1, best_first]);
    until("the lobby to list them", async || {
        let lobby = cluster.node(1).api().get("/api/v1/lobby").await.expect(200);
        let ids: Vec<_> = lobby["matches"].as_array().unwrap().iter().map(|shown| &shown["match"]).collect();
        json!([lobby["playing"], lobby["searching"], ids]) == expected
    })
    .await;
}

async fn players_lose_nothing_to_2000_spectators(store: Store) {
    raw::allow_many_descriptors();
    let setup = Setup::default().set("socket.timeout_secs", 600).set("limits.unsent_messages", 16);
    let cluster = store.with(setup).await;
    let mut game = cluster.game("ada", "bob").await;

    // Play alone would take long to fill the kernel's buffers, so two fill theirs by asking.
    let asking = raw::text_frame(&json!({"type": "watch", "match": game.id}).to_string()).repeat(8);
    let mut choked =
        [raw::websocket(cluster.node(0).address).await, raw::websocket(cluster.node(1).address).await];
    for _ in 0..150 {
        for (stream, seat) in choked.iter_mut().zip(&mut game.seats) {
            let _ = stream.write_all(&asking).await;
            seat.flush().await;
        }
    }
    let joining = stream::iter(0..2000).map(|node| spectator(&cluster, node, &game.id));
    let mut spectators: Vec<_> = joining.buffered(50).collect().await;
    let (deaf, listening) = spectators.split_at_mut(400);
    join_all(deaf.iter().map(Socket::freeze)).await;

    for version in [10, 20] {
        game.shuffle_to(version).await;
        join_all(listening.iter_mut().map(|socket| socket.reaches(&game.id, version))).await;
    }
    let result = game.resign(0).await;

    cluster.metric_reaches("barricade_limits_hit_total{limit=\"slow_reader\"}", 2).await;
    for socket in game.seats.iter_mut().chain(listening) {
        assert_eq!(socket.result(&game.id).await, result);
        assert_followed(&socket.seen, 20);
    }
    for seat in &game.seats {
        assert_eq!(seat.seen.iter().filter(|message| message["type"] == "acted").count(), 20);
        assert!(
            !seat
                .seen
                .iter()
                .any(|message| message["type"] == "refused" || message["forfeit_in_ms"].is_u64())
        );
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_action_crosses_to_a_node_once_however_many_watch_there() {
    let mut cluster = Cluster::start(2).await;
    let mut game =
        Game::queue(socket_of(&cluster, 0, "ada").await, socket_of(&cluster, 0, "bob").await).await;
    let mut spectators = Vec::new();
    let mut bytes_sent = Vec::new();
    for audience in [1, 200] {
        while spectators.len() < audience {
            spectators.push(spectator(&cluster, 1, &game.id).await);
        }
        cluster.redis().command::<()>(&["CONFIG", "RESETSTAT"]).await;
        game.shuffle_to(game.version + 100).await;
        join_all(spectators.iter_mut().map(|socket| socket.reaches(&game.id, game.version))).await;
        bytes_sent.push(cluster.redis().info("total_net_output_bytes").await.parse::<u64>().unwrap());
    }
    // A copy, or even an id, for each spectator would be many times more. Leases add a little.
    assert!(bytes_sent[1] < 4 * bytes_sent[0], "Redis sent {bytes_sent:?} bytes");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn spectators_follow_a_match_through_a_change_of_owner() {
    let mut cluster = Cluster::with(3, Setup::default().set("cluster.lease_ms", 2000)).await;
    let (mut game, players) = crate::abandonment::game_with_players(&cluster).await;
    let mut spectators = [spectator(&cluster, 1, &game.id).await, spectator(&cluster, 2, &game.id).await];
    game.play("e2 e8").await;

    cluster.kill(0);
    cluster.metric_reaches("barricade_matches_adopted_total", 1).await;
    let ada = game.seat_of("ada");
    game.seats[ada] = cluster.connect(2, &players[ada]).await;
    game.play("e3 e7").await;
    let result = game.resign(0).await;

    for socket in &mut spectators {
        assert_eq!(socket.result(&game.id).await, result);
        assert_followed(&socket.seen, 4);
    }
}

#[tokio::test]
async fn a_seat_hears_of_an_action_before_any_spectator() {
    let cluster = Store::Embedded.start().await;
    let (game, players) = crate::abandonment::game_with_players(&cluster).await;
    let mut spectators = join_all((0..200).map(|_| spectator(&cluster, 0, &game.id))).await;
    let bearer = format!("\r\nAuthorization: Bearer {}\r\n\r\n", players[1].token);
    let mut tab = TcpStream::connect(cluster.node(0).address).await.unwrap();
    tab.write_all(raw::HANDSHAKE.replace("\r\n\r\n", &bearer).as_bytes()).await.unwrap();
    raw::read_until(&mut tab, "ended_at").await;
    // It does not block, and asks the kernel rather than the runtime what has arrived.
    let mut tab = tab.into_std().unwrap();

    game.seats[0].act(&game.id, 0, "e2");
    select_all(spectators.iter_mut().map(|socket| Box::pin(socket.reaches(&game.id, 1)))).await;
    let mut arrived = Vec::new();
    let _ = std::io::Read::read_to_end(&mut tab, &mut arrived);
    assert!(String::from_utf8_lossy(&arrived).contains("acted"));
}

async fn a_refused_watch_spares_the_one_before(store: Store) {
    let cluster = store.start().await;
    let mut games = [cluster.game("ada", "bob").await, cluster.game("eve", "mal").await];
    let mut socket = cluster.node(1).api().socket().await;
    for game in &mut games {
        let unknown = another_id(&game.id);
        for id in [&game.id, &unknown, &unknown] {
            socket.about("watch", id);
        }
        for _ in 0..2 {
            assert_eq!(socket.refused("not_found").await["match"], unknown);
        }
        game.play("e2").await;
        socket.reaches(&game.id, 1).await;
        game.play("e8").await;
        assert_eq!(socket.expect("acted").await["action"], "e8");
    }
}
