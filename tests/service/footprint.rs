//! What matches cost: a finished one in Redis, and an idle one in a node.

use barricade_testkit::{Cluster, Game, Setup, Socket};
use futures_util::future::join_all;

use crate::matchmaking::socket_of;
use crate::raw;

/// The bytes of all keys and values, and of timelines alone, with Redis's own overhead for each key.
async fn stored_bytes(cluster: &mut Cluster) -> [u64; 2] {
    let script = "local sum = 0 for _, key in ipairs(redis.call('KEYS', ARGV[1])) do \
        sum = sum + redis.call('MEMORY', 'USAGE', key, 'SAMPLES', 0) end return sum";
    let redis = cluster.redis();
    [
        redis.command(&["EVAL", script, "0", "*"]).await,
        redis.command(&["EVAL", script, "0", "*:timeline"]).await,
    ]
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_finished_match_of_60_actions_takes_at_most_500_bytes_of_redis_and_its_timeline_250() {
    const MATCHES: u64 = 20;
    // Short histories are packed. Without that, each entry costs what it does in a long one.
    let mut cluster = Cluster::with(1, Setup::default().set("matchmaking.wave_ms", 20)).await;
    cluster.redis().command::<()>(&["CONFIG", "SET", "zset-max-ziplist-entries", "0"]).await;
    let mut game = cluster.game("ada", "bob").await;
    let mut before = [0; 2];
    for played in 0..=MATCHES {
        game.shuffle_to(60).await;
        game.resign(game.seat_of(["ada", "bob"][played as usize % 2])).await;
        let [one, other] = game.seats;
        game = Game::queue(one, other).await;
        if played == 0 {
            before = stored_bytes(&mut cluster).await;
        }
    }
    let after = stored_bytes(&mut cluster).await;
    let [all, timeline] = [0, 1].map(|index| (after[index] - before[index]) / MATCHES);
    println!("{all} bytes a match, of which its timeline has {timeline}");
    assert!((60..=500).contains(&(all - timeline)) && (60..=250).contains(&timeline), "{all}, {timeline}");
}

/// Seats 1,000 new players, and has each match make a move.
async fn thousand_seats(cluster: &Cluster, batch: usize) -> Vec<Socket> {
    let mut sockets = Vec::new();
    for first in (0..1000).step_by(100) {
        let arrivals = (first..first + 100).map(async |n| {
            let mut socket = socket_of(cluster, 0, &format!("p{batch}-{n}")).await;
            socket.say("queue");
            let state = socket.expect("state").await;
            let id = state["match"].as_str().unwrap();
            if state["seat"] == 0 {
                socket.act(id, 0, "e2");
            }
            socket.reaches(id, 1).await;
            socket
        });
        sockets.extend(join_all(arrivals).await);
    }
    sockets
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_idle_socket_with_half_a_match_takes_under_20_kib() {
    raw::allow_many_descriptors();
    let cluster = Cluster::with(1, Setup::default().set("matchmaking.confirm_secs", 30)).await;
    let resident = || cluster.node(0).memory_kib("RssAnon");
    let _warm = thousand_seats(&cluster, 0).await;
    let before = resident();
    let _more = [thousand_seats(&cluster, 1).await, thousand_seats(&cluster, 2).await];
    let each = resident().saturating_sub(before) as f64 / 2000.0;
    assert_eq!(cluster.metric("barricade_matches_active").await, 1500.0);
    println!("{each:.1} KiB a socket");
    assert!(each < 20.0, "{each:.1} KiB a socket");
}
