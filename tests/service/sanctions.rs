//! Renames, bans and deletions: what the player is told, and that the name leaves every public page.

use barricade_testkit::staff::{audit, because, look_up, order, pages};
use barricade_testkit::steps::{PASSWORD, beat, invite, report, session, sign_in, sign_up};
use barricade_testkit::{Cluster, Game, Player, Reply, Socket, Value, json, pick, pick_each, until};

use crate::stores::Store;

on_both_stores![
    the_sockets_of_a_live_match_are_sent_a_changed_name_unasked,
    a_replaced_name_leaves_every_public_page_and_stays_reserved,
    a_banned_name_leaves_every_public_page_until_the_ban_is_lifted,
    a_deleted_name_leaves_every_public_page_and_is_free_again,
    a_banned_player_is_told_why_and_for_how_long_by_the_latest_ban,
    a_timed_ban_lifts_by_itself_unless_it_was_replaced,
    a_ban_keeps_its_end_through_a_new_password_and_goes_with_the_account,
];

const NAME: &str = "Rudeword";
const DAY_MS: u64 = 86_400_000;

/// A player called [`NAME`] who is on the ladder, in a history, on a block list and in a watched match.
struct Scene {
    cluster: Cluster,
    rude: Player,
    blocker: Player,
    live: Game,
    spectator: Socket,
    paths: Vec<String>,
}

impl Scene {
    async fn set(store: Store) -> Self {
        let cluster = store.start().await;
        let (rude, bob, blocker) =
            (sign_up(cluster.node(0), NAME).await, cluster.player("bob").await, cluster.player("eve").await);
        let finished = beat(&cluster, &rude, &bob).await;
        let blocks = cluster.node(0).api().bearer(&blocker.token);
        blocks.put(&format!("/api/v1/me/blocks/{NAME}")).await.expect(204);
        let live = cluster.meet(&bob, &rude).await;
        let mut spectator = cluster.node(1).api().socket().await;
        spectator.about("watch", &live.id);
        spectator.expect("state").await;
        let mut paths = ["ladder?by=rating", "ladder?by=trophies", "players/bob/matches", "me/blocks"]
            .map(String::from)
            .to_vec();
        paths.extend([&finished, &live.id].map(|id| format!("matches/{id}")));
        let scene = Self { cluster, rude, blocker, live, spectator, paths };
        // This also fills every node's caches.
        scene.assert_shown(NAME, true).await;
        scene
    }

    async fn assert_shown(&self, name: &str, is_shown: bool) {
        for api in self.cluster.nodes.iter().map(|node| node.api().bearer(&self.blocker.token)) {
            for path in &self.paths {
                let page = api.get(&format!("/api/v1/{path}")).await.expect(200).to_string();
                assert_eq!(page.contains(name), is_shown, "{name} in {path}: {page}");
            }
            for path in [format!("/api/v1/players/{name}"), format!("/api/v1/players/{name}/matches")] {
                api.get(&path).await.expect(if is_shown { 200 } else { 404 });
            }
        }
    }

    /// The lobby may be two seconds old.
    async fn lobby_shows(&self, name: &str, is_shown: bool) {
        for api in self.cluster.nodes.iter().map(|node| node.api()) {
            until("the lobby", async || api.get("/api/v1/lobby").await.text.contains(name) == is_shown).await;
        }
    }

    /// To the opponent, and to a spectator who comes later.
    async fn assert_relabelled(&mut self, name: Value) {
        let seat = self.live.seat_of(NAME);
        let opponent = &mut self.live.seats[1 - seat];
        opponent.about("sync", &self.live.id);
        opponent.until("the new label", |m| m["type"] == "state" && m["players"][seat]["name"] == name).await;
        for node in &self.cluster.nodes {
            let mut late = node.api().socket().await;
            late.about("watch", &self.live.id);
            assert_eq!(late.expect("state").await["players"][seat]["name"], name);
        }
    }

    async fn order(&self, action: &str, body: Value) -> Reply {
        order(self.cluster.node(1), &format!("players/id:{}/{action}", self.rude.id), body).await
    }
}

/// A new player with an open invitation, and the path that shows it.
async fn host(cluster: &Cluster, name: &str) -> (Socket, String) {
    let mut socket = cluster.connect(0, &cluster.player(name).await).await;
    let path = format!("/api/v1/invites/{}", invite(&mut socket).await);
    assert_eq!(cluster.node(1).api().get(&path).await.expect(200)["from"]["name"], name);
    (socket, path)
}

