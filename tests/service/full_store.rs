//! A store that cannot take another byte answers `unavailable`, and loses nothing that was announced.

use barricade_testkit::steps::{PASSWORD, standing};
use barricade_testkit::{Cluster, Game, Player, Value, json, shuffle, until};

use crate::abandonment::game_with_players;
use crate::play::assert_followed;
use crate::stores::Store;

/// Sends the next action, and returns whether it was announced rather than `unavailable`.
async fn try_to_play(game: &mut Game) -> bool {
    let (version, socket) = (game.version, &mut game.seats[game.version % 2]);
    socket.act(&game.id, version, shuffle(version));
    let answer =
        socket.until("an answer", |m: &Value| m["type"] == "refused" || m["version"] == version + 1).await;
    if answer["code"] == "unavailable" {
        return false;
    }
    // `stale_version` means that an attempt whose outcome was open did stand.
    assert!(answer["type"] != "refused" || answer["code"] == "stale_version", "{answer}");
    game.version += 1;
    true
}

async fn assert_unavailable(cluster: &Cluster, game: &mut Game) {
    assert!(!try_to_play(game).await);
    let sign_up = cluster.node(1).api().sign_up("eve", PASSWORD).await;
    sign_up.expect_failure(503, "unavailable");
    assert_ne!(sign_up.header("retry-after"), "");
    assert_eq!(cluster.node(0).ops().get("/healthz").await.status, 200);
    assert!(cluster.metric("barricade_store_errors_total").await > 0.0);
    for socket in &mut game.seats {
        socket.flush().await;
        assert_followed(&socket.seen, game.version as u64);
    }
}

async fn assert_plays_on(cluster: &Cluster, game: &mut Game) {
    let announced = game.version;
    until("play to resume", async || try_to_play(game).await && game.version == announced + 4).await;
    game.resign(1).await;
    let api = cluster.node(1).api();
    assert_eq!(
        api.game(&game.id).await["actions"],
        json!((0..announced + 4).map(shuffle).collect::<Vec<_>>())
    );
    assert_eq!(standing(&api, &game.names[0]).await, [1220, 30, 1, 0]);
    api.sign_up("mal", PASSWORD).await.expect(201);
}

#[cfg(target_os = "linux")]
async fn with_a_full_disk() -> (Cluster, Game, [Player; 2]) {
    let cluster = Store::Embedded.start().await;
    let (mut game, players) = game_with_players(&cluster).await;
    game.shuffle_to(10).await;
    cluster.node(0).limit_file_size(Some(4096));
    assert_unavailable(&cluster, &mut game).await;
    (cluster, game, players)
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn play_resumes_when_a_full_disk_has_room_again() {
    let (cluster, mut game, _) = with_a_full_disk().await;
    cluster.node(0).limit_file_size(None);
    assert_plays_on(&cluster, &mut game).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn every_read_works_while_writes_fail_on_a_full_disk() {
    let (cluster, mut game, players) = with_a_full_disk().await;
    let (api, id) = (cluster.node(0).api().bearer(&players[0].token), game.id.clone());
    let writes = async {
        for _ in 0..2 {
            assert_unavailable(&cluster, &mut game).await;
        }
    };
    let reads = async {
        loop {
            for path in ["me", "players/ada", "players/bob/matches", "ladder", "lobby"] {
                api.get(&format!("/api/v1/{path}")).await.expect(200);
            }
            assert_eq!(api.game(&id).await["version"], 10);
        }
    };
    let more_writes = async {
        for number in 0..200 {
            let account = json!({"name": format!("player{number}"), "rating": 1200});
            cluster.node(0).admin().post("/admin/players", account).await.expect_failure(503, "unavailable");
        }
    };
    tokio::select! {
        biased;
        () = reads => {}
        _ = async { tokio::join!(writes, more_writes) } => {}
    }
    api.get("/api/v1/players/player0").await.expect(404);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_node_killed_on_a_full_disk_has_every_announced_action() {
    let (mut cluster, _, players) = with_a_full_disk().await;
    cluster.node_mut(0).restart().await;
    let mut game =
        Game::seated(cluster.connect(0, &players[0]).await, cluster.connect(0, &players[1]).await).await;
    assert!(game.version >= 10);
    assert_plays_on(&cluster, &mut game).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn play_resumes_when_redis_has_memory_again() {
    let mut cluster = Store::Redis.start().await;
    let mut game = cluster.game("ada", "bob").await;
    game.shuffle_to(10).await;
    cluster.redis().command::<()>(&["CONFIG", "SET", "maxmemory", "1"]).await;
    assert_unavailable(&cluster, &mut game).await;
    cluster.redis().command::<()>(&["CONFIG", "SET", "maxmemory", "0"]).await;
    assert_plays_on(&cluster, &mut game).await;
}
