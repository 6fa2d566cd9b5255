//! Whole matches, and the refusals that keep one history.

use barricade_testkit::{FIRST_SEAT_WINS, Game, Value, json, shuffle};

use crate::stores::Store;

on_both_stores![
    a_whole_match_is_played_to_the_goal,
    one_act_from_two_tabs_at_once_is_applied_once,
    a_stale_tab_and_a_replay_are_refused_and_shown_the_position,
    refusals_come_in_their_documented_order,
    an_illegal_action_is_refused_with_its_rule,
    an_address_is_taken_in_any_case,
    a_new_tab_shows_the_live_match,
    a_match_of_2000_actions_works,
];

/// Asserts that a socket was shown every version up to `last`, with no gap that a `state` did not cover.
pub fn assert_followed(messages: &[Value], last: u64) {
    let mut shown = None;
    for message in messages {
        let version = message["version"].as_u64();
        if message["type"] == "acted" {
            assert_eq!(version, shown.map(|shown| shown + 1), "{message}");
            shown = version;
        } else if message["type"] == "state" {
            assert!(version >= shown, "{message}");
            shown = version;
        }
    }
    assert_eq!(shown, Some(last));
}

async fn a_whole_match_is_played_to_the_goal(store: Store) {
    let cluster = store.start().await;
    let mut game = cluster.game("ada", "bob").await;
    let opening = json!({
        "ranked": true, "actions": [], "version": 0, "turn": 0, "pawns": ["e1", "e9"],
        "barricades_left": [10, 10], "forfeit_in_ms": [null, null], "result": null
    });
    for (field, value) in opening.as_object().unwrap() {
        assert_eq!(game.start.get(field), Some(value), "{field}");
    }
    assert_eq!(cluster.node(1).api().game(&game.id).await["legal"].as_array().unwrap().len(), 131);

    let actions = format!("a1h a3h {FIRST_SEAT_WINS}");
    game.play(&actions).await;

    let result = json!({"winner": 0, "reason": "goal", "rating_change": [20, -20], "trophy_change": [30, 0], "uncounted": null});
    assert_eq!(game.ended().await, result);
    for socket in &game.seats {
        assert_followed(&socket.seen, 17);
        let first = socket.seen.iter().find(|message| message["type"] == "acted").unwrap();
        let expected = json!({
            "type": "acted", "match": game.id, "version": 1, "seat": 0, "action": "a1h", "barricades_left": [9, 10]
        });
        assert_eq!(*first, expected);
    }
    for node in &cluster.nodes {
        let stored = node.api().game(&game.id).await;
        assert_eq!(stored["actions"], json!(actions.split(' ').collect::<Vec<_>>()));
        assert_eq!((&stored["result"], &stored["pawns"]), (&result, &json!(["e9", "d3"])));
        assert_eq!((&stored["turn"], &stored["legal"]), (&json!(null), &json!([])));
    }
}

async fn one_act_from_two_tabs_at_once_is_applied_once(store: Store) {
    let cluster = store.start().await;
    let players = [cluster.player("ada").await, cluster.player("bob").await];
    let mut game =
        Game::queue(cluster.connect(0, &players[0]).await, cluster.connect(1, &players[1]).await).await;
    let mut other_tabs = [cluster.connect(1, &players[0]).await, cluster.connect(0, &players[1]).await];
    other_tabs.rotate_left(game.seat_of("ada"));
    for tab in &mut other_tabs {
        tab.expect("state").await;
    }

    for version in 0..20 {
        let [one, other] = [&mut game.seats[version % 2], &mut other_tabs[version % 2]];
        one.act(&game.id, version, shuffle(version));
        other.act(&game.id, version, shuffle(version));
        let refusal = tokio::select! {
            refusal = one.refused("stale_version") => refusal,
            refusal = other.refused("stale_version") => refusal,
        };
        assert_eq!(refusal["version"], version + 1);
    }

    game.resign(0).await;
    assert_eq!(
        cluster.node(1).api().game(&game.id).await["actions"],
        json!((0..20).map(shuffle).collect::<Vec<_>>())
    );
    game.seats.iter().for_each(|socket| assert_followed(&socket.seen, 20));
    assert_eq!(cluster.metric("barricade_actions_total").await, 20.0);
}

async fn a_stale_tab_and_a_replay_are_refused_and_shown_the_position(store: Store) {
    let cluster = store.start().await;
    let mut game = cluster.game("ada", "bob").await;
    // The position is now the opening one again, so only the version tells a replay from a move.
    game.shuffle_to(4).await;
    for seat in [0, 1] {
        for version in [seat, 3, 5, 4_000_000] {
            game.seats[seat].act(&game.id, version, shuffle(seat));
            let refusal = game.seats[seat].refused("stale_version").await;
            assert_eq!((&refusal["match"], &refusal["version"]), (&json!(game.id), &json!(4)));
            let state = game.seats[seat].next().await;
            assert_eq!(
                (&state["type"], &state["actions"]),
                (&json!("state"), &json!(["d1", "d9", "e1", "e9"]))
            );
        }
    }
    game.play("e2").await;
}

