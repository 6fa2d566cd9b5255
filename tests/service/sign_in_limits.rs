//! Failed sign-ins, and password hashes in flight.

use barricade_testkit::steps::{PASSWORD, sign_up};
use barricade_testkit::{Api, Node, Setup, json, until};
use futures_util::future::join_all;

use crate::address_limits::{behind_proxy, from};
use crate::browsers::cookie;
use crate::socket_limits::hits;
use crate::stores::Store;

const WRONG: &str = "not the password";

on_both_stores![
    failed_sign_ins_are_counted_across_nodes_and_lock_out_only_the_guesser,
    guesses_sent_at_once_are_all_counted,
    right_passwords_sent_at_once_are_not_called_wrong,
    one_address_cannot_try_every_name,
    a_lockout_passes,
];

async fn assert_locked(api: &Api, name: &str) {
    let reply = api.sign_in(name, PASSWORD).await;
    reply.expect_failure(429, "rate_limited");
    assert!(reply.text.contains("wrong passwords. Try again in "), "{}", reply.text);
    let minutes = reply.body["retry_in_ms"].as_u64().unwrap().div_ceil(60_000);
    assert!(minutes == 1 || reply.text.contains(&format!(" {minutes} minutes.")), "{}", reply.text);
    assert!((1..=900).contains(&reply.header("retry-after").parse::<u32>().unwrap()));
}

async fn failed_sign_ins_are_counted_across_nodes_and_lock_out_only_the_guesser(store: Store) {
    let cluster = store.with(behind_proxy()).await;
    let school = |node| from(cluster.node(node), "192.0.2.1");
    let signed_up = school(0).sign_up("ada", PASSWORD).await;
    let device = cookie(&signed_up, "barricade_device").split(';').next().unwrap();
    let bobs = school(0).sign_up("bob", PASSWORD).await;

    for attempt in 0..10 {
        school(attempt)
            .sign_in(["ada", "ADA", " ada"][attempt % 3], WRONG)
            .await
            .expect_failure(401, "bad_credentials");
    }
    assert_locked(&school(0), "ada").await;
    assert_eq!(hits(cluster.node(0), "failed_sign_ins").await, 1.0);
    assert_locked(&school(1), "Ada").await;
    for not_hers in ["barricade_device=made-up", cookie(&bobs, "barricade_device").split(';').next().unwrap()]
    {
        assert_locked(&school(1).header("cookie", not_hers), "ada").await;
    }

    from(cluster.node(1), "192.0.2.2").sign_in("ada", PASSWORD).await.expect(200);
    school(1).header("cookie", device).sign_in("ada", PASSWORD).await.expect(200);
    school(1).sign_in("bob", PASSWORD).await.expect(200);
    assert_locked(&school(0), "ada").await;
}

async fn guesses_sent_at_once_are_all_counted(store: Store) {
    let cluster = store.with(behind_proxy().set("limits.failed_sign_ins", 3)).await;
    sign_up(cluster.node(0), "ada").await;
    // An unknown name locks the same way, or the lock would tell which names exist.
    for name in ["ada", "nobody"] {
        let replies =
            join_all((0..12).map(async |node| cluster.node(node).api().sign_in(name, WRONG).await)).await;
        let count = |status| replies.iter().filter(|reply| reply.status == status).count();
        assert_eq!((count(401), count(429)), (3, 9), "{name}");
    }
}

async fn right_passwords_sent_at_once_are_not_called_wrong(store: Store) {
    let cluster = store.with(behind_proxy().set("limits.failed_sign_ins", 1)).await;
    sign_up(cluster.node(0), "ada").await;
    let replies =
        join_all((0..16).map(async |node| cluster.node(node).api().sign_in("ada", PASSWORD).await)).await;
    let refused: Vec<_> = replies.iter().filter(|reply| reply.status != 200).collect();
    assert!((1..16).contains(&refused.len()));
    for reply in refused {
        reply.expect_failure(429, "rate_limited");
        assert_eq!(reply.header("retry-after"), "1");
    }
    cluster.node(0).api().sign_in("ada", PASSWORD).await.expect(200);
}

