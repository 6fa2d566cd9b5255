//! Voiding one match, a span of time, or a cheater's wins.

use barricade_testkit::staff::{audit, because, look_up, order, timeline, void};
use barricade_testkit::steps::{accept, beat, invite, session, sign_up, standing, strikes};
use barricade_testkit::{Cluster, Game, Player, Setup, Value, json, pick, pick_each};
use futures_util::future::join_all;

use crate::abandonment::stored_result;
use crate::stores::Store;

on_both_stores![
    a_void_mends_scores_ladders_and_histories_on_every_node_and_tells_the_players_once,
    many_voids_at_once_from_two_nodes_take_a_result_back_once,
    a_void_during_the_next_match_stands_and_that_match_can_be_voided_too,
    a_void_gives_back_only_what_was_taken_and_stops_at_the_floors,
    a_void_ends_its_strike_and_frees_its_place_in_the_pair_limit,
    voiding_a_friendly_or_uncounted_match_changes_no_score,
    a_span_voids_what_ended_within_it_and_its_dry_run_nothing,
    a_refund_voids_only_the_players_counted_wins,
];

const FRESH: [i64; 4] = [1200, 0, 0, 0];

fn setup() -> Setup {
    Setup::default().set("matchmaking.wave_ms", 20)
}

async fn players<const N: usize>(cluster: &Cluster, names: [&str; N]) -> [Player; N] {
    join_all(names.map(|name| cluster.player(name))).await.try_into().unwrap()
}

/// Both ladders and these profiles, as each node shows them.
async fn scores(cluster: &Cluster, names: &[&str]) -> Vec<Value> {
    let mut shown = Vec::new();
    for api in cluster.nodes.iter().map(|node| node.api()) {
        for by in ["rating", "trophies"] {
            shown.push(api.get(&format!("/api/v1/ladder?by={by}")).await.expect(200));
        }
        shown.extend(join_all(names.iter().map(|name| api.profile(name))).await);
    }
    shown
}

/// The result of the last match of these two, from each history and the match's page on each node.
async fn results_shown(cluster: &Cluster, id: &str, names: [&str; 2]) -> Vec<Value> {
    let mut shown = Vec::new();
    for api in cluster.nodes.iter().map(|node| node.api()) {
        for name in names {
            let page = api.get(&format!("/api/v1/players/{name}/matches")).await.expect(200);
            shown.push(pick(&page, "matches.0.result"));
        }
        shown.push(api.game(id).await["result"].take());
    }
    shown.dedup();
    shown
}

async fn messages(cluster: &Cluster, player: &Player) -> Value {
    pick_each(
        &session(cluster.node(1), player).await["messages"],
        "kind count matches rating_change trophy_change",
    )
}

async fn which_are_void(cluster: &Cluster, ids: &[String]) -> Vec<bool> {
    let api = cluster.node(1).api();
    join_all(ids.iter().map(async |id| api.game(id).await["result"]["uncounted"] == "voided")).await
}

