//! The analysis of a player's actions against the engine's.

use std::time::Duration;

use barricade_testkit::staff::look_up;
use barricade_testkit::steps::{accept, invite};
use barricade_testkit::{Cluster, Game, Player, json, pick, pick_each};

/// The bot at level 5, in seat 0, against level 2, with the seeds 0 to 2, for as long as each game was undecided.
const GAMES: [&str; 3] = [
    "e2 e8 e3 e7 e4 d7h d4 e6 d3h c6h e4 f7h h3h e5 f3h d5 c5v e5h c3v h7h b7v d6 f6v e6 e5 e7 d5 d7 d6 c7 c8v c8 \
     e6 c9 e7 b9",
    "e2 e8 c2h e7 e3 d7h d6h f7 f6h g7 a2h h7 h6h g7 e4 f7 e7v f8 d4 f9 c4 e9 c5v d9 c5 b8h c6 d8 c7 c8 b8 c7",
    "f2h e8 e2 e7 e3 e6 e4 e7h d2h e5 h2h d5 c5v c7h c3v d6 d6h e6 e5v e5 d7v e3 f4 f3 f5 g3 g5 g4 g6 g5 h6h g7 g8 \
     g8h",
];

/// Seats are by lot, and a match without an action is in no analysis.
async fn seat_first(cluster: &Cluster, first: &Player, second: &Player) -> Game {
    loop {
        let (mut host, guest) = (cluster.connect(0, first).await, cluster.connect(1, second).await);
        accept(&guest, &invite(&mut host).await);
        let mut game = Game::seated(host, guest).await;
        if game.names[0] == first.name {
            return game;
        }
        game.resign(0).await;
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_seat_that_the_engine_played_is_flagged_and_its_weak_opponent_is_not() {
    let cluster = Cluster::start(2).await;
    let (strong, weak) = (cluster.player("strong").await, cluster.player("weak").await);
    let nothing = look_up(cluster.node(0), "players/strong/analysis").await;
    assert_eq!(pick(&nothing, "actions agreement mean_ms flags matches"), json!([0, null, null, [], []]));
    let mut ids = Vec::new();
    for actions in GAMES {
        let mut game = seat_first(&cluster, &strong, &weak).await;
        for action in actions.split_whitespace() {
            if game.version == 11 {
                // The weak seat thinks long once in each game, so that its times are uneven.
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
            game.play(action).await;
        }
        game.resign(1).await;
        ids.insert(0, game.id);
    }

    let admin = cluster.node(0).admin();
    let ask = || admin.get("/admin/players/strong/analysis");
    let (one, other, of_weak) = tokio::join!(ask(), ask(), look_up(cluster.node(1), "players/weak/analysis"));
    let (answered, refused) = if one.status == 200 { (one, other) } else { (other, one) };
    refused.expect_failure(429, "rate_limited");
    let of_strong = answered.expect(200);
    assert_eq!(of_strong["flags"][0], "engine_agreement", "{of_strong}");
    assert_eq!(of_weak["flags"], json!([]), "{of_weak}");
    for analysis in [of_strong, of_weak] {
        assert!(analysis["actions"].as_u64() >= Some(30), "too few to flag: {analysis}");
        assert_eq!(analysis["timed_actions"], analysis["actions"]);
        assert_eq!(pick_each(&analysis["matches"], "match"), json!(ids));
    }
    assert_eq!(pick(&look_up(cluster.node(0), "players/strong").await, "ban sanctions"), json!([null, []]));
}
