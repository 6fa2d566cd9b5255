//! Guests, recovery codes and held names come through a backup. `tests/api/providers.test.js` does the same for links.

use barricade_testkit::staff::{because, look_up, order};
use barricade_testkit::steps::{
    PASSWORD, claim, export, friendly, guest, history, recover, rename, report, sign_in, sign_up_with_code,
};
use barricade_testkit::{Cluster, Deployment, Setup, Topology, json, pick_each, until};

use crate::place::{Place, import_as};

#[tokio::test]
#[ignore = "needs redis-server"]
async fn guests_codes_held_names_and_reports_made_arrive() {
    // Redis Cluster also shows that each write keeps to one hash slot.
    let (from, deployment) = (Place::folder(), Deployment::start(Topology::Sharded).await);
    let mut old = from.serve().await;
    let node = old.node(0);
    let (ada, code) = sign_up_with_code(node, "ada").await;
    let (visitor, gone, idle) = (guest(node).await, guest(node).await, guest(node).await);
    let mut game = friendly(&old, &ada, &visitor).await;
    game.resign(0).await;
    node.api().bearer(&gone.token).post("/api/v1/sign-out", json!({})).await.expect(204);
    rename(node, &ada, "zoe").await.expect(200);
    let closed = report(node, &ada, &gone.name).await;
    order(node, &format!("reports/{closed}/close"), because("No case.")).await.expect(204);
    old.kill(0);

    let backup = from.export().await;
    for secret in [&code, &code.replace('-', ""), &visitor.token] {
        assert!(!backup.contains(secret));
    }
    let to = deployment.serving(Setup::default());
    import_as(&to, &backup).await.succeeded();
    let mut new = Cluster::join(1, to.clone()).await;
    let (node, api) = (new.node(0), new.node(0).api());

    api.clone().bearer(&gone.token).get("/api/v1/me").await.expect(401);
    let mut socket = node.connect(&visitor).await;
    socket.say("queue");
    socket.refused("account_required").await;
    claim(node, &visitor, "ada").await.expect_failure(409, "name_taken");
    claim(node, &visitor, "bob").await.expect(200);
    assert_eq!(history(&api, "bob").await, [game.id]);

    let zoe = sign_in(node, "zoe").await;
    rename(node, &zoe, "eve").await.expect_failure(409, "too_early");
    assert_eq!(pick_each(&export(node, &zoe).await.expect(200)["reports"], "player.id"), json!([gone.id]));
    recover(&api, "zoe", &code, PASSWORD).await.expect(200);

    new.stop().await;
    let later = Cluster::join(1, to.set("accounts.guest_idle_secs", 1)).await;
    let path = format!("players/id:{}", idle.id);
    until("the idle guest to go", async || look_up(later.node(0), &path).await["state"] == "deleted").await;
    sign_in(later.node(0), "bob").await;
}