async fn a_void_mends_scores_ladders_and_histories_on_every_node_and_tells_the_players_once(store: Store) {
    let (cluster, names) = (store.with(setup()).await, ["ada", "bob", "eve"]);
    let [ada, bob, eve] = players(&cluster, names).await;
    let earlier = beat(&cluster, &ada, &eve).await;
    let before = scores(&cluster, &names).await;
    let mut game = cluster.meet(&ada, &bob).await;
    let (id, path) = (game.id.clone(), format!("matches/{}/void", game.id));
    order(cluster.node(1), &path, because("too soon")).await.expect_failure(409, "match_live");
    game.play("e2 e8").await;
    let result = game.resign(game.seat_of("ada")).await;
    assert_ne!(scores(&cluster, &names).await, before);
    assert_eq!(results_shown(&cluster, &id, ["ada", "bob"]).await, std::slice::from_ref(&result));

    assert_eq!(
        void(cluster.node(1), &id).await,
        json!({"dry_run": false, "done": true, "count": 1, "counted": 1, "players": 2, "matches": [id]})
    );
    let voided = json!({
        "winner": result["winner"], "reason": "resignation", "rating_change": [0, 0], "trophy_change": [0, 0],
        "uncounted": "voided",
    });
    assert_eq!(results_shown(&cluster, &id, ["ada", "bob"]).await, [voided]);
    assert_eq!(scores(&cluster, &names).await, before);
    assert_eq!(
        pick(
            &look_up(cluster.node(0), &format!("matches/{id}")).await,
            "view.actions voided.by voided.reason voided.result"
        ),
        json!([["e2", "e8"], "ops.token", "our proxy was down", result])
    );
    for socket in &mut game.seats {
        socket.expect("account_changed").await;
    }
    assert_eq!(messages(&cluster, &ada).await, json!([["voided", 1, [id], 21, 20]]));
    assert_eq!(messages(&cluster, &bob).await, json!([["voided", 1, [id], -21, -30]]));
    assert!(!session(cluster.node(0), &ada).await.to_string().contains("proxy"));

    let see = async |player: &Player, through: &Value| {
        let api = cluster.node(0).api().bearer(&player.token);
        api.post("/api/v1/me/messages/seen", json!({"through": through, "player": player.id}))
            .await
            .expect(204);
    };
    see(&bob, &session(cluster.node(0), &bob).await["messages"][0]["id"]).await;
    assert_eq!(pick(&void(cluster.node(0), &id).await, "count players matches"), json!([0, 0, []]));
    assert_eq!((scores(&cluster, &names).await, messages(&cluster, &bob).await), (before, json!([])));
    assert_eq!(pick_each(&audit(cluster.node(0)).await, "action match"), json!([["void", id]]));

    // Seeing the first message must not hide the one that replaced it meanwhile.
    let first = pick(&session(cluster.node(0), &ada).await, "messages.0.id");
    void(cluster.node(0), &earlier).await;
    see(&ada, &first).await;
    assert_eq!(messages(&cluster, &ada).await, json!([["voided", 2, [id, earlier], 1, -10]]));
}

async fn many_voids_at_once_from_two_nodes_take_a_result_back_once(store: Store) {
    let (cluster, names) = (store.with(setup()).await, ["ada", "bob"]);
    let [ada, bob] = players(&cluster, names).await;
    beat(&cluster, &ada, &bob).await;
    let before = scores(&cluster, &names).await;
    let mut ids = Vec::new();
    for _ in 0..3 {
        ids.push(beat(&cluster, &ada, &bob).await);
    }
    join_all((0..24).map(|number| void(cluster.node(number), &ids[number % 3]))).await;
    assert_eq!(scores(&cluster, &names).await, before);
    for player in [ada, bob] {
        assert_eq!(pick_each(&session(cluster.node(0), &player).await["messages"], "count"), json!([3]));
    }
}

async fn a_void_during_the_next_match_stands_and_that_match_can_be_voided_too(store: Store) {
    let cluster = store.with(setup()).await;
    let ([ada, bob, eve], api) = (players(&cluster, ["ada", "bob", "eve"]).await, cluster.node(1).api());
    let first = beat(&cluster, &ada, &bob).await;
    let mut next = cluster.meet(&ada, &eve).await;
    next.play("e2").await;
    void(cluster.node(1), &first).await;
    assert_eq!(standing(&api, "ada").await, FRESH);
    assert_eq!(session(cluster.node(0), &ada).await["match"], next.id);

    // It is rated as it began, from 1220, and the 30 trophies that she had then are gone.
    next.play("e8").await;
    next.resign(next.seat_of("ada")).await;
    assert_eq!(
        [standing(&api, "ada").await, standing(&api, "eve").await],
        [[1179, 0, 0, 1], [1221, 30, 1, 0]]
    );
    void(cluster.node(0), &next.id).await;
    assert_eq!(join_all(["ada", "bob", "eve"].map(|name| standing(&api, name))).await, [FRESH; 3]);
    assert_eq!(api.get("/api/v1/ladder").await.expect(200)["total"], 0);
}

async fn a_void_gives_back_only_what_was_taken_and_stops_at_the_floors(store: Store) {
    let cluster = store.with(setup()).await;
    let (node, api) = (cluster.node(0), cluster.node(1).api());
    let (ada, bob) = (node.rated_player("ada", 105).await, node.rated_player("bob", 105).await);
    let cut_short = beat(&cluster, &ada, &bob).await;
    assert_eq!(standing(&api, "bob").await, [100, 0, 0, 1]);
    void(node, &cut_short).await;
    assert_eq!([standing(&api, "ada").await, standing(&api, "bob").await], [[105, 0, 0, 0]; 2]);

    let spent = beat(&cluster, &ada, &bob).await;
    beat(&cluster, &bob, &ada).await;
    assert_eq!(standing(&api, "ada").await, [104, 10, 1, 1]);
    void(node, &spent).await;
    assert_eq!(standing(&api, "ada").await, [100, 0, 0, 1]);
    assert_eq!(messages(&cluster, &ada).await, json!([["voided", 2, [cut_short, spent], -24, -40]]));
}

