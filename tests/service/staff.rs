//! Who may call the admin routes, and what the audit log keeps of it.

use barricade_testkit::staff::{
    appoint, audit, because, look_up, order, pages, set_role, staff_token, try_staff_sign_in,
};
use barricade_testkit::steps::{PASSWORD, beat, report, session, sign_up};
use barricade_testkit::{Api, Cluster, Game, Node, OPS_TOKEN, Reply, SKEW_MS, Setup, Value, json, pick_each};

use crate::stores::Store;

on_both_stores![
    no_admin_route_opens_without_a_staff_token_and_that_opens_nothing_public,
    a_moderator_is_refused_what_only_an_admin_may_do,
    a_staff_token_ends_at_once_on_every_node_and_nothing_revives_it,
    guesses_at_the_staffs_sign_in_share_the_public_limit,
    every_change_is_audited_with_who_when_what_and_why,
];

/// The method and path of every route in the manual that needs a token.
fn documented_routes(name: &str, id: &str) -> Vec<(&'static str, String)> {
    let quoted = include_str!("../../docs/admin.md").split('`').filter_map(|text| text.split_once(" /"));
    let routes: Vec<_> = quoted
        .filter(|(method, path)| {
            ["GET", "POST", "PUT", "DELETE"].contains(method) && !path.starts_with("sign-")
        })
        .map(|(method, path)| {
            (method, format!("/admin/{}", path.replace("{name}", name).replace("{id}", id)))
        })
        .collect();
    assert!(routes.len() >= 29, "{routes:?}");
    routes
}

async fn status(api: &Api, path: &str) -> u16 {
    api.get(path).await.status
}

async fn no_admin_route_opens_without_a_staff_token_and_that_opens_nothing_public(store: Store) {
    let cluster = store.start().await;
    let ((root, token), node) = (appoint(cluster.node(0), "grace", "admin").await, cluster.node(1));
    let game = cluster.game("ada", "bob").await;
    let strangers = [
        node.ops(),
        node.ops().bearer(&root.token),
        node.ops().header("cookie", &format!("barricade_staff={}", root.token)),
        node.ops().bearer(&OPS_TOKEN[1..]),
    ];
    for (method, path) in documented_routes("ada", &game.id) {
        let body = if method == "GET" { json!(null) } else { because("no right to") };
        for stranger in &strangers {
            let refusal = stranger.call(method, &path, body.clone()).await;
            assert_eq!(
                json!([refusal.status, refusal.body["code"]]),
                json!([401, "sign_in_required"]),
                "{path}"
            );
        }
        for token in [&*token, OPS_TOKEN] {
            assert_eq!(
                node.api().bearer(token).call(method, &path, body.clone()).await.status,
                404,
                "{path}"
            );
        }
    }
    assert_eq!(pick_each(&audit(node).await, "action"), json!(["role"]));

    let on_the_public_side = node.api().bearer(&token);
    on_the_public_side.get("/api/v1/me").await.expect_failure(401, "sign_in_required");
    assert!(on_the_public_side.try_socket().await.is_err_and(|refusal| refusal.status == 401));
    try_staff_sign_in(&node.api(), "grace", PASSWORD).await.expect(404);
    let me = node.ops().bearer(&token).get("/admin/me").await.expect(200);
    assert_eq!(me, json!({"id": root.id, "name": "grace", "role": "admin"}));
    assert_eq!(look_up(node, "me").await, json!({"id": null, "name": "ops.token", "role": "admin"}));
}

#[tokio::test]
async fn the_public_listener_serves_nothing_of_the_console() {
    let node = Node::start(Setup::default()).await;
    let page = node.api().get("/").await.text;
    let build = page.split_once("/static/").unwrap().1.split('/').next().unwrap();
    assert_eq!(status(&node.api(), &format!("/static/{build}/routes.js")).await, 200);
    let among_the_pages_files = format!("/static/{build}/console/index.html");
    for path in ["/console", "/console/reports", "/console/files/routes.js", &among_the_pages_files] {
        assert_eq!(status(&node.api(), path).await, 404, "{path}");
    }
    assert_eq!(status(&node.ops(), "/console/files/routes.js").await, 200);
}

