//! Which names sign-up refuses, and what an operator can do about that.

use barricade_testkit::steps::{PASSWORD, sign_in, sign_up};
use barricade_testkit::{Cluster, Node, Setup, json};

async fn assert_refused(node: &Node, names: &str, cause: &str) {
    for name in names.split(' ') {
        let reply = node.api().sign_up(name, PASSWORD).await;
        reply.expect_failure(400, "invalid_name");
        assert!(reply.text.contains(cause), "{name}: {}", reply.text);
    }
}

async fn assert_accepted(node: &Node, names: &str) {
    for name in names.split(' ') {
        sign_up(node, name).await;
    }
}

#[tokio::test]
async fn reserved_and_offensive_names_are_refused_and_ordinary_ones_pass() {
    let node = Node::start(Setup::default()).await;
    assert_refused(&node, "admin Moderator Barricade_Staff аdmin", "reserved").await;
    assert_refused(&node, "fuck_you Sh1tHead", "offend").await;
    assert_accepted(&node, "Scunthorpe Yamashita Badminton Cockburn Наталья 李雷").await;
    assert_eq!(node.metric(r#"barricade_fair_play_total{event="name_refused"}"#).await, 6.0);
}

#[tokio::test]
async fn an_operator_extends_and_overrules_the_filter() {
    let setup =
        Setup::default().set("fair_play.refused_names", "Acme, rival").set("fair_play.allowed_names", "root");
    let node = Node::start(setup).await;
    assert_refused(&node, "ACME_fan xRivalx", "does not allow").await;
    assert_refused(&node, "admin", "reserved").await;
    assert_accepted(&node, "Root").await;

    node.player("Barricade_Staff").await;
    node.admin()
        .post("/admin/players/Barricade_Staff/password", json!({"password": PASSWORD}))
        .await
        .expect(204);
    sign_in(&node, "barricade_staff").await;
}

#[tokio::test]
async fn an_account_that_the_filter_would_refuse_keeps_working() {
    let mut cluster = Cluster::embedded(Setup::default().set("fair_play.name_filter", false)).await;
    sign_up(cluster.node(0), "admin").await;
    cluster.node_mut(0).setup = Setup::default();
    cluster.node_mut(0).restart().await;

    let admin = sign_in(cluster.node(0), "Admin").await;
    cluster.meet(&admin, &cluster.player("bob").await).await.resign(0).await;
    assert_eq!(cluster.node(0).api().profile("admin").await["name"], "admin");
    assert_refused(cluster.node(0), "moderator", "reserved").await;
}