async fn a_void_ends_its_strike_and_frees_its_place_in_the_pair_limit(store: Store) {
    let cluster = store.with(setup().set("match.abandon_secs", 1).set("fair_play.ranked_per_pair", 1)).await;
    let (ada, bob) = tokio::join!(sign_up(cluster.node(0), "ada"), sign_up(cluster.node(1), "bob"));
    let game = cluster.meet(&ada, &bob).await;
    let (id, stayer) = (game.id.clone(), game.seat_of("bob"));
    let mut stayer = { game.seats }.into_iter().nth(stayer).unwrap();
    stayer.expect("ended").await;
    assert_eq!(strikes(cluster.node(1), &ada).await["count"], 1);
    let limited = beat(&cluster, &ada, &bob).await;
    assert_eq!(cluster.node(0).api().game(&limited).await["friendly_because"], "pair_limit");

    void(cluster.node(0), &id).await;
    assert_eq!(strikes(cluster.node(1), &ada).await, json!(null));
    assert_eq!(cluster.meet(&ada, &bob).await.start["ranked"], true);
}

async fn friendly_win(cluster: &Cluster, winner: &Player, loser: &Player) -> String {
    let (mut host, guest) = (cluster.connect(0, winner).await, cluster.connect(1, loser).await);
    accept(&guest, &invite(&mut host).await);
    let mut game = Game::seated(host, guest).await;
    game.resign(game.seat_of(&loser.name)).await;
    game.id
}

async fn voiding_a_friendly_or_uncounted_match_changes_no_score(store: Store) {
    let (cluster, names) = (store.with(setup().set("match.abandon_secs", 1)).await, ["ada", "bob"]);
    let [ada, bob] = players(&cluster, names).await;
    beat(&cluster, &ada, &bob).await;
    beat(&cluster, &bob, &ada).await;
    let before = scores(&cluster, &names).await;
    let friendly = friendly_win(&cluster, &ada, &bob).await;
    let Game { id: deserted, seats, .. } = cluster.meet(&ada, &bob).await;
    drop(seats);
    assert_eq!(stored_result(&cluster, &deserted).await["uncounted"], "both_left");

    let ids = [friendly, deserted];
    for id in &ids {
        assert_eq!(pick(&void(cluster.node(1), id).await, "count counted"), json!([1, 0]));
    }
    assert_eq!(which_are_void(&cluster, &ids).await, [true; 2]);
    assert_eq!(scores(&cluster, &names).await, before);
    assert_eq!(messages(&cluster, &ada).await, json!([["voided", 2, ids, 0, 0]]));
}