async fn a_moderator_is_refused_what_only_an_admin_may_do(store: Store) {
    let cluster = store.start().await;
    let ((mia, token), node) = (appoint(cluster.node(0), "mia", "moderator").await, cluster.node(1));
    let (bob, moderator) = (cluster.player("bob").await, node.ops().bearer(&token));
    for name in ["colleague", "stranger"] {
        cluster.player(name).await;
    }
    set_role(node, "colleague", Some("moderator")).await;
    let (lost, on_her) = (beat(&cluster, &bob, &mia).await, report(node, &bob, "mia").await);
    let live = cluster.meet(&mia, &bob).await;
    let pause = json!({"text": "Back soon", "pause_matches": true});
    moderator.call("PUT", "/admin/notice", pause.clone()).await.expect_failure(403, "forbidden");
    node.admin().call("PUT", "/admin/notice", pause).await.expect(204);
    let (before, why) = (audit(node).await, because("because"));

    for (method, path, body) in [
        ("PUT", "players/bob/role", json!({"role": "moderator"})),
        ("PUT", "players/bob/role", json!("a body that cannot be read")),
        ("PUT", "players/mia/role", json!({"role": "admin"})),
        ("PUT", "players/colleague/role", json!({"role": null})),
        ("POST", "players/bob/password", json!({"password": PASSWORD})),
        ("POST", "players", json!({"name": "puppet"})),
        ("POST", "matches/void", json!({"from": 0, "to": 1, "reason": "x", "dry_run": true})),
        ("POST", "store/accept-loss", why.clone()),
        ("PUT", "notice", json!({"text": "Play on"})),
        ("DELETE", "notice", json!(null)),
        ("POST", "players/colleague/ban", why.clone()),
        ("POST", "players/colleague/unban", why.clone()),
        ("POST", "players/colleague/rename", json!({"name": "other", "reason": "x"})),
        ("POST", "players/colleague/delete", why.clone()),
        ("POST", "players/colleague/refund", why.clone()),
        ("POST", &format!("matches/{}/end", live.id), json!({"loser": 0})),
        ("POST", &format!("matches/{lost}/void"), why.clone()),
        ("POST", "players/bob/refund", why.clone()),
        ("POST", "players/bob/ban", why.clone()),
        ("POST", "players/bob/delete", why.clone()),
        ("POST", "players/stranger/refund", why.clone()),
        ("POST", &format!("reports/{on_her}/close"), why.clone()),
        ("POST", "players/mia/reports/close", why.clone()),
    ] {
        let refusal = moderator.call(method, &format!("/admin/{path}"), body).await;
        assert_eq!(json!([refusal.status, refusal.body["code"]]), json!([403, "forbidden"]), "{path}");
    }
    assert_eq!(audit(node).await, before);

    for (_, path) in documented_routes("bob", &lost).iter().filter(|(method, _)| *method == "GET") {
        assert_eq!(status(&moderator, path).await, 200, "{path}");
    }
    node.admin().delete("/admin/notice").await.expect(204);
    moderator.call("PUT", "/admin/notice", json!({"text": "Welcome"})).await.expect(204);
    moderator.post("/admin/players/stranger/ban", why.clone()).await.expect(204);
    moderator.post("/admin/players/stranger/refund", why.clone()).await.expect(200);
    set_role(cluster.node(0), "mia", Some("admin")).await;
    moderator.post("/admin/players/colleague/ban", why).await.expect(204);
    assert_eq!(
        pick_each(&look_up(node, "staff").await["staff"], "name role banned"),
        json!([["colleague", "moderator", true], ["mia", "admin", false]])
    );
}

