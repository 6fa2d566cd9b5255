//! What a finished match costs in Redis.

use barricade_testkit::{Cluster, Game, Setup, until};

const MATCHES: u64 = 140;

/// The same two play every match, so that their histories outgrow Redis's compact form for small sets.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_finished_60_action_match_takes_at_most_500_bytes_with_its_index_entries() {
    let mut cluster =
        Cluster::with(1, Setup::default().set("matchmaking.wave_ms", 10).set("matchmaking.window", 10_000))
            .await;
    let mut game = cluster.game("ada", "bob").await;
    for played in 1..=MATCHES {
        game.shuffle_to(60).await;
        game.resign(0).await;
        if played < MATCHES {
            let [one, other] = game.seats;
            game = Game::queue(one, other).await;
        }
    }
    cluster.metric_reaches("barricade_matches_active", 0).await;

    let redis = &*cluster.redis();
    let keys = async |pattern| redis.command::<Vec<String>>(&["KEYS", pattern]).await;
    until("the live index to empty", async || keys("*{live}*").await.is_empty()).await;
    assert_eq!(keys("barricade:m:*}").await.len() as u64, MATCHES);
    let mut bytes = 0;
    // The page's files are stored once, however many matches there are. Timelines are measured apart.
    for key in
        keys("*").await.into_iter().filter(|key| !key.contains("{builds}") && !key.ends_with(":timeline"))
    {
        bytes += redis.command::<u64>(&["MEMORY", "USAGE", &key, "SAMPLES", "0"]).await;
    }
    println!("{} bytes a match", bytes / MATCHES);
    assert!(bytes / MATCHES <= 500, "{} bytes a match", bytes / MATCHES);
}