async fn a_span_voids_what_ended_within_it_and_its_dry_run_nothing(store: Store) {
    let (cluster, names) = (store.with(setup()).await, ["ada", "bob", "eve", "mal"]);
    let ([ada, bob, eve, mal], node) = (players(&cluster, names).await, cluster.node(1));
    let mut stalled = cluster.meet(&eve, &mal).await;
    let mut ids =
        vec![beat(&cluster, &ada, &bob).await, beat(&cluster, &bob, &ada).await, stalled.id.clone()];
    order(node, &format!("matches/{}/end", stalled.id), json!({"loser": 0})).await.expect(200);
    stalled.ended().await;
    ids.extend([beat(&cluster, &ada, &bob).await, beat(&cluster, &bob, &ada).await]);
    let _live = cluster.meet(&eve, &mal).await;
    let ended_at = async |id: &str| {
        timeline(node, id).await["events"].as_array().unwrap().last().unwrap()["at"].as_u64().unwrap()
    };
    let (from, to, before) =
        (ended_at(&ids[1]).await, ended_at(&ids[3]).await, scores(&cluster, &names).await);
    let span = async |changes: Value| {
        let mut body = json!({"from": from, "to": to, "reason": "an outage", "dry_run": false});
        let fields = body.as_object_mut().unwrap();
        fields.extend(changes.as_object().unwrap().clone());
        fields.retain(|_, value| !value.is_null());
        order(node, "matches/void", body).await
    };

    for (changes, cause) in [
        (json!({"dry_run": null}), "dry_run"),
        (json!({"reason": null}), "reason"),
        (json!({"from": null}), "from"),
        (json!({"from": to + 1}), "after"),
        (json!({"from": from / 1000}), "seconds"),
        (json!({"from": -1}), "-1"),
        (json!({"ended_by": "boredom"}), "abandonment"),
    ] {
        let refusal = span(changes).await;
        refusal.expect_failure(400, "bad_request");
        assert!(refusal.text.contains(cause), "{}", refusal.text);
    }
    let listed = [&ids[3], &ids[2], &ids[1]];
    assert_eq!(
        span(json!({"dry_run": true})).await.expect(200),
        json!({"dry_run": true, "done": true, "count": 3, "counted": 3, "players": 4, "matches": listed})
    );
    for (from, to, count) in [(from + 1, to - 1, 1), (0, u64::MAX, 5), (u64::MAX, u64::MAX, 0)] {
        assert_eq!(span(json!({"dry_run": true, "from": from, "to": to})).await.expect(200)["count"], count);
    }
    assert_eq!(which_are_void(&cluster, &ids).await, [false; 5]);
    assert_eq!((scores(&cluster, &names).await, messages(&cluster, &ada).await), (before, json!([])));

    assert_eq!(span(json!({"ended_by": "idle"})).await.expect(200)["matches"], json!([ids[2]]));
    assert_eq!(which_are_void(&cluster, &ids).await, [false, false, true, false, false]);
    assert_eq!(span(json!({})).await.expect(200)["matches"], json!([ids[3], ids[1]]));
    assert_eq!(which_are_void(&cluster, &ids).await, [false, true, true, true, false]);
    assert_eq!(standing(&node.api(), "eve").await, FRESH);
    assert_eq!(standing(&node.api(), "ada").await[2..], [1, 1]);
    assert_eq!(
        pick_each(&audit(node).await, "action detail.count detail.ended_by detail.from detail.to"),
        json!([
            ["void_span", 2, null, from, to],
            ["void_span", 1, "idle", from, to],
            ["end_match", null, null, null, null]
        ])
    );
}

async fn a_refund_voids_only_the_players_counted_wins(store: Store) {
    let cluster = store.with(setup()).await;
    let ([ada, bob, eve, mal], node) =
        (players(&cluster, ["ada", "bob", "eve", "mal"]).await, cluster.node(1));
    let ids = [
        beat(&cluster, &eve, &mal).await,
        beat(&cluster, &mal, &ada).await,
        friendly_win(&cluster, &mal, &ada).await,
        beat(&cluster, &mal, &bob).await,
    ];
    order(node, "players/mal/ban", json!({})).await.expect(204);
    let refund = async |dry_run: bool| {
        let body = json!({"reason": "an engine", "dry_run": dry_run});
        pick(
            &order(cluster.node(0), "players/MAL/refund", body).await.expect(200),
            "count counted players matches",
        )
    };
    let expected = json!([2, 2, 3, [ids[3], ids[1]]]);
    assert_eq!(refund(true).await, expected);
    assert_eq!(which_are_void(&cluster, &ids).await, [false; 4]);
    assert_eq!(refund(false).await, expected);
    assert_eq!(refund(false).await, json!([0, 0, 0, []]));

    assert_eq!(which_are_void(&cluster, &ids).await, [false, true, false, true]);
    let api = node.api();
    let standings = join_all(["ada", "bob", "eve"].map(|name| standing(&api, name))).await;
    assert_eq!(standings, [FRESH, FRESH, [1220, 30, 1, 0]]);
    let ladder = api.get("/api/v1/ladder").await.expect(200);
    assert_eq!(pick(&ladder, "total players.0.name"), json!([1, "eve"]));
    let page = look_up(node, "players/mal").await;
    assert_eq!(pick(&page, "player.rating player.wins player.losses"), json!([1180, 0, 1]));
    assert_eq!(pick_each(&page["sanctions"], "action detail.count"), json!([["refund", 2], ["ban", null]]));
}
