//! Guests, recovery codes and held names, in a cluster that is shared with the release and after a rollback.

use barricade_testkit::staff::{look_up, order};
use barricade_testkit::steps::{
    PASSWORD, beat, claim, friendly, guest, history, recover, rename, sign_in, sign_up, sign_up_with_code,
};
use barricade_testkit::{Cluster, Game, Player, Signal, json, pick_each, until};

use crate::builds::Build;

/// Node 0 is today's, and node 1 the release's, which joins once these guests are made.
async fn with_guests<const N: usize>() -> (Cluster, [Player; N]) {
    let mut cluster = Cluster::with(1, Build::Today.setup()).await;
    let mut guests = Vec::new();
    for _ in 0..N {
        guests.push(guest(cluster.node(0)).await);
    }
    cluster.add(Build::Release.running(cluster.setup.clone())).await;
    look_up(cluster.node(0), "nodes").await;
    (cluster, guests.try_into().unwrap())
}

#[tokio::test]
async fn new_guests_wait_for_the_release_to_go_and_old_ones_play_on_and_sign_up() {
    let (mut cluster, [visitor, reset]) = with_guests().await;
    let (today, release) = (cluster.node(0), cluster.node(1));
    today.api().post("/api/v1/guest", json!({})).await.expect_failure(503, "unavailable");
    assert_eq!(today.api().get("/api/v1/site").await.expect(200)["guests"], false);

    // The release forms and settles this match, and so writes the guest's record.
    let bob = sign_up(release, "bob").await;
    let mut game = friendly(&cluster, &bob, &visitor).await;
    game.resign(0).await;
    drop(game.seats);
    let mut socket = today.connect(&visitor).await;
    socket.say("queue");
    socket.refused("account_required").await;

    // The release gives a guest a ticket, which today's node ends when it is to seat them.
    let (mut member, mut stray) = (today.connect(&bob).await, release.connect(&visitor).await);
    member.queue().await;
    tokio::time::sleep(barricade_testkit::HEAD_START).await;
    stray.queue().await;
    stray.expect("unqueued").await;
    member.say("unqueue");
    member.expect("unqueued").await;
    drop((member, stray, socket));

    claim(today, &visitor, "ada").await.expect(200);
    let ada = sign_in(release, "ada").await;
    assert_eq!(history(&release.api(), "ada").await, [game.id]);
    beat(&cluster, &ada, &bob).await;
    assert_eq!(release.api().get("/api/v1/ladder").await.expect(200)["total"], 2);
    order(release, &format!("players/{}/password", reset.name), json!({"password": PASSWORD}))
        .await
        .expect(204);
    assert_eq!(look_up(today, &format!("players/{}", reset.name)).await["state"], "member");

    cluster.node_mut(1).signal(Signal::Term);
    let api = cluster.node(0).api();
    until("guests to be let in", async || api.post("/api/v1/guest", json!({})).await.status == 201).await;
}

#[tokio::test]
async fn after_a_rollback_a_guest_whom_the_release_lets_queue_stays_off_the_ladders() {
    let (mut cluster, [visitor]) = with_guests().await;
    cluster.node_mut(0).signal(Signal::Term);
    cluster.node_mut(0).exited().await;
    let (release, bob) = (cluster.node(1), cluster.player("bob").await);
    Game::queue(release.connect(&visitor).await, release.connect(&bob).await).await.resign(0).await;
    let ladder = release.api().get("/api/v1/ladder").await.expect(200);
    assert_eq!(pick_each(&ladder["players"], "name"), json!(["bob"]));
}

#[tokio::test]
async fn codes_and_held_names_outlast_the_releases_writes_and_its_accounts_get_them() {
    let (cluster, []) = with_guests().await;
    let (today, release) = (cluster.node(0), cluster.node(1));
    let (ada, code) = sign_up_with_code(today, "ada").await;
    rename(today, &ada, "zoe").await.expect(200);
    release.api().sign_up("ada", PASSWORD).await.expect_failure(409, "name_taken");
    let change = json!({"password": PASSWORD, "new_password": "another password"});
    release.api().bearer(&ada.token).post("/api/v1/me/password", change).await.expect(204);
    rename(today, &ada, "eve").await.expect_failure(409, "too_early");

    let mut socket = release.connect(&ada).await;
    let back = recover(&today.api(), "zoe", &code, PASSWORD).await.expect(200);
    assert_eq!(socket.closed().await, Some(4001));
    let own = release.api().bearer(&sign_in(release, "zoe").await.token);
    own.post("/api/v1/me/delete", json!({"password": PASSWORD})).await.expect(204);
    assert_eq!(look_up(today, &format!("players/id:{}", ada.id)).await["state"], "deleted");

    // The heir of the name has no code yet, least of all the old owner's.
    let own = today.api().bearer(&sign_up(release, "zoe").await.token);
    recover(&today.api(), "zoe", back["recovery_code"].as_str().unwrap(), PASSWORD).await.expect(401);
    let made = own.post("/api/v1/me/recovery-code", json!({"password": PASSWORD})).await.expect(200);
    recover(&today.api(), "zoe", made["recovery_code"].as_str().unwrap(), PASSWORD).await.expect(200);
}