async fn refusals_come_in_their_documented_order(store: Store) {
    let cluster = store.start().await;
    let mut game = cluster.game("ada", "bob").await;
    let mut anonymous = cluster.node(1).api().socket().await;
    let mut stranger = cluster.connect(1, &cluster.player("eve").await).await;
    let (id, unknown) = (game.id.clone(), another_id(&game.id));

    // Each act is also wrong in every way that is checked later.
    anonymous.act(&unknown, 9, "z0");
    anonymous.refused("bad_message").await;
    for id in [&unknown, "no-such-match"] {
        anonymous.act(id, 9, "a5");
        anonymous.refused("sign_in_required").await;
        stranger.act(id, 9, "a5");
        stranger.refused("not_found").await;
    }
    stranger.act(&id, 9, "a5");
    stranger.refused("not_seated").await;
    for (seat, version, code) in [(1, 9, "stale_version"), (1, 0, "not_your_turn"), (0, 0, "illegal_action")]
    {
        game.seats[seat].act(&id, version, "a5");
        assert_eq!(game.seats[seat].refused(code).await["version"], 0);
    }

    let result = game.resign(1).await;
    stranger.act(&id, 9, "a5");
    stranger.refused("not_seated").await;
    for socket in &mut game.seats {
        socket.act(&id, 9, "a5");
        socket.refused("match_over").await;
        assert_eq!(socket.next().await["result"], result);
    }
}

/// A well-formed id that names nothing.
pub fn another_id(id: &str) -> String {
    let middle = id.len() / 2;
    let other = if &id[middle..=middle] == "a" { "b" } else { "a" };
    format!("{}{other}{}", &id[..middle], &id[middle + 1..])
}

async fn an_illegal_action_is_refused_with_its_rule(store: Store) {
    let cluster = store.start().await;
    let mut game = cluster.game("ada", "bob").await;
    game.play("e1h d1v").await;
    for (action, rule) in [("e2", "barricade"), ("f1h", "overlap"), ("e1v", "cross"), ("f1v", "route")] {
        game.seats[0].act(&game.id, 2, action);
        let refusal = game.seats[0].refused("illegal_action").await;
        assert!(refusal["message"].as_str().unwrap().contains(rule), "{action}: {refusal}");
    }
    assert_eq!(cluster.node(1).api().game(&game.id).await["barricades_left"], json!([9, 9]));
    game.play("f1").await;
}

async fn an_address_is_taken_in_any_case(store: Store) {
    let cluster = store.start().await;
    let mut game = cluster.game("ada", "bob").await;
    game.play("E3H E8").await;
    assert_eq!(cluster.node(1).api().game(&game.id).await["actions"], json!(["e3h", "e8"]));
}

async fn a_new_tab_shows_the_live_match(store: Store) {
    let cluster = store.start().await;
    let (ada, bob) = (cluster.player("ada").await, cluster.player("bob").await);
    let mut game = Game::queue(cluster.connect(0, &ada).await, cluster.connect(1, &bob).await).await;
    game.play("e2 c3v").await;
    for node in [0, 1] {
        let me = cluster.node(node).api().bearer(&ada.token).get("/api/v1/me").await.expect(200);
        let mut tab = cluster.connect(node, &ada).await;
        assert_eq!([&me["match"], &tab.hello["match"]], [game.id.as_str(); 2]);
        let state = tab.next().await;
        assert_eq!((&state["seat"], &state["actions"]), (&json!(game.seat_of("ada")), &json!(["e2", "c3v"])));
        tab.say("queue");
        tab.refused("already_playing").await;
        tab.about("sync", &game.id);
        assert_eq!(tab.expect("state").await["barricades_left"], json!([10, 9]));
    }
}

async fn a_match_of_2000_actions_works(store: Store) {
    let cluster = store.start().await;
    let mut game = cluster.game("ada", "bob").await;
    game.shuffle_to(2000).await;
    game.play(FIRST_SEAT_WINS).await;
    assert_eq!(game.ended().await["reason"], "goal");
    game.seats.iter().for_each(|socket| assert_followed(&socket.seen, 2015));
    let expected: Vec<_> = (0..2000).map(shuffle).chain(FIRST_SEAT_WINS.split(' ')).collect();
    assert_eq!(cluster.node(1).api().game(&game.id).await["actions"], json!(expected));
}