async fn one_address_cannot_try_every_name(store: Store) {
    let cluster = store.with(behind_proxy().set("limits.failed_sign_ins_per_ip", 3)).await;
    sign_up(cluster.node(0), "ada").await;
    for n in 0..3 {
        // Successes are not counted.
        from(cluster.node(n), "192.0.2.1").sign_in("ada", PASSWORD).await.expect(200);
        from(cluster.node(n), "192.0.2.1").sign_in(&format!("name{n}"), WRONG).await.expect(401);
    }
    assert_locked(&from(cluster.node(1), "192.0.2.1"), "ada").await;
    from(cluster.node(1), "192.0.2.2").sign_in("ada", PASSWORD).await.expect(200);
}

async fn a_lockout_passes(store: Store) {
    let setup = behind_proxy().set("limits.failed_sign_ins", 1).set("limits.failed_sign_in_secs", 3);
    let cluster = store.with(setup).await;
    sign_up(cluster.node(0), "ada").await;
    let api = cluster.node(1).api();
    until("a lockout", async || api.sign_in("ada", WRONG).await.status == 429).await;
    until("the lockout to pass", async || api.sign_in("ada", PASSWORD).await.status == 200).await;
}

#[tokio::test]
async fn a_stolen_token_cannot_be_used_to_guess_the_password() {
    let node = Node::start(behind_proxy().set("limits.failed_sign_ins", 2)).await;
    let api = node.api().bearer(&sign_up(&node, "ada").await.token);
    let guess = json!({"password": WRONG, "new_password": "another password"});
    for (route, status) in [("password", 401), ("delete", 401), ("password", 429), ("delete", 429)] {
        api.post(&format!("/api/v1/me/{route}"), guess.clone()).await.expect(status);
    }
}

#[tokio::test]
async fn as_many_hashes_as_may_run_and_wait_are_served() {
    let node = Node::start(Setup::default().set("limits.hashes", 1).set("limits.hashes_waiting", 4)).await;
    join_all((0..5).map(async |n| sign_up(&node, &format!("ada{n}")).await)).await;
    assert_eq!(hits(&node, "hashes").await, 0.0);
}

#[tokio::test]
async fn a_flood_of_sign_ins_is_shed_while_moves_go_on_in_bounded_memory() {
    let cluster = Store::Embedded
        .with(Setup::default().set("limits.hashes", 1).set("limits.hashes_waiting", 120))
        .await;
    let node = cluster.node(0);
    let mut game = cluster.game("ada", "bob").await;
    let unanswered = std::cell::Cell::new(280);
    let flood = join_all((0..280).map(async |n| {
        let reply = node.api().sign_in(&format!("name{n}"), WRONG).await;
        unanswered.set(unanswered.get() - 1);
        reply
    }));
    let play = async {
        until("the hashes to back up", async || hits(node, "hashes").await > 0.0).await;
        game.play("e2 e8").await;
        assert!(unanswered.get() > 0, "the moves waited for every hash");
    };
    let (replies, ()) = tokio::join!(flood, play);

    let shed: Vec<_> = replies.iter().filter(|reply| reply.status != 401).collect();
    assert!(shed.len() <= 280 - 121);
    for reply in &shed {
        reply.expect_failure(429, "rate_limited");
        assert_ne!(reply.header("retry-after"), "");
    }
    assert_eq!(hits(node, "hashes").await, shed.len() as f64);
    // All 121 hashes at once would take over 2 GiB.
    #[cfg(target_os = "linux")]
    assert!(node.memory_kib("VmHWM") < 250 * 1024, "it peaked at {} KiB", node.memory_kib("VmHWM"));
    sign_up(node, "eve").await;
}
