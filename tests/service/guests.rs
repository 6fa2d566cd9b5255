//! Guests: what they may do, how they become accounts, and how they go.

use barricade_testkit::staff::{look_up, order};
use barricade_testkit::steps::{
    PASSWORD, beat, claim, friendly, guest, history, recover, rename, sign_in, sign_up,
};
use barricade_testkit::{Cluster, Game, Node, Player, Setup, Signal, Value, json, pick, pick_each, until};

use crate::accounts::me;
use crate::address_limits::{behind_proxy, from};
use crate::socket_limits::hits;
use crate::stores::Store;

on_both_stores![
    guests_invite_play_and_rematch_but_do_not_queue,
    a_claim_in_a_live_match_keeps_the_token_the_match_and_the_history,
    of_racing_claims_one_wins_and_the_others_lose_nothing,
    an_idle_guest_is_removed_and_their_matches_stay_without_a_name,
];

async fn state(node: &Node, player: &Player) -> Value {
    look_up(node, &format!("players/id:{}", player.id)).await["state"].take()
}

async fn guests_invite_play_and_rematch_but_do_not_queue(store: Store) {
    let cluster = store.start().await;
    let (host, friend) = (guest(cluster.node(0)).await, guest(cluster.node(1)).await);
    assert!(host.name.starts_with("Guest-") && host.name != friend.name);
    let mut game = friendly(&cluster, &host, &friend).await;
    assert_eq!(json!([game.start["ranked"], game.seats[0].hello["player"]["guest"]]), json!([false, true]));
    assert_eq!(pick_each(&game.start["players"], "guest"), json!([true, true]));
    game.resign(0).await;
    game.seats[0].about("rematch", &game.id);
    game.seats[1].expect("rematch_offered").await;
    game.seats[1].about("rematch", &game.id);
    let [first, second] = game.seats;
    let mut again = Game::seated(first, second).await;
    again.resign(0).await;

    again.seats[0].say("queue");
    again.seats[0].refused("account_required").await;
    let api = cluster.node(1).api().bearer(&host.token);
    assert_eq!(history(&api, &host.name).await.len(), 2);
    assert_eq!(pick(&api.profile(&host.name).await, "guest rank.rating"), json!([true, null]));
    for path in ["name", "password", "recovery-code", "bot"] {
        let body = json!({"name": "ada", "new_password": PASSWORD});
        api.post(&format!("/api/v1/me/{path}"), body).await.expect_failure(403, "account_required");
    }
    cluster.node(0).api().sign_in(&host.name, "").await.expect_failure(401, "bad_credentials");

    api.post("/api/v1/me/delete", json!({})).await.expect(204);
    let loader = cluster.player("loader").await;
    let states = [&host, &friend, &loader].map(|player| state(cluster.node(0), player));
    assert_eq!(futures_util::future::join_all(states).await, ["deleted", "guest", "load_test"]);
    claim(cluster.node(0), &loader, "ada").await.expect_failure(409, "not_a_guest");
}

async fn a_claim_in_a_live_match_keeps_the_token_the_match_and_the_history(store: Store) {
    let cluster = store.start().await;
    let (bob, visitor) = (sign_up(cluster.node(0), "bob").await, guest(cluster.node(1)).await);
    let mut earlier = friendly(&cluster, &bob, &visitor).await;
    earlier.resign(0).await;
    drop(earlier.seats);
    let mut game = friendly(&cluster, &bob, &visitor).await;
    let (seat, api) = (game.seat_of(&visitor.name), cluster.node(0).api());
    // This also has the node cache the match under the guest's name.
    assert_eq!(api.game(&earlier.id).await["result"]["reason"], "resignation");

    claim(cluster.node(1), &visitor, "BOB").await.expect_failure(409, "name_taken");
    claim(cluster.node(1), &visitor, "admin").await.expect_failure(400, "invalid_name");
    let (claimed, ()) = tokio::join!(claim(cluster.node(1), &visitor, "ada"), game.shuffle_to(40));
    let claimed = claimed.expect(200);
    assert_eq!(pick(&claimed, "player.id player.name player.guest"), json!([visitor.id, "ada", false]));
    game.resign(1 - seat).await;
    let shows_name = |message: &Value| pick(&message["players"][seat], "name guest") == json!(["ada", false]);
    assert!(game.seats.iter().all(|socket| socket.seen.iter().any(shows_name)));
    assert!(game.seats[seat].seen.iter().any(|message| message["type"] == "account_changed"));
    assert_eq!(api.game(&game.id).await["version"], 40);
    assert_eq!(history(&api, "ada").await, [game.id, earlier.id.clone()]);
    assert!(
        pick_each(&api.game(&earlier.id).await["players"], "name")
            .as_array()
            .unwrap()
            .contains(&json!("ada"))
    );
    drop(game.seats);

    let ada = Player { name: "ada".into(), ..visitor };
    beat(&cluster, &ada, &bob).await;
    assert_eq!(
        pick_each(&api.get("/api/v1/ladder").await.expect(200)["players"], "name"),
        json!(["ada", "bob"])
    );
    assert_eq!(sign_in(cluster.node(0), "ada").await.id, ada.id);
    rename(cluster.node(0), &ada, "Ada").await.expect(200);
    recover(&api, "ada", claimed["recovery_code"].as_str().unwrap(), PASSWORD).await.expect(200);
}

