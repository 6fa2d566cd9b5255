//! What a result changes, exactly once, and the routes that read it.

use barricade_testkit::steps::{history, standing};
use barricade_testkit::{Api, FIRST_SEAT_WINS, Game, Setup, Value, json};

use crate::matchmaking::rated_socket;
use crate::stores::Store;

on_both_stores![
    a_resignation_that_races_the_winning_move_settles_once,
    both_resigning_at_once_settles_once,
    a_run_of_results_moves_elo_trophies_league_and_history,
    ladders_hold_ranked_players_best_first_and_share_ranks,
    elo_stops_at_its_floor,
];

async fn assert_settled_once(api: &Api, game: &mut Game) -> Value {
    let result = game.ended().await;
    let winner = result["winner"].as_u64().unwrap() as usize;
    assert_eq!(standing(api, &game.names[winner]).await, [1220, 30, 1, 0]);
    assert_eq!(standing(api, &game.names[1 - winner]).await, [1180, 0, 0, 1]);
    assert_eq!(api.game(&game.id).await["result"], result);
    for (socket, name) in game.seats.iter_mut().zip(&game.names) {
        assert_eq!(history(api, name).await, [game.id.as_str()]);
        socket.flush().await;
        assert_eq!(socket.seen.iter().filter(|message| message["type"] == "ended").count(), 1);
    }
    result
}

async fn a_resignation_that_races_the_winning_move_settles_once(store: Store) {
    let cluster = store.setting("matchmaking.wave_ms", 20).await;
    let (lead_up, winning) = FIRST_SEAT_WINS.rsplit_once(' ').unwrap();
    for round in 0..12 {
        let mut game = cluster.game(&format!("ada{round}"), &format!("bob{round}")).await;
        game.play(lead_up).await;
        let resigner = round % 2;
        if round % 4 < 2 {
            game.seats[resigner].about("resign", &game.id);
            game.seats[0].act(&game.id, 14, winning);
        } else {
            game.seats[0].act(&game.id, 14, winning);
            game.seats[resigner].about("resign", &game.id);
        }
        let result = assert_settled_once(&cluster.node(round).api(), &mut game).await;
        let version = cluster.node(round).api().game(&game.id).await["version"].clone();
        let outcome = json!([result["reason"], result["winner"], version]);
        assert!(
            outcome == json!(["goal", 0, 15]) || outcome == json!(["resignation", 1 - resigner, 14]),
            "{outcome}"
        );
    }
    cluster.metric_reaches("barricade_matches_ended_total", 12).await;
}

async fn both_resigning_at_once_settles_once(store: Store) {
    let cluster = store.start().await;
    let mut game = cluster.game("ada", "bob").await;
    game.seats.iter().chain(&game.seats).for_each(|socket| socket.about("resign", &game.id));
    assert_eq!(assert_settled_once(&cluster.node(1).api(), &mut game).await["reason"], "resignation");
}

async fn a_run_of_results_moves_elo_trophies_league_and_history(store: Store) {
    let setup = Setup::default().set("matchmaking.wave_ms", 20).set("matchmaking.window", 2000);
    let cluster = store.with(setup).await;
    let api = cluster.node(1).api();
    let mut game = cluster.game("ada", "bob").await;
    let mut expected = [[1200, 0, 0, 0]; 2];
    let mut ids = Vec::new();
    for played in 0..32 {
        let loser = usize::from(played % 4 != 3);
        let result = game.resign(game.seat_of(["ada", "bob"][loser])).await;
        ids.insert(0, game.id.clone());

        let before = expected;
        for (player, name) in ["ada", "bob"].into_iter().enumerate() {
            let [rating, trophies, wins, losses] = before[player];
            let won = i64::from(player != loser);
            let chance = 1.0 / (1.0 + 10f64.powf((before[1 - player][0] - rating) as f64 / 400.0));
            let change = (if played < 30 { 40.0 } else { 20.0 } * (won as f64 - chance)).round() as i64;
            expected[player] =
                [rating + change, (trophies + won * 50 - 20).max(0), wins + won, losses + 1 - won];
            assert_eq!(standing(&api, name).await, expected[player], "{name} after match {played}");
            assert_eq!(result["rating_change"][game.seat_of(name)], change);
            assert_eq!(result["trophy_change"][game.seat_of(name)], expected[player][1] - trophies);
        }
        let league = ["wood", "stone", "bronze"][[150, 400].partition_point(|&from| from <= expected[0][1])];
        assert_eq!(api.profile("ada").await["league"], league);

        // `ended` means free: neither waits before queueing again.
        let [one, other] = game.seats;
        game = Game::queue(one, other).await;
    }
    assert_eq!(api.profile("ada").await["league"], "bronze");
    assert_eq!(history(&api, "ada").await, ids);
    assert_eq!(history(&api, "BOB").await, ids);
}

