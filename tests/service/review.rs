//! What a moderator looks at: the queue of reports, a player's page with its flags, and the search.

use barricade_testkit::staff::{audit, because, look_up, order, pages, void};
use barricade_testkit::steps::{beat, report, session, standing};
use barricade_testkit::{Cluster, Game, Monitor, Player, Setup, Socket, Value, json, pick, pick_each, until};
use futures_util::future::join_all;

use crate::stores::Store;

on_both_stores![
    reports_stand_together_by_player_until_they_are_closed,
    a_players_page_follows_them_and_the_search_finds_them_and_their_match,
    lopsided_and_short_results_are_flagged_and_nothing_follows,
    opponents_from_one_network_are_flagged_and_nothing_follows,
];

fn behind_a_proxy() -> Setup {
    Setup::default().set("server.trusted_proxies", "127.0.0.1").set("matchmaking.wave_ms", 20)
}

async fn connect_from(cluster: &Cluster, node: usize, player: &Player, address: &str) -> Socket {
    cluster.node(node).api().header("x-forwarded-for", address).bearer(&player.token).socket().await
}

/// A match in which the second resigns, each from their address.
async fn meet_from(cluster: &Cluster, one: (&Player, &str), other: (&Player, &str)) -> String {
    let sockets =
        [connect_from(cluster, 0, one.0, one.1).await, connect_from(cluster, 1, other.0, other.1).await];
    sockets.iter().for_each(|socket| socket.say("queue"));
    let [first, second] = sockets;
    let mut game = Game::seated(first, second).await;
    game.resign(game.seat_of(&other.0.name)).await;
    game.id
}

async fn flags(cluster: &Cluster, name: &str) -> Value {
    let page = look_up(cluster.node(1), &format!("players/{name}")).await;
    pick_each(&page["flags"], "kind opponent wins losses short")
}

async fn assert_unpunished(cluster: &Cluster, player: &Player) {
    let page = look_up(cluster.node(0), &format!("players/{}", player.name)).await;
    assert_eq!(pick(&page, "ban strikes sanctions"), json!([null, null, []]));
    assert_eq!(session(cluster.node(0), player).await["messages"], json!([]));
    assert!(cluster.node(0).api().profile(&player.name).await["rank"]["rating"].is_u64());
    cluster.connect(0, player).await.queue().await;
}

async fn reports_stand_together_by_player_until_they_are_closed(store: Store) {
    let cluster = store.start().await;
    let people = join_all(["ada", "bob", "eve", "mal"].map(|name| cluster.player(name))).await;
    let (node, mut ids) = (cluster.node(1), Vec::new());
    for (reporter, name) in [(0, "mal"), (0, "eve"), (1, "mal"), (3, "bob"), (2, "mal"), (1, "eve")] {
        ids.push(report(cluster.node(0), &people[reporter], name).await);
    }
    let queue = async || {
        let all = pages(node, "reports?", "reports").await;
        assert_eq!(look_up(node, "reports").await, json!({"reports": all, "next": null}));
        pick_each(&all, "player reporter open")
    };
    assert_eq!(
        queue().await,
        json!([
            ["mal", "ada", 3],
            ["mal", "bob", 3],
            ["mal", "eve", 3],
            ["eve", "ada", 2],
            ["eve", "bob", 2],
            ["bob", "mal", 1]
        ])
    );
    node.admin().get("/admin/reports?cursor=x").await.expect_failure(400, "bad_request");

    let close = format!("reports/{}/close", ids[0]);
    order(node, &close, because("nothing in it")).await.expect(204);
    for gone in [&*close, "reports/nonsense/close"] {
        order(node, gone, because("again")).await.expect_failure(404, "not_found");
    }
    report(cluster.node(0), &people[0], "mal").await;
    assert_eq!(
        queue().await,
        json!([
            ["eve", "ada", 2],
            ["eve", "bob", 2],
            ["mal", "bob", 3],
            ["mal", "eve", 3],
            ["mal", "ada", 3],
            ["bob", "mal", 1]
        ])
    );

    for _ in 0..2 {
        order(node, "players/mal/reports/close", because("dealt with")).await.expect(204);
    }
    assert_eq!(queue().await, json!([["eve", "ada", 2], ["eve", "bob", 2], ["bob", "mal", 1]]));
    let page = look_up(cluster.node(0), "players/mal").await;
    assert_eq!(
        pick(&page, "reports closed_reports.3.id closed_reports.3.closed.by"),
        json!([[], ids[0], "ops.token"])
    );
    assert_eq!(
        pick_each(&page["closed_reports"], "reporter closed.reason"),
        json!([
            ["ada", "dealt with"],
            ["eve", "dealt with"],
            ["bob", "dealt with"],
            ["ada", "nothing in it"]
        ])
    );
    assert_eq!(
        pick_each(&audit(node).await, "action detail.count"),
        json!([["close_reports", 3], ["close_report", null]])
    );
    assert_eq!(look_up(node, "overview").await["play"]["open_reports"], 3);
}

