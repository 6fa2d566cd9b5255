//! The lines and the metrics that an operator searches at night.

use barricade_testkit::staff::{appoint, audit, because, node_id, order, try_staff_sign_in};
use barricade_testkit::steps::{PASSWORD, report, sign_in, sign_up};
use barricade_testkit::{Api, Cluster, Metrics, Node, OPS_TOKEN, Setup, Value, json, pick, pick_each, until};
use futures_util::future::join_all;

use crate::abandonment::game_with_players;
use crate::stores::Store;

on_both_stores![
    each_incident_gets_one_line_with_its_ids_and_cause,
    sign_ups_and_sign_ins_are_counted_and_one_node_reports_the_services_counts,
];

const HOSTILE: &str = "rude\"}\n{\"event\":\"forged\"}\r\n\u{1b}[31m\u{2028} end";

fn in_json() -> Setup {
    Setup::default().set("log.format", "json")
}

/// The lines of this event so far, from every node.
fn lines(cluster: &Cluster, event: &str) -> Vec<Value> {
    let logs: String = cluster.nodes.iter().map(|node| node.log()).collect();
    let parse =
        |line: &str| serde_json::from_str::<Value>(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
    logs.lines()
        .filter(|line| line.contains("event"))
        .map(parse)
        .filter(|line| line["event"] == event)
        .collect()
}

async fn each_incident_gets_one_line_with_its_ids_and_cause(store: Store) {
    let mut cluster =
        store.with(in_json().set("match.abandon_secs", 1).set("limits.failed_sign_ins", 1)).await;
    let ((mia, token), node) = (appoint(cluster.node(0), "mia", "moderator").await, cluster.node(1));
    let (game, [stayer, leaver]) = game_with_players(&cluster).await;
    let (id, [mut staying, leaving]) = (game.id, game.seats);
    let left_from = node_id(cluster.node(usize::from(leaver.name == "bob"))).await;
    drop(leaving);
    staying.expect("ended").await;

    let moderator = node.ops().bearer(&token);
    let ban = json!({"reason": HOSTILE, "days": 1});
    moderator.post(&format!("/admin/players/{}/ban", leaver.name), ban).await.expect(204);
    order(node, &format!("players/{}/delete", stayer.name), because("by letter")).await.expect(204);
    moderator.post("/admin/players", json!({"name": "puppet"})).await.expect(403);
    node.ops().bearer("a guess").get("/admin/players/mia").await.expect(401);
    moderator.get("/admin/players/nobody").await.expect(404);
    node.ops().get("/admin/me").await.expect(401);
    for status in [401, 429, 429] {
        node.api().sign_in("mia", "a wrong password").await.expect(status);
    }
    let ban = audit(node).await[1].take();
    // Only then is every line known to have been read.
    cluster.stop().await;

    for (event, fields, expected) in [
        ("departure", "match player seat node cause", json!([[id, leaver.id, 1, left_from, "closed"]])),
        (
            "forfeit",
            "match player opponent seat reason counted cause",
            json!([[id, leaver.id, stayer.id, 1, "abandonment", true, "closed"]]),
        ),
        (
            "ban",
            "player by cause until entry",
            json!([[leaver.id, "mia", HOSTILE, ban["detail"]["until"], ban["id"]]]),
        ),
        ("deletion", "player by cause", json!([[stayer.id, "ops.token", "by letter"]])),
        (
            "admin_change",
            "action player",
            json!([["role", mia.id], ["ban", leaver.id], ["delete", stayer.id]]),
        ),
        (
            "admin_refused",
            "level method route cause from by player",
            json!([
                ["WARN", "POST", "/admin/players", "forbidden", "127.0.0.1", "mia", mia.id],
                ["WARN", "GET", "/admin/players/{name}", "sign_in_required", "127.0.0.1", null, null],
            ]),
        ),
        ("lock_out", "level cause from player", json!([["WARN", "wrong_passwords", "127.0.0.1", mia.id]])),
        ("forged", "event", json!([])),
        ("request", "event", json!([])),
    ] {
        assert_eq!(pick_each(&lines(&cluster, event).into(), fields), expected, "{event}");
    }
}

#[tokio::test]
async fn a_reason_cannot_forge_a_line_or_colour_a_text_log() {
    let node = Node::start(Setup::default()).await;
    node.player("mal").await;
    order(&node, "players/mal/ban", because(HOSTILE)).await.expect(204);
    order(&node, "players/mal/delete", because(HOSTILE)).await.expect(204);
    node.logged("deleted an account").await;
    let log = node.log();
    let quoting: Vec<_> = log.lines().filter(|line| line.contains("forged")).collect();
    assert_eq!(quoting.len(), 5, "{log}");
    assert!(quoting.iter().all(|line| line.contains("rude") && line.contains(" end")), "{log}");
    assert!(!log.contains(['\r', '\u{1b}', '\u{2028}']), "{log:?}");
}

#[tokio::test]
async fn a_storm_is_cut_short_with_a_true_count_and_hides_no_other_event() {
    const CALLS: usize = 600;
    let mut cluster = Cluster::embedded(in_json()).await;
    let (node, stranger) = (cluster.node(0), cluster.node(0).ops());
    node.player("mal").await;
    // However the path is spelled.
    for _ in 0..CALLS / 20 {
        join_all([(); 20].map(async |()| stranger.get("/%61dmin/audit").await.expect(401))).await;
    }
    order(node, "players/mal/ban", json!({})).await.expect(204);
    cluster.stop().await;

    let (written, summaries) = (lines(&cluster, "admin_refused").len(), lines(&cluster, "suppressed"));
    assert!(summaries.iter().all(|summary| summary["of"] == "admin_refused"));
    let left_out: u64 = summaries.iter().map(|summary| summary["count"].as_u64().unwrap()).sum();
    assert!(written >= 100 && left_out > 0, "{written} written, {left_out} left out");
    assert_eq!((written + left_out as usize, lines(&cluster, "ban").len()), (CALLS, 1));
}

#[tokio::test]
async fn the_request_log_has_ids_and_patterns_but_no_name_or_secret() {
    let mut cluster = Cluster::embedded(in_json().set("log.requests", true)).await;
    let (node, tagged) = (cluster.node(0), |api: Api, id: &str| api.header("x-request-id", id));
    let player = sign_up(node, "Marmalade").await;
    let api = node.api().bearer(&player.token);
    let own = tagged(api.clone(), "proxy-1.a_b").get("/api/v1/players/Marmalade?q=Marmalade").await;
    assert_eq!(own.header("x-request-id"), "proxy-1.a_b");
    let mut made = Vec::new();
    for api in [api.clone(), tagged(api.clone(), "two words"), tagged(api, &"a".repeat(65))] {
        made.push(api.get("/api/v1/Marmalade").await.header("x-request-id").to_owned());
    }
    assert!(made.iter().all(|id| id.len() == 16) && made[0] != made[1], "{made:?}");
    tagged(node.admin(), "the-ban").post("/admin/players/Marmalade/ban", json!({})).await.expect(204);
    cluster.stop().await;

    let requests = lines(&cluster, "request");
    let told = |id: &str| {
        let of_it = requests.iter().filter(|line| line["request_id"] == id && line["ms"].is_number());
        pick_each(&of_it.cloned().collect(), "method route status code")
    };
    assert_eq!(told("proxy-1.a_b"), json!([["GET", "/api/v1/players/{name}", 200, null]]));
    assert_eq!(told(&made[1]), json!([["GET", "unknown", 404, "not_found"]]));
    assert_eq!(told("the-ban"), json!([["POST", "/admin/players/{name}/ban", 204, null]]));
    assert_eq!(pick(&lines(&cluster, "ban")[0], "span.request_id"), "the-ban");
    let log = cluster.node(0).log();
    for secret in ["Marmalade", PASSWORD, &player.token, OPS_TOKEN] {
        assert!(!log.contains(secret), "{secret} is in the log");
    }
}

#[tokio::test]
async fn requests_are_counted_by_route_and_status_and_no_client_can_add_a_label() {
    let node = Node::start(Setup::default()).await;
    node.player("ada").await;
    node.api().profile("ada").await;
    let wander = async |word: &str| {
        for api in [node.api(), node.ops()] {
            for start in ["", "/api/v1", "/api/v1/players", "/static", "/match", "/admin", "/console"] {
                api.get(&format!("{start}/{word}")).await;
            }
            api.call(&word.to_uppercase(), "/api/v1/ladder", json!(null)).await;
        }
        // A scrape is counted only in the next one.
        node.metrics().await;
        node.metrics().await
    };
    let (first, second) = (wander("apple").await, wander("quince").await);
    let series = |metrics: &Metrics| -> Vec<String> {
        metrics
            .samples
            .iter()
            .map(|(it, _)| it.clone())
            .filter(|it| it.starts_with("barricade_http_"))
            .collect()
    };
    assert_eq!(series(&first), series(&second));
    for (labels, count) in [
        (r#"route="/api/v1/players/{name}",method="GET",status="200""#, 1.0),
        (r#"route="/api/v1/players/{name}",method="GET",status="404""#, 2.0),
        (r#"route="/admin/players",method="POST",status="201""#, 1.0),
        (r#"method="other""#, 4.0),
    ] {
        assert_eq!(second.sum(&format!("barricade_http_requests_total{{{labels}}}")), count, "{labels}");
    }
    assert_eq!(second.sum(r#"barricade_http_seconds_count{route="/admin/players"}"#), 1.0);
}

async fn sign_ups_and_sign_ins_are_counted_and_one_node_reports_the_services_counts(store: Store) {
    let cluster = store.setting("limits.failed_sign_ins", 1).await;
    let (node, api) = (cluster.node(1), cluster.node(0).api());
    let (ada, _) = appoint(node, "ada", "moderator").await;
    let (bob, _absent) = (sign_up(cluster.node(0), "bob").await, cluster.player("eve").await);
    let _sockets =
        [cluster.connect(0, &ada).await, cluster.connect(1, &ada).await, cluster.connect(1, &bob).await];
    let _spectator = api.socket().await;
    report(node, &ada, "bob").await;
    api.sign_up("ADA", PASSWORD).await.expect(409);
    sign_in(node, "bob").await;
    order(node, "players/bob/ban", json!({})).await.expect(204);
    api.sign_in("bob", PASSWORD).await.expect(403);
    api.sign_in("ada", "a wrong password").await.expect(401);
    try_staff_sign_in(&node.ops(), "ada", PASSWORD).await.expect(429);

    assert_eq!(cluster.metric("barricade_sign_ups_total").await, 2.0);
    for (outcome, count) in [("ok", 2.0), ("banned", 1.0), ("bad_credentials", 1.0), ("rate_limited", 1.0)] {
        assert_eq!(
            cluster.metric(&format!(r#"barricade_sign_ins_total{{outcome="{outcome}"}}"#)).await,
            count
        );
    }
    let counts = async |node: &Node| {
        let metrics = node.metrics().await;
        [
            r#"players_active{window="day"}"#,
            r#"players_active{window="month"}"#,
            "reports_open",
            "undos_pending",
        ]
        .map(|series| metrics.sum(&format!("barricade_{series}")))
    };
    until("the oldest node to count", async || counts(cluster.node(0)).await == [2.0, 2.0, 1.0, 0.0]).await;
    if store == Store::Redis {
        assert_eq!(counts(node).await, [0.0; 4]);
    }
}
