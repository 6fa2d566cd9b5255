//! With PostgreSQL down, slow or full, play goes on, the backlog waits, and no archived match is said not to exist.

use barricade_testkit::staff::{because, order};
use barricade_testkit::steps::{beat, history, standing};
use barricade_testkit::{Cluster, Node, Player, Signal, until};

use super::{BACKLOG, DOWN, Stores};

struct Service {
    stores: Stores,
    cluster: Cluster,
    players: [Player; 2],
    archived: String,
}

impl Service {
    async fn start() -> Self {
        let stores = Stores::start().await;
        let cluster = Cluster::join(2, stores.hurried().set("archive.timeout_ms", 1000)).await;
        let players = [cluster.player("ada").await, cluster.player("bob").await];
        let archived = beat(&cluster, &players[0], &players[1]).await;
        stores.redis.archived().await;
        Self { stores, cluster, players, archived }
    }

    async fn assert_play_goes_on(&self) {
        let mut ids = Vec::new();
        for _ in 0..3 {
            ids.push(beat(&self.cluster, &self.players[0], &self.players[1]).await);
        }
        let api = self.cluster.node(1).api();
        assert_eq!(standing(&api, "ada").await[2], 4);
        self.cluster.metric_reaches(BACKLOG, 3).await;
        assert_eq!(api.game(&ids[0]).await["match"], ids[0]);
        // A page that Redis fills needs no archive.
        assert_eq!(
            api.get("/api/v1/players/ada/matches?limit=1").await.expect(200)["matches"][0]["match"],
            ids[2]
        );
    }

    async fn assert_unavailable(&self, node: &Node) {
        let id = &self.archived;
        for path in [format!("/api/v1/matches/{id}"), "/api/v1/players/ada/matches".into()] {
            node.api().get(&path).await.expect_failure(503, "unavailable");
        }
        for path in [format!("/admin/matches/{id}/timeline"), format!("/admin/search?q={id}")] {
            node.admin().get(&path).await.expect_failure(503, "unavailable");
        }
        order(node, &format!("matches/{id}/void"), because("x")).await.expect_failure(503, "unavailable");
        let mut socket = node.connect(&self.players[0]).await;
        socket.about("watch", id);
        socket.refused("unavailable").await;
        // Whoever must be banned during the outage can still be looked up.
        assert!(node.admin().get("/admin/players/bob").await.expect(200)["flags"].is_null());
    }

    async fn assert_recovers(&self) {
        self.stores.redis.archived().await;
        self.cluster.metric_reaches(DOWN, 0).await;
        self.cluster.metric_reaches(BACKLOG, 0).await;
        for node in &self.cluster.nodes {
            let read = async || node.api().get("/api/v1/players/ada/matches").await.status == 200;
            until("the archive to be read", read).await;
            assert_eq!(history(&node.api(), "ada").await.len(), 4);
        }
    }
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn while_postgres_is_down_nodes_start_and_play_goes_on() {
    let mut service = Service::start().await;
    service.stores.postgres.crash().await;
    service.assert_play_goes_on().await;
    service.cluster.add(service.cluster.setup.clone()).await;
    service.cluster.metric_reaches(DOWN, 3).await;
    assert!(service.cluster.node(2).logged("cannot use the archive").await.contains("refused"));
    for node in &service.cluster.nodes[1..] {
        service.assert_unavailable(node).await;
    }
    service.stores.postgres.restart().await;
    service.assert_recovers().await;
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn while_postgres_hangs_play_goes_on_and_a_node_can_leave() {
    let mut service = Service::start().await;
    service.stores.postgres.freeze().await;
    service.assert_unavailable(service.cluster.node(1)).await;
    service.assert_play_goes_on().await;
    let mut leaver = service.cluster.nodes.remove(0);
    leaver.signal(Signal::Term);
    assert!(leaver.exited().await.success());
    service.stores.postgres.thaw();
    service.assert_recovers().await;
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn while_queries_are_slow_play_goes_on() {
    let service = Service::start().await;
    let lock = service.stores.postgres.execute("BEGIN; LOCK matches").await;
    service.assert_unavailable(service.cluster.node(1)).await;
    service.assert_play_goes_on().await;
    drop(lock);
    service.assert_recovers().await;
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn while_postgres_is_full_archived_matches_are_still_read() {
    let mut service = Service::start().await;
    service.stores.postgres.set_full(true).await;
    service.assert_play_goes_on().await;
    assert!(service.cluster.node(0).logged("cannot copy matches to the archive").await.contains("read-only"));
    service.cluster.add(service.cluster.setup.clone()).await;
    assert_eq!(history(&service.cluster.node(2).api(), "ada").await.len(), 4);
    service.stores.postgres.set_full(false).await;
    service.assert_recovers().await;
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn a_database_that_has_lost_its_tables_is_not_taken_for_an_empty_archive() {
    let service = Service::start().await;
    service
        .stores
        .postgres
        .execute("ALTER SCHEMA public RENAME TO aside; CREATE SCHEMA public AUTHORIZATION barricade")
        .await;
    service.cluster.node(1).logged("this is an empty database").await;
    service.assert_unavailable(service.cluster.node(1)).await;
    service.assert_play_goes_on().await;
    // This fails if a node has made tables there.
    service.stores.postgres.execute("DROP SCHEMA public; ALTER SCHEMA aside RENAME TO public").await;
    service.assert_recovers().await;
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn a_copy_that_postgres_loses_is_made_again_before_the_match_leaves() {
    let stores = Stores::start().await;
    let mut cluster = Cluster::join(1, stores.patient()).await;
    let mut game = cluster.game("ada", "bob").await;
    game.resign(0).await;
    cluster.metric_reaches("barricade_archive_copied_total", 1).await;
    stores.postgres.execute("DELETE FROM matches").await;
    super::restart(&mut cluster, stores.hurried()).await;
    stores.redis.archived().await;
    assert_eq!(history(&cluster.any().api(), "ada").await, [game.id]);
}