async fn a_players_page_follows_them_and_the_search_finds_them_and_their_match(store: Store) {
    let cluster = store.start().await;
    let (zoe, bob, node) = (cluster.player("Zoë").await, cluster.player("bob").await, cluster.node(1));
    let doing = async || pick(&look_up(node, "players/ZOË").await, "match searching online");
    let page = look_up(node, &format!("players/id:{}", zoe.id)).await;
    assert_eq!(pick(&page, "player.name last_seen for_load_tests role"), json!(["Zoë", null, true, null]));
    assert_eq!(doing().await, json!([null, false, false]));

    let mut socket = cluster.connect(0, &zoe).await;
    socket.queue().await;
    assert_eq!(doing().await, json!([null, true, true]));
    let arrived = look_up(node, "players/zoë").await["last_seen"].as_u64().unwrap();
    let play = look_up(node, "overview").await["play"].take();
    let waiting: Vec<_> = play["queue"].as_array().unwrap().iter().filter(|it| it["tickets"] != 0).collect();
    assert_eq!(json!([play["accounts"], waiting]), json!([2, [{"bracket": 1200, "tickets": 1}]]));

    let other = cluster.connect(1, &bob).await;
    other.say("queue");
    let mut game = Game::seated(socket, other).await;
    assert_eq!(doing().await, json!([game.id, false, true]));
    assert_eq!(
        pick(&look_up(node, "overview").await, "play.live_matches play.matches.0.match"),
        json!([1, game.id])
    );
    let (found_zoe, found_match) = (
        json!({"players": [{"id": zoe.id, "name": "Zoë"}], "matches": []}),
        json!({"players": [], "matches": [game.id]}),
    );
    for (query, found) in [
        ("%20ZOË%20", &found_zoe),
        ("Z\u{43e}ë", &found_zoe),
        (&format!("id:{}", zoe.id), &found_zoe),
        ("https://barricade.example/player/Zo%25C3%25AB", &found_zoe),
        (&game.id.to_uppercase(), &found_match),
        (&format!("https://barricade.example/match/{}/%3Fat=3", game.id), &found_match),
        ("zo", &json!({"players": [], "matches": []})),
        ("", &json!({"players": [], "matches": []})),
    ] {
        assert_eq!(look_up(node, &format!("search?q={query}")).await, *found, "{query}");
    }
    node.admin()
        .get(&format!("/admin/search?q={}", "a".repeat(201)))
        .await
        .expect_failure(400, "bad_request");

    game.resign(0).await;
    drop(game.seats);
    until("her to be offline", async || doing().await == json!([null, false, false])).await;
    assert!(look_up(node, "players/zoë").await["last_seen"].as_u64().unwrap() > arrived);
    let later = [beat(&cluster, &zoe, &bob).await, beat(&cluster, &zoe, &bob).await];
    let history = pages(node, "players/zoë/matches?", "matches").await;
    assert_eq!(pick_each(&history, "match"), json!([later[1], later[0], game.id]));
    for unknown in ["nobody", "id:0000000000000", "id:x"] {
        node.admin().get(&format!("/admin/players/{unknown}")).await.expect_failure(404, "not_found");
    }
}

