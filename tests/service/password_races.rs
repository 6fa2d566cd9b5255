//! An operator's reset lands while the player's own request, whose password was right, is under way.

use barricade_testkit::steps::{PASSWORD, sign_up};
use barricade_testkit::{Cluster, Setup, Signal, json};

use crate::accounts::me;

async fn a_reset_stands_against(path: &str) {
    let setup = Setup::default().set("cluster.lease_ms", 30_000);
    let mut cluster = Cluster::with(1, setup).await;
    cluster.add(cluster.setup.clone().env("FAILPOINTS", "accounts.confirmed=return(stop)")).await;
    let ada = sign_up(cluster.node(0), "ada").await;

    let thief = cluster.node(1).api().bearer(&ada.token);
    let request = thief.post(path, json!({"password": PASSWORD, "new_password": "the thief's password"}));
    let reset = async {
        cluster.node(1).logged("accounts.confirmed").await;
        let order = json!({"password": "the operator's password"});
        cluster.node(0).admin().post("/admin/players/ada/password", order).await.expect(204);
        cluster.node_mut(1).signal(Signal::Cont);
    };
    tokio::join!(request, reset).0.expect_failure(401, "bad_credentials");

    let node = cluster.node(0);
    assert_eq!(me(node, &ada).await, 401);
    node.api().sign_in("ada", "the thief's password").await.expect(401);
    node.api().sign_in("ada", "the operator's password").await.expect(200);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_password_change_does_not_undo_a_reset_or_revive_its_token() {
    a_reset_stands_against("/api/v1/me/password").await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_deletion_does_not_outrun_a_reset() {
    a_reset_stands_against("/api/v1/me/delete").await;
}