async fn a_replaced_name_leaves_every_public_page_and_stays_reserved(store: Store) {
    let mut scene = Scene::set(store).await;
    let to = |name: &str| json!({"name": name, "reason": "an insult"});
    scene.order("rename", to("x")).await.expect_failure(400, "invalid_name");
    scene.order("rename", to("BOB")).await.expect_failure(409, "name_taken");
    for _ in 0..2 {
        assert_eq!(scene.order("rename", to("Polite")).await.expect(200)["player"]["name"], "Polite");
    }
    scene.assert_shown(NAME, false).await;
    scene.assert_shown("Polite", true).await;
    scene.assert_relabelled(json!("Polite")).await;
    scene.lobby_shows("Polite", true).await;
    let seat = scene.live.seat_of(NAME);
    scene.live.seats[seat].expect("account_changed").await;
    scene.live.play("e2 e8").await;

    let (node, api) = (scene.cluster.node(0), scene.cluster.node(0).api());
    let told = session(node, &scene.rude).await;
    assert_eq!(pick_each(&told["messages"], "kind name reason"), json!([["renamed", "Polite", "an insult"]]));
    api.sign_up("rudeword", PASSWORD).await.expect_failure(409, "name_taken");
    order(node, "players/bob/rename", to(NAME)).await.expect_failure(409, "name_taken");
    for (password, is_told) in [(PASSWORD, true), ("a stranger's guess", false)] {
        let refusal = api.sign_in(NAME, password).await;
        refusal.expect_failure(401, "bad_credentials");
        assert_eq!(refusal.text.contains("Polite"), is_told, "{}", refusal.text);
    }
    assert_eq!(sign_in(node, "polite").await.id, scene.rude.id);
    assert_eq!(look_up(node, "search?q=rudeword").await["players"][0]["name"], "Polite");
    let page = look_up(node, "players/polite").await;
    assert_eq!(page["former_names"], json!([NAME]));
    assert_eq!(
        pick_each(&page["sanctions"], "action detail"),
        json!([["rename", {"from": NAME, "to": "Polite"}]])
    );

    let (_host, invitation) = host(&scene.cluster, "Inviter").await;
    order(node, "players/inviter/rename", to("Host")).await.expect(200);
    assert_eq!(scene.cluster.node(1).api().get(&invitation).await.expect(200)["from"]["name"], "Host");
}

async fn a_banned_name_leaves_every_public_page_until_the_ban_is_lifted(store: Store) {
    let mut scene = Scene::set(store).await;
    scene.order("ban", because("an insult")).await.expect(204);
    scene.assert_shown(NAME, false).await;
    scene.assert_relabelled(json!(null)).await;
    scene.lobby_shows(&scene.live.id, true).await;
    scene.lobby_shows(NAME, false).await;
    let seat = scene.live.seat_of(NAME);
    assert_eq!(scene.live.seats[seat].closed().await, Some(4001));

    let node = scene.cluster.node(0);
    let api = node.api().bearer(&scene.blocker.token);
    api.post("/api/v1/reports", json!({"player": NAME, "reason": "name"})).await.expect(404);
    api.put(&format!("/api/v1/me/blocks/{NAME}")).await.expect(404);
    node.api().sign_up(NAME, PASSWORD).await.expect_failure(409, "name_taken");
    for path in ["players/bob/matches", &format!("matches/{}", scene.live.id)] {
        assert!(look_up(node, path).await.to_string().contains(NAME), "the staff do not see it in {path}");
    }
    let (_host, invitation) = host(&scene.cluster, "Inviter").await;
    order(node, "players/inviter/ban", json!({})).await.expect(204);
    let shown = scene.cluster.node(1).api().get(&invitation).await;
    assert!(shown.status != 200 && !shown.text.contains("Inviter"), "{shown:?}");

    scene.order("unban", json!({})).await.expect(204);
    scene.assert_shown(NAME, true).await;
    scene.assert_relabelled(json!(NAME)).await;
}

async fn a_deleted_name_leaves_every_public_page_and_is_free_again(store: Store) {
    let mut scene = Scene::set(store).await;
    report(scene.cluster.node(0), &scene.blocker, NAME).await;
    scene.order("rename", json!({"name": "Polite", "reason": "an insult"})).await.expect(200);
    scene.order("delete", because("they asked by letter")).await.expect(204);
    let (id, seat) = (scene.live.id.clone(), scene.live.seat_of(NAME));
    assert_eq!(pick(&scene.spectator.result(&id).await, "winner reason"), json!([1 - seat, "resignation"]));
    assert_eq!(scene.live.seats[seat].closed().await, Some(4001));
    for name in [NAME, "Polite"] {
        scene.assert_shown(name, false).await;
    }

    let node = scene.cluster.node(0);
    let page = look_up(node, &format!("players/id:{}", scene.rude.id)).await;
    assert_eq!(
        pick(&page, "player.name former_names sanctions reports.0.reporter"),
        json!([null, [], [], "eve"])
    );
    assert_eq!(
        pick_each(&audit(node).await, "action subject"),
        json!([["delete", "Polite"], ["rename", NAME]])
    );
    scene.order("ban", because("again")).await.expect_failure(404, "not_found");
    for name in [NAME, "Polite"] {
        assert_ne!(node.player(name).await.id, scene.rude.id);
    }
}