async fn lopsided_and_short_results_are_flagged_and_nothing_follows(store: Store) {
    let cluster = store.with(behind_a_proxy().set("matchmaking.window", 500)).await;
    let (ada, bob) = (cluster.player("ada").await, cluster.player("bob").await);
    let mut last = String::new();
    for wins in 1..=5 {
        last = meet_from(&cluster, (&ada, "192.0.2.1"), (&bob, "192.0.2.2")).await;
        let raised = [("lopsided", 5), ("short", 3)].into_iter().filter(|(_, from)| wins >= *from);
        let expected: Value = raised.map(|(kind, _)| json!([kind, "bob", wins, 0, wins])).collect();
        assert_eq!(flags(&cluster, "ada").await, expected);
    }
    assert_eq!(
        flags(&cluster, "bob").await,
        json!([["lopsided", "ada", 0, 5, 5], ["short", "ada", 0, 5, 5]])
    );
    assert_eq!(standing(&cluster.node(0).api(), "ada").await[1..], [150, 5, 0]);
    assert_unpunished(&cluster, &ada).await;
    void(cluster.node(0), &last).await;
    assert_eq!(flags(&cluster, "ada").await, json!([["short", "bob", 4, 0, 4]]));
}

async fn opponents_from_one_network_are_flagged_and_nothing_follows(store: Store) {
    let cluster = store.with(behind_a_proxy()).await;
    let people = join_all(["ada", "bob", "eve", "mal"].map(|name| cluster.player(name))).await;
    let [ada, bob, eve, mal] = &people[..] else { unreachable!() };
    meet_from(&cluster, (ada, "2001:db8:0:1::1"), (bob, "2001:db8:0:1::2")).await;
    meet_from(&cluster, (ada, "2001:db8:0:1::1"), (eve, "2001:db8:0:2::1")).await;
    // He shares it too, but never played her.
    connect_from(&cluster, 1, mal, "2001:db8:0:1::3").await.flush().await;

    assert_eq!(flags(&cluster, "ada").await, json!([["same_network", "bob", 1, 0, 1]]));
    assert_eq!([flags(&cluster, "eve").await, flags(&cluster, "mal").await], [json!([]), json!([])]);
    assert!(!look_up(cluster.node(0), "players/ada").await.to_string().contains("2001:"));
    assert_unpunished(&cluster, ada).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_network_is_kept_only_as_a_keyed_hash_for_90_days_and_goes_with_the_account() {
    const ADDRESS: [u8; 4] = [203, 0, 113, 77];
    let mut cluster = Cluster::with(1, behind_a_proxy().set("accounts.network_key", "the first key")).await;
    cluster.add(cluster.setup.clone().set("accounts.network_key", "another key")).await;
    let (ada, bob) = (cluster.player("ada").await, cluster.player("bob").await);
    let (mut monitor, address) = (Monitor::start(cluster.redis()).await, "203.0.113.77");
    meet_from(&cluster, (&ada, address), (&bob, address)).await;
    assert_eq!(flags(&cluster, "ada").await, json!([]), "two keys gave one hash");
    let sent = format!("{:?}", monitor.take().await);
    assert!(sent.contains(":net") && !sent.contains(address) && !sent.contains("first key"));

    let pattern = format!("barricade:p:{{{}}}:net*", ada.id);
    let keys: Vec<String> = cluster.redis().command(&["KEYS", &pattern]).await;
    assert_eq!(keys.len(), 1);
    let kept_secs: i64 = cluster.redis().command(&["TTL", &keys[0]]).await;
    assert!((90 * 86_400 - 120..=90 * 86_400).contains(&kept_secs), "{kept_secs}");
    let stored: Vec<u8> = cluster.redis().command(&["GET", &keys[0]]).await;
    assert!(stored.windows(4).all(|bytes| bytes != ADDRESS));
    assert!(cluster.nodes.iter().all(|node| !node.log().contains(address)));

    order(cluster.node(1), "players/ada/delete", because("she asked")).await.expect(204);
    assert_eq!(cluster.redis().command::<Vec<String>>(&["KEYS", &pattern]).await, [""; 0]);
}
