//! A little of everything that a store holds, for one set of nodes to write and another to open.

use crate::steps::{PASSWORD, accept, history, invite, sign_in, sign_up, standing};
use crate::{Api, Cluster, FIRST_SEAT_WINS, Game, Player, json};

const LIVE_ACTIONS: &str = "e2 a3h e3 h6v";

/// Fills an empty store. Returns ada and Zoë, with their live match.
pub async fn write(cluster: &Cluster) -> ([Player; 2], Game) {
    let node = cluster.node(0);
    let (ada, zoe, gone) =
        (sign_up(node, "ada").await, sign_up(node, "Zoë").await, sign_up(node, "gone").await);
    sign_up(node, "banned").await;
    node.admin().post("/admin/players/banned/ban", json!({})).await.expect(204);

    let (mut host, guest) = (cluster.connect(0, &ada).await, cluster.connect(1, &gone).await);
    accept(&guest, &invite(&mut host).await);
    let mut friendly = Game::seated(host, guest).await;
    friendly.play(FIRST_SEAT_WINS).await;
    friendly.ended().await;
    node.api().bearer(&gone.token).post("/api/v1/me/delete", json!({"password": PASSWORD})).await.expect(204);

    let mut ranked = Game::queue(cluster.connect(0, &ada).await, cluster.connect(1, &zoe).await).await;
    ranked.play("c6h a6h").await;
    ranked.resign(ranked.seat_of("Zoë")).await;
    let [one, other] = ranked.seats;
    let mut live = Game::queue(one, other).await;
    live.play(LIVE_ACTIONS).await;
    ([ada, zoe], live)
}

/// Checks the accounts, the ladder and the finished matches, which is what a backup holds too.
pub async fn assert_whole(api: &Api) {
    assert_eq!(standing(api, "ada").await, [1220, 30, 1, 0]);
    assert_eq!(standing(api, "ZOË").await, [1180, 0, 0, 1]);
    let ladder = api.get("/api/v1/ladder").await.expect(200);
    assert_eq!(json!([ladder["total"], ladder["players"][1]["name"]]), json!([2, "Zoë"]));
    api.sign_up("\u{430}da", PASSWORD).await.expect_failure(409, "name_taken");
    api.sign_in("banned", PASSWORD).await.expect_failure(403, "banned");
    api.get("/api/v1/players/gone").await.expect(404);

    let finished = history(api, "ada").await;
    assert_eq!(finished.len(), 2);
    let (ranked, friendly) = (api.game(&finished[0]).await, api.game(&finished[1]).await);
    assert_eq!(
        json!([ranked["actions"], ranked["result"]["reason"]]),
        json!([["c6h", "a6h"], "resignation"])
    );
    assert_eq!(json!([friendly["version"], friendly["result"]["reason"]]), json!([15, "goal"]));
    assert_eq!(friendly["ranked"], false);
    assert!(friendly["players"].as_array().unwrap().iter().any(|player| player["name"].is_null()));
}

/// New tokens for the players of the live match.
pub async fn sign_in_again(cluster: &Cluster) -> [Player; 2] {
    [sign_in(cluster.node(0), "ada").await, sign_in(cluster.node(1), "zoë").await]
}

/// Finishes the live match, and starts another.
pub async fn play_on(cluster: &Cluster, [ada, zoe]: &[Player; 2]) {
    let api = cluster.node(1).api();
    let mut live = Game::seated(cluster.connect(0, ada).await, cluster.connect(1, zoe).await).await;
    assert_eq!(live.start["actions"], json!(LIVE_ACTIONS.split(' ').collect::<Vec<_>>()));
    live.play("e4 e8").await;
    live.resign(live.seat_of("ada")).await;
    assert_eq!(standing(&api, "ada").await, [1198, 10, 1, 1]);
    assert_eq!(history(&api, "zoë").await.len(), 2);
    let [one, other] = live.seats;
    Game::queue(one, other).await.play("e2").await;
}
