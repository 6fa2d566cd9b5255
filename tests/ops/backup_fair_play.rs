//! What fair play stores comes through a backup.

use barricade_testkit::steps::{declare_bot, sign_in, sign_up, strikes, walk_away};
use barricade_testkit::{Cluster, Deployment, Setup, Topology, Value, json};
use tempfile::TempDir;

use crate::place::{Place, run};

fn rules(setup: Setup) -> Setup {
    setup.set("fair_play.ranked_per_pair", 1).set("match.walk_away_after_secs", 1)
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn strikes_blocks_reports_bots_and_the_pair_limit_arrive() {
    // Redis Cluster also shows that each write keeps to one hash slot.
    let (from, deployment) = (Place::folder(), Deployment::start(Topology::Sharded).await);
    let to = deployment.serving(rules(Setup::default()));
    let mut old = Cluster::join(1, rules(from.setup())).await;
    let node = old.node(0);
    let [ada, bob, robot] =
        [sign_up(node, "ada").await, sign_up(node, "bob").await, sign_up(node, "robot").await];
    old.meet(&ada, &robot).await.resign(0).await;
    declare_bot(node, &robot).await;
    let mut stalled = old.meet(&ada, &bob).await;
    stalled.shuffle_to(stalled.seat_of("bob")).await;
    let (id, waiter) = (stalled.id.clone(), stalled.seat_of("ada"));
    walk_away(&mut stalled.seats[waiter], &id).await;
    old.meet(&ada, &bob).await.resign(0).await;
    let api = node.api().bearer(&ada.token);
    api.put("/api/v1/me/blocks/robot").await.expect(204);
    let report = json!({"player": "bob", "match": id, "reason": "stalling", "text": "<b>\"slow\"</b>\n🐌"});
    api.post("/api/v1/reports", report.clone()).await.expect(201);

    let shown = async |cluster: &Cluster| {
        let (node, mut answers) = (cluster.node(0), Vec::<Value>::new());
        let api = node.api().bearer(&sign_in(node, "ada").await.token);
        for path in ["me/blocks", "players/ada/matches", "players/robot", "ladder"] {
            answers.push(api.get(&format!("/api/v1/{path}")).await.expect(200));
        }
        (answers, strikes(node, &sign_in(node, "bob").await).await)
    };
    let before = shown(&old).await;
    assert_eq!(
        json!([before.0[1]["matches"][0]["friendly_because"], before.1["count"]]),
        json!(["pair_limit", 1])
    );
    old.kill(0);

    let folder = TempDir::new().unwrap();
    let file = folder.path().join("backup.jsonl");
    run(from.command("export", &file), "").await.succeeded();
    assert!(std::fs::read_to_string(&file).unwrap().contains(&report["text"].to_string()));
    let mut import = to.subcommand("import");
    import.arg(&file);
    run(import, "").await.succeeded();

    let new = Cluster::join(1, to).await;
    assert_eq!(shown(&new).await, before);
    let [ada, bob] = [sign_in(new.node(0), "ada").await, sign_in(new.node(0), "bob").await];
    new.node(0)
        .api()
        .bearer(&ada.token)
        .post("/api/v1/reports", report)
        .await
        .expect_failure(409, "already_reported");
    let api = new.node(0).api().bearer(&bob.token);
    api.post("/api/v1/reports", json!({"player": "robot", "reason": "name"})).await.expect(201);
    api.put("/api/v1/me/blocks/robot").await.expect(204);
    assert_eq!(new.meet(&ada, &bob).await.start["friendly_because"], "pair_limit");
}