async fn a_staff_token_ends_at_once_on_every_node_and_nothing_revives_it(store: Store) {
    let cluster = store.start().await;
    let (node, other) = (cluster.node(0), cluster.node(1));
    let (mia, mut token) = appoint(node, "mia", "moderator").await;
    let opens = async |token: &str| status(&other.ops().bearer(token), "/admin/reports").await;
    let sign_in = async || try_staff_sign_in(&other.ops(), "mia", PASSWORD).await;
    for ending in ["role", "sign-out", "own password", "ban", "reset", "deletion"] {
        assert_eq!(opens(&token).await, 200, "before {ending}");
        match ending {
            "role" => {
                set_role(node, "mia", None).await;
                assert_eq!(opens(&token).await, 401);
                sign_in().await.expect_failure(403, "forbidden");
                assert_eq!(look_up(other, "staff").await["staff"], json!([]));
                set_role(node, "mia", Some("moderator")).await;
            }
            "sign-out" => {
                node.ops().bearer(&token).post("/admin/sign-out", json!({})).await.expect(204);
                assert_eq!(session(node, &mia).await["player"]["name"], "mia");
            }
            "own password" => {
                let body = json!({"password": PASSWORD, "new_password": PASSWORD});
                node.api().bearer(&mia.token).post("/api/v1/me/password", body).await.expect(204);
            }
            "ban" => {
                order(node, "players/mia/ban", json!({})).await.expect(204);
                assert_eq!(opens(&token).await, 401);
                sign_in().await.expect_failure(403, "banned");
                order(node, "players/mia/unban", json!({})).await.expect(204);
            }
            "reset" => {
                _ = order(node, "players/mia/password", json!({"password": PASSWORD})).await.expect(204)
            }
            _ => {
                order(node, "players/mia/delete", because("she left")).await.expect(204);
                sign_up(node, "mia").await;
            }
        }
        assert_eq!(opens(&token).await, 401, "after {ending}");
        if ending != "deletion" {
            token = staff_token(node, "mia").await;
        }
    }
    sign_in().await.expect_failure(403, "forbidden");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_staff_token_is_stored_as_a_hash_for_twelve_hours() {
    let mut cluster = Cluster::start(1).await;
    let (_, token) = appoint(cluster.node(0), "mia", "moderator").await;
    let keys: Vec<String> = cluster.redis().command(&["KEYS", "barricade:token:staff:*"]).await;
    assert!(keys.len() == 1 && !keys[0].contains(&token), "{keys:?}");
    let kept_secs: u64 = cluster.redis().command(&["TTL", &keys[0]]).await;
    assert!((12 * 3600 - 120..=12 * 3600).contains(&kept_secs), "{kept_secs}");
}

#[tokio::test]
async fn the_staff_work_on_once_ops_token_is_unset() {
    let mut node = Node::start(Setup::default()).await;
    let (_, token) = appoint(&node, "grace", "admin").await;
    node.setup = node.setup.clone().unset("ops.token");
    node.restart().await;
    for script in [node.ops(), node.admin(), node.ops().bearer("")] {
        script.get("/admin/nodes").await.expect_failure(404, "not_found");
    }
    node.ops().get("/admin/me").await.expect_failure(401, "sign_in_required");
    for (name, token) in [("one", token), ("two", staff_token(&node, "grace").await)] {
        node.ops().bearer(&token).post("/admin/players", json!({"name": name})).await.expect(201);
    }
}

async fn guesses_at_the_staffs_sign_in_share_the_public_limit(store: Store) {
    let cluster = store.setting("limits.failed_sign_ins", 2).await;
    let (_, token) = appoint(cluster.node(0), "mia", "moderator").await;
    cluster.node(0).api().sign_in("mia", "a first guess").await.expect(401);
    try_staff_sign_in(&cluster.node(0).ops(), "mia", "a second").await.expect_failure(401, "bad_credentials");
    let locked = try_staff_sign_in(&cluster.node(1).ops(), "MIA", PASSWORD).await;
    locked.expect_failure(429, "rate_limited");
    assert!(locked.body["retry_in_ms"].as_u64() > Some(800_000), "{}", locked.text);
    assert_eq!(status(&cluster.node(1).ops().bearer(&token), "/admin/me").await, 200);
}

#[tokio::test]
async fn the_cookie_works_only_from_the_consoles_own_origin() {
    let node = Node::start(Setup::default()).await;
    appoint(&node, "mia", "moderator").await;
    node.player("bob").await;
    let from = |origin: &str| node.ops().header("origin", origin);
    let console = from(&format!("http://{}", node.ops_address));
    let signed_in = try_staff_sign_in(&console, "mia", PASSWORD).await;
    let set = signed_in.header("set-cookie");
    for attribute in ["barricade_staff=", "HttpOnly", "SameSite=Strict", "Path=/admin", "Max-Age=43200"] {
        assert!(set.contains(attribute), "{set}");
    }
    let cookie = set.split(';').next().unwrap();

    // The game's own page is on the same host, so a browser would send the cookie from it.
    for origin in ["https://elsewhere.example", "null", &node.url()] {
        try_staff_sign_in(&from(origin), "mia", PASSWORD).await.expect_failure(403, "foreign_origin");
        let page = from(origin).header("cookie", cookie);
        page.get("/admin/audit").await.expect_failure(403, "foreign_origin");
        for path in ["/admin/players/bob/ban", "/admin/sign-out"] {
            page.post(path, json!({})).await.expect_failure(403, "foreign_origin");
        }
    }
    assert_eq!(look_up(&node, "bans").await["bans"], json!([]));
    let console = console.header("cookie", cookie);
    console.post("/admin/players/bob/ban", json!({})).await.expect(204);
    assert!(console.post("/admin/sign-out", json!({})).await.header("set-cookie").contains("Max-Age=0"));
    assert_eq!(status(&console, "/admin/me").await, 401);
}

struct Change {
    method: &'static str,
    path: String,
    body: Value,
    action: &'static str,
    subject: String,
}

impl Change {
    /// The routes of the first release take fields that they do not know.
    fn is_released(&self) -> bool {
        ["create_player", "reset_password", "ban", "unban", "end_match"].contains(&self.action)
    }

    async fn send(&self, api: &Api, more: Value) -> Reply {
        let mut body = self.body.clone();
        body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        api.call(self.method, &format!("/admin/{}", self.path), body).await
    }
}

/// A call of each route that changes something, in an order in which all succeed.
async fn every_change(cluster: &Cluster) -> (Vec<Change>, Game) {
    let (ada, bob, node) = (cluster.player("ada").await, cluster.player("bob").await, cluster.node(0));
    beat(cluster, &ada, &bob).await;
    beat(cluster, &bob, &ada).await;
    let (first, _) = (report(node, &ada, "bob").await, report(node, &bob, "ada").await);
    let live = cluster.meet(&ada, &bob).await;
    let (id, to) = (&*live.id, look_up(node, "overview").await["now"].take());
    let changes = [
        ("POST", "players", json!({"name": "eve"}), "create_player", "eve"),
        ("POST", "players/eve/password", json!({"password": PASSWORD}), "reset_password", "eve"),
        ("PUT", "players/eve/role", json!({"role": "moderator"}), "role", "eve"),
        ("POST", "players/eve/ban", json!({"days": 2}), "ban", "eve"),
        ("POST", "players/eve/unban", json!({}), "unban", "eve"),
        ("POST", "players/eve/rename", json!({"name": "eva"}), "rename", "eve"),
        ("POST", "players/eva/delete", json!({}), "delete", "eva"),
        ("POST", &format!("reports/{first}/close"), json!({}), "close_report", "bob"),
        ("POST", "players/ada/reports/close", json!({}), "close_reports", "ada"),
        ("POST", &format!("matches/{id}/end"), json!({"loser": 0}), "end_match", id),
        ("POST", &format!("matches/{id}/void"), json!({}), "void", id),
        ("POST", "players/ada/refund", json!({}), "refund", "ada"),
        (
            "POST",
            "matches/void",
            json!({"from": 0, "to": to, "dry_run": false}),
            "void_span",
            &format!("0 to {to}"),
        ),
        ("PUT", "notice", json!({"text": "Hello"}), "notice", "notice"),
        ("DELETE", "notice", json!({}), "lift_notice", "notice"),
    ]
    .map(|(method, path, body, action, subject)| Change {
        method,
        path: path.into(),
        body,
        action,
        subject: subject.into(),
    });
    (changes.into(), live)
}

async fn every_change_is_audited_with_who_when_what_and_why(store: Store) {
    let cluster = store.start().await;
    let ((grace, token), node) = (appoint(cluster.node(0), "grace", "admin").await, cluster.node(1));
    let ((changes, _live), api) = (every_change(&cluster).await, node.ops().bearer(&token));
    let now = async || look_up(node, "overview").await["now"].as_u64().unwrap();
    let (began, mut expected) = (now().await, Vec::new());
    for change in &changes {
        let mut refused = vec![because(&"é".repeat(501)), json!({"reason": 7})];
        if !change.is_released() {
            refused.push(json!({"reason": "fine", "colour": "red"}));
        }
        if !change.is_released() && !["role", "notice", "lift_notice"].contains(&change.action) {
            refused.extend([json!({}), because(" \n")]);
        }
        for more in refused {
            assert_eq!(change.send(&api, more.clone()).await.status, 400, "{} with {more}", change.path);
        }

        let reason = format!("{:é<500}", change.action);
        let mut more = because(&format!(" {reason}\n"));
        let ignored = change.is_released().then_some(["colour"]);
        if ignored.is_some() {
            more["colour"] = json!("red");
        }
        let reply = change.send(&api, more).await;
        assert!(reply.status < 300, "{}: {}", change.path, reply.text);
        expected.insert(0, json!(["grace", grace.id, change.action, change.subject, reason, ignored]));
    }

    let (ended, all) = (now().await, pages(cluster.node(0), "audit?", "entries").await);
    let (hers, earlier) = all.as_array().unwrap().split_at(changes.len());
    assert_eq!(pick_each(&json!(hers), "by by_id action subject reason detail.ignored"), json!(expected));
    let times: Vec<_> = hers.iter().rev().map(|entry| entry["at"].as_u64().unwrap()).collect();
    assert!(times.is_sorted() && times[0] + SKEW_MS >= began && times[times.len() - 1] <= ended + SKEW_MS);
    assert_eq!(
        pick_each(&json!(earlier), "by by_id action subject"),
        json!([
            ["ops.token", null, "create_player", "bob"],
            ["ops.token", null, "create_player", "ada"],
            ["ops.token", null, "role", "grace"]
        ])
    );
    assert_eq!(audit(node).await.as_array().unwrap().len(), changes.len());
    assert!(!all.to_string().contains(PASSWORD));
    for method in ["POST", "PUT", "DELETE"] {
        api.call(method, "/admin/audit", json!({})).await.expect(404);
    }
}