async fn ladders_hold_ranked_players_best_first_and_share_ranks(store: Store) {
    let cluster = store.start().await;
    cluster.node(0).rated_player("unplayed", 2500).await;
    for (winner, loser, rating) in [("ada", "bob", 1200), ("cat", "dan", 1200), ("eve", "fay", 1600)] {
        let sockets =
            (rated_socket(&cluster, 0, winner, rating).await, rated_socket(&cluster, 1, loser, rating).await);
        let mut game = Game::queue(sockets.0, sockets.1).await;
        game.resign(game.seat_of(loser)).await;
    }
    let api = cluster.node(1).api();
    for (by, scores, ranks) in [
        ("rating", [1620, 1580, 1220, 1220, 1180, 1180], [1, 2, 3, 3, 5, 5]),
        ("trophies", [30, 30, 30, 0, 0, 0], [1, 1, 1, 4, 4, 4]),
    ] {
        let whole = api.get(&format!("/api/v1/ladder?by={by}")).await.expect(200);
        assert_eq!(whole["total"], 6);
        for place in 0..6 {
            let entry = &whole["players"][place];
            assert_eq!(
                (&entry[by], &entry["rank"]),
                (&json!(scores[place]), &json!(ranks[place])),
                "{whole}"
            );
            assert_eq!(api.profile(entry["name"].as_str().unwrap()).await["rank"][by], ranks[place]);
            let page = api.get(&format!("/api/v1/ladder?by={by}&limit=1&offset={place}")).await.expect(200);
            assert_eq!(page["players"], json!([entry]));
        }
        for offset in [6, u32::MAX] {
            let beyond = api.get(&format!("/api/v1/ladder?by={by}&offset={offset}")).await.expect(200);
            assert_eq!((&beyond["players"], &beyond["total"]), (&json!([]), &json!(6)));
        }
        assert_eq!(api.profile("unplayed").await["rank"][by], json!(null));
    }
}

async fn elo_stops_at_its_floor(store: Store) {
    let cluster = store.start().await;
    let sockets = (rated_socket(&cluster, 0, "ada", 105).await, rated_socket(&cluster, 1, "bob", 105).await);
    let mut game = Game::queue(sockets.0, sockets.1).await;
    assert_eq!(game.resign(1).await["rating_change"], json!([20, -5]));
    assert_eq!(standing(&cluster.node(1).api(), &game.names[1]).await, [100, 0, 0, 1]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_ban_that_never_reached_the_ladders_is_finished_by_their_next_reader() {
    let mut cluster = Store::Redis.start().await;
    let mut game = cluster.game("ada", "bob").await;
    game.resign(game.seat_of("bob")).await;
    let keys = ["rating", "trophies", "revisions"].map(|key| format!("barricade:{{ladder}}:{key}"));
    for key in &keys {
        assert!(cluster.redis().command::<bool>(&["COPY", key, &format!("{key}:before")]).await);
    }
    cluster.node(0).admin().post("/admin/players/ada/ban", json!({})).await.expect(204);
    for key in &keys {
        cluster.redis().command::<()>(&["RENAME", &format!("{key}:before"), key]).await;
    }

    let api = cluster.node(1).api();
    assert_eq!(api.get("/api/v1/ladder").await.expect(200)["players"][0]["name"], "bob");
    let ladder = api.get("/api/v1/ladder?by=trophies").await.expect(200);
    assert_eq!([&ladder["total"], &ladder["players"][0]["rank"]], [1, 1]);
}
