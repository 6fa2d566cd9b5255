//! Reads the store for the checker: through a node's HTTP API, and Redis and PostgreSQL themselves for what no route shows.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use barricade_testkit::{Api, Deployment, Node, PATIENCE, Player, Postgres, Value, eventually};
use serde_json::from_value;

use super::evidence::{self, BothStores, Id, Snapshot};

/// The players, their histories and live matches, the ladders, and the matches in `also`.
pub async fn read(node: &Node, players: &[Player], also: impl IntoIterator<Item = Id>) -> Snapshot {
    let (api, mut store) = (node.api(), Snapshot::default());
    let mut wanted: Vec<_> = also.into_iter().collect();
    for player in players {
        let me = get(&api.clone().bearer(&player.token), "/me").await.expect("the account is stored");
        if let Some(id) = me["match"].as_str() {
            let seated = get(&api, &format!("/matches/{id}")).await;
            if !seated.is_some_and(|game| game["result"].is_null()) {
                store.leftovers.push(format!("{} is still seated in {id}", player.id));
            }
            wanted.push(id.into());
        }
        store.players.insert(player.id.clone(), from_value(me["player"].clone()).unwrap());

        let history = store.histories.entry(player.id.clone()).or_default();
        let mut cursor = Some(String::new());
        while let Some(from) = cursor {
            let page = get(&api, &format!("/players/{}/matches?limit=100{from}", player.name)).await.unwrap();
            for game in page["matches"].as_array().unwrap() {
                history.push(from_value(game["match"].clone()).unwrap());
            }
            cursor = page["next"].as_str().map(|next| format!("&cursor={next}"));
        }
        wanted.extend(history.iter().cloned());
    }
    for id in wanted {
        if !store.matches.contains_key(&id)
            && let Some(game) = get(&api, &format!("/matches/{id}")).await
        {
            let mut game: evidence::Match = from_value(game).unwrap();
            if game.is_uncounted("voided") {
                let before = ask(&node.admin(), &format!("/admin/matches/{id}")).await.unwrap();
                (game.result, game.is_voided) =
                    (from_value(before["voided"]["result"].clone()).unwrap(), true);
            }
            store.matches.insert(id, game);
        }
    }
    for by in ["rating", "trophies"] {
        let ladder = store.ladders.entry(by.into()).or_default();
        loop {
            let page =
                get(&api, &format!("/ladder?by={by}&limit=100&offset={}", ladder.len())).await.unwrap();
            let players = page["players"].as_array().unwrap();
            ladder
                .extend(players.iter().map(|player| from_value::<evidence::Player>(player.clone()).unwrap()));
            if players.len() < 100 {
                break;
            }
        }
    }
    store
}

/// Adds the timelines of the snapshot's matches, and the audit log's voids.
pub async fn read_explanations(node: &Node, store: &mut Snapshot) {
    let (admin, mut cursor) = (node.admin(), Some(String::new()));
    for id in store.matches.keys() {
        let timeline = ask(&admin, &format!("/admin/matches/{id}/timeline")).await.unwrap();
        store.timelines.insert(id.clone(), from_value(timeline["events"].clone()).unwrap());
    }
    while let Some(from) = cursor {
        let page =
            ask(&admin, &format!("/admin/audit?new_accounts=false&limit=100&cursor={from}")).await.unwrap();
        let entries = page["entries"].as_array().unwrap().iter();
        store.audited.extend(entries.filter_map(|entry| entry["match"].as_str().map(String::from)));
        cursor = page["next"].as_str().map(String::from);
    }
}

async fn get(api: &Api, path: &str) -> Option<Value> {
    ask(api, &format!("/api/v1{path}")).await
}

/// `None` for 404.
async fn ask(api: &Api, path: &str) -> Option<Value> {
    let ask = async || Some(api.get(path).await).filter(|reply| ![429, 503].contains(&reply.status));
    let reply = eventually("the store to answer", ask).await;
    (reply.status != 404).then(|| reply.expect(200))
}

pub async fn scores(redis: &Deployment) -> BTreeMap<String, BTreeMap<Id, i32>> {
    let mut scores = BTreeMap::new();
    for by in ["rating", "trophies"] {
        let key = format!("barricade:{{ladder}}:{by}");
        let entries: Vec<([u8; 8], i32)> =
            redis.read(&["ZRANGE", &key, "0", "-1", "WITHSCORES"]).await.unwrap_or_default();
        let by_id = entries.into_iter().map(|(id, score)| (data_encoding::BASE32_DNSSEC.encode(&id), score));
        scores.insert(by.into(), by_id.collect());
    }
    scores
}

/// With no node running, so that nothing moves between the two reads.
pub async fn both_stores(redis: &Deployment, postgres: &Postgres) -> BothStores {
    let rows = postgres.rows(
        "SELECT id AS match, ranked, string_to_array(actions, ' ') AS actions, voided_at IS NOT NULL AS is_voided,
            (extract(epoch FROM started_at) * 1000)::bigint AS started_at,
            (extract(epoch FROM ended_at) * 1000)::bigint AS ended_at,
            json_build_array(json_build_object('id', first_id, 'rating', first_rating),
                json_build_object('id', second_id, 'rating', second_rating)) AS players,
            json_build_object('winner', winner, 'reason', reason, 'uncounted', uncounted,
                'rating_change', ARRAY[first_rating_change, second_rating_change],
                'trophy_change', ARRAY[first_trophy_change, second_trophy_change]) AS result
        FROM matches",
    );
    let archived = rows.await.into_iter().map(|row| from_value::<evidence::Match>(row).unwrap());
    let records = redis.keys("barricade:m:{*}").await;
    let copied: Vec<Vec<u8>> =
        redis.read(&["ZRANGE", "barricade:{live}:copied", "0", "-1"]).await.unwrap_or_default();
    BothStores {
        archived: archived.map(|row| (row.id.clone(), row)).collect(),
        in_redis: records.iter().map(|key| key.split(['{', '}']).nth(1).unwrap().into()).collect(),
        due_to_leave: copied.iter().map(|member| data_encoding::BASE32_DNSSEC.encode(&member[..8])).collect(),
    }
}

/// With every player gone, the live index, the outbox, the queue and the list of undos must empty, and every record turn idle.
pub async fn unfinished_work(redis: &Deployment) -> Vec<String> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let mut left = Vec::new();
        for index in ["barricade:{live}:*", "barricade:{queue}:*", "barricade:{admin}:undo"] {
            left.extend(redis.keys(index).await.into_iter().map(|key| format!("{key} is not empty")));
        }
        // After a step back of the clock, a copied match may have minutes to wait.
        left.retain(|key| !key.contains(":copied"));
        let players = redis.keys("barricade:p:{*}").await;
        assert!(!players.is_empty(), "the keys are not where the checker looks");
        for key in players {
            let record: Value =
                serde_json::from_str(&redis.read::<String>(&["GET", &key]).await.unwrap()).unwrap();
            if record["activity"] != "idle" {
                left.push(format!("{key} is {}", record["activity"]));
            }
        }
        if left.is_empty() || Instant::now() > deadline {
            return left;
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}