async fn of_racing_claims_one_wins_and_the_others_lose_nothing(store: Store) {
    let cluster = store.start().await;
    let [one, other] = [0, 1].map(|index| cluster.node(index));
    for round in 0..3 {
        let (guests, name) = ([guest(one).await, guest(other).await], format!("ada{round}"));
        let replies: [_; 2] =
            tokio::join!(claim(one, &guests[0], &name), claim(other, &guests[1], &name)).into();
        let loser = usize::from(replies[0].status == 200);
        replies[1 - loser].expect(200);
        replies[loser].expect_failure(409, "name_taken");
        assert_eq!(sign_in(one, &name).await.id, guests[1 - loser].id);

        // The loser is still a guest, and now presses in two tabs.
        let names = [format!("bob{round}"), format!("eve{round}")];
        let twice =
            tokio::join!(claim(one, &guests[loser], &names[0]), claim(other, &guests[loser], &names[1]));
        let replies: [_; 2] = twice.into();
        let lost = usize::from(replies[0].status == 200);
        replies[lost].expect_failure(409, "not_a_guest");
        let code = replies[1 - lost].expect(200)["recovery_code"].take();
        recover(&one.api(), &names[1 - lost], code.as_str().unwrap(), PASSWORD).await.expect(200);
        sign_up(other, &names[lost]).await;
    }
}

async fn an_idle_guest_is_removed_and_their_matches_stay_without_a_name(store: Store) {
    let cluster = store.setting("accounts.guest_idle_secs", 3).await;
    let (node, mut sockets, mut kept) = (cluster.node(1), Vec::new(), Vec::new());
    // Each is older than the idle one, and is online while it is being set up.
    for _ in 0..3 {
        kept.push(guest(node).await);
        sockets.push(node.connect(kept.last().unwrap()).await);
    }
    let [watching, claimed, reset] = kept.try_into().unwrap();
    claim(node, &claimed, "ada").await.expect(200);
    order(node, &format!("players/{}/password", reset.name), json!({"password": PASSWORD})).await.expect(204);
    sockets.truncate(1);
    let bob = cluster.player("bob").await;
    let polling = guest(node).await;
    let until_it_polls = node.connect(&polling).await;
    let idle = guest(node).await;
    let mut game = friendly(&cluster, &bob, &idle).await;
    let seat = game.seat_of(&idle.name);
    drop(until_it_polls);
    game.resign(seat).await;
    drop(game.seats);

    until("the idle guest to go", async || {
        assert_eq!(me(node, &polling).await, 200);
        state(node, &idle).await == "deleted"
    })
    .await;
    assert_eq!(me(node, &idle).await, 401);
    until("the cache to forget", async || node.api().game(&game.id).await["players"][seat]["name"].is_null())
        .await;
    assert_eq!(history(&node.api(), "bob").await, [game.id]);
    for (player, expected) in [(watching, "guest"), (claimed, "member"), (reset, "member")] {
        assert_eq!(state(node, &player).await, expected);
    }
    assert!(cluster.metric("barricade_account_events_total{event=\"guest_removed\"}").await >= 1.0);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn guests_are_counted_per_address_across_nodes_and_leave_room_for_accounts() {
    let cluster =
        Cluster::with(2, behind_proxy().set("limits.guests_per_ip", 2).set("limits.sign_ups_per_ip", 3))
            .await;
    let make = async |node, address| from(cluster.node(node), address).post("/api/v1/guest", json!({})).await;
    for node in 0..2 {
        make(node, "192.0.2.1").await.expect(201);
    }
    make(0, "192.0.2.1").await.expect_failure(429, "rate_limited");
    assert_eq!(hits(cluster.node(0), "guests_per_ip").await, 1.0);
    make(0, "192.0.2.2").await.expect(201);
    let api = from(cluster.node(1), "192.0.2.1");
    api.sign_up("ada", PASSWORD).await.expect(201);
    api.sign_up("bob", PASSWORD).await.expect_failure(429, "rate_limited");
}

#[tokio::test]
async fn a_browsers_second_press_keeps_its_guest_and_another_site_makes_none() {
    let node = Node::start(Setup::default()).await;
    let press = async |origin: &str, token: &str| {
        let browser =
            node.api().header("origin", origin).header("cookie", &format!("barricade_token={token}"));
        browser.post("/api/v1/guest", json!({})).await
    };
    let first = press(&node.url(), "ended").await.expect(201);
    assert_eq!(press(&node.url(), first["token"].as_str().unwrap()).await.expect(201), first);
    press(&node.url(), &sign_up(&node, "ada").await.token).await.expect_failure(409, "wrong_account");
    press("https://elsewhere.example", "").await.expect_failure(403, "foreign_origin");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_match_that_ends_during_a_claim_is_settled_and_kept() {
    let mut cluster = Cluster::with(2, Setup::default().set("cluster.lease_ms", 30_000)).await;
    let slow = cluster.add(cluster.setup.clone().fail_at("rename.held=return(stop)")).await;
    let (bob, visitor) = (cluster.player("bob").await, guest(cluster.node(1)).await);
    let mut game = friendly(&cluster, &bob, &visitor).await;
    let api = cluster.node(slow).api().bearer(&visitor.token);
    let claiming = api.post("/api/v1/me/claim", json!({"name": "ada", "password": PASSWORD}));
    let meanwhile = async {
        cluster.node(slow).logged("rename.held").await;
        game.resign(0).await;
        cluster.node(0).api().sign_up("ada", PASSWORD).await.expect_failure(409, "name_taken");
        cluster.node_mut(slow).signal(Signal::Cont);
    };
    tokio::join!(claiming, meanwhile).0.expect(200);
    assert_eq!(
        pick(&api.get("/api/v1/session").await.expect(200), "player.name match last_match"),
        json!(["ada", null, game.id])
    );
}