async fn a_banned_player_is_told_why_and_for_how_long_by_the_latest_ban(store: Store) {
    let cluster = store.start().await;
    let (mal, node, api) = (sign_up(cluster.node(0), "mal").await, cluster.node(1), cluster.node(0).api());
    for days in [json!(0), json!(-1), json!(3651), json!("7")] {
        order(node, "players/mal/ban", json!({"days": days})).await.expect_failure(400, "bad_request");
    }
    assert_eq!(pick(&session(node, &mal).await, "player.name ban"), json!(["mal", null]));

    order(node, "players/mal/ban", json!({"reason": "boosting", "days": 7})).await.expect(204);
    let is_a_week = |ms: &Value| ms.as_u64().is_some_and(|ms| ms.abs_diff(7 * DAY_MS) < 60_000);
    let refusal = api.sign_in("mal", PASSWORD).await;
    refusal.expect_failure(403, "banned");
    assert!(refusal.text.contains("boosting") && is_a_week(&refusal.body["retry_in_ms"]), "{}", refusal.text);
    let told = session(cluster.node(0), &mal).await;
    assert_eq!(pick(&told, "player ban.reason"), json!([null, "boosting"]));
    assert!(is_a_week(&told["ban"]["ends_in_ms"]), "{told}");
    let guess = api.sign_in("mal", "a stranger's guess").await;
    guess.expect_failure(401, "bad_credentials");
    assert!(!guess.text.contains("boosting"));

    for name in ["p01", "p02", "p03"] {
        cluster.player(name).await;
        order(node, &format!("players/{name}/ban"), json!({"days": 0.5})).await.expect(204);
    }
    order(node, "players/p02/unban", json!({})).await.expect(204);
    order(node, "players/mal/ban", because("cheating")).await.expect(204);
    let refusal = api.sign_in("mal", PASSWORD).await.expect(403);
    assert!(refusal.to_string().contains("cheating") && refusal["retry_in_ms"].is_null(), "{refusal}");
    assert_eq!(
        session(cluster.node(0), &mal).await["ban"],
        json!({"reason": "cheating", "ends_in_ms": null})
    );
    let bans = pages(cluster.node(0), "bans?", "bans").await;
    assert_eq!(pick_each(&bans, "player reason"), json!([["mal", "cheating"], ["p03", null], ["p01", null]]));
    assert_eq!(
        pick(&bans, "0.until 1.until"),
        json!([null, bans[1]["since"].as_u64().unwrap() + DAY_MS / 2])
    );
}

async fn a_timed_ban_lifts_by_itself_unless_it_was_replaced(store: Store) {
    let cluster = store.start().await;
    let (ada, mal, node) =
        (sign_up(cluster.node(0), "ada").await, cluster.player("mal").await, cluster.node(1));
    beat(&cluster, &ada, &mal).await;
    // His would run out first.
    let briefly = json!({"days": 1.0 / 86_400.0});
    for (name, body) in [("mal", briefly.clone()), ("mal", json!({})), ("ada", briefly)] {
        order(node, &format!("players/{name}/ban"), body).await.expect(204);
    }
    let ladder = async || pick_each(&node.api().get("/api/v1/ladder").await.expect(200)["players"], "name");
    until("her to be back on the ladder", async || ladder().await == json!(["ada"])).await;

    let entries = audit(node).await;
    assert_eq!(
        pick(&entries, "0.action 0.subject 0.by 0.by_id 1.action"),
        json!(["unban", "ada", "(timer)", null, "ban"])
    );
    assert!(entries[0]["at"].as_u64() >= entries[1]["detail"]["until"].as_u64(), "{entries}");
    assert_eq!(pick_each(&pages(node, "bans?", "bans").await, "player"), json!(["mal"]));
    assert_eq!(pick(&session(node, &ada).await, "player ban"), json!([null, null]));
    sign_in(node, "ada").await;
}

async fn the_sockets_of_a_live_match_are_sent_a_changed_name_unasked(store: Store) {
    let mut scene = Scene::set(store).await;
    let seat = scene.live.seat_of(NAME);
    for (action, body, name) in [
        ("rename", json!({"name": "Polite", "reason": "an insult"}), json!("Polite")),
        ("ban", json!({}), json!(null)),
        ("unban", json!({}), json!("Polite")),
    ] {
        assert!(scene.order(action, body).await.status < 300);
        for socket in [&mut scene.live.seats[1 - seat], &mut scene.spectator] {
            socket.until(action, |m| m["type"] == "state" && m["players"][seat]["name"] == name).await;
        }
    }
}

async fn a_ban_keeps_its_end_through_a_new_password_and_goes_with_the_account(store: Store) {
    let cluster = store.start().await;
    let (mal, node) = (cluster.player("mal").await, cluster.node(1));
    order(node, "players/mal/ban", json!({"days": 2, "reason": "cheating"})).await.expect(204);
    let before = look_up(node, "players/mal").await["ban"].take();
    order(node, "players/mal/password", json!({"password": PASSWORD})).await.expect(204);
    assert_eq!((&look_up(node, "players/mal").await["ban"], before["until"].is_u64()), (&before, true));
    for _ in 0..2 {
        order(node, &format!("players/id:{}/delete", mal.id), because("by letter")).await.expect(204);
    }
    assert_eq!(
        pick(&look_up(node, &format!("players/id:{}", mal.id)).await, "ban sanctions"),
        json!([null, []])
    );
    assert_eq!(look_up(node, "bans").await["bans"], json!([]));
}
