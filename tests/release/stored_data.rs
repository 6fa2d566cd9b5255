//! What one build stored opens in the other.

use barricade_testkit::steps::{accept, history, invite, sign_up, standing};
use barricade_testkit::{Api, Cluster, Game, Redis, Setup, Value, data_set, json, until};
use tempfile::TempDir;

use crate::builds::{Build, output_of};

both_ways![redis_opens_whole_and_plays_on, the_embedded_store_opens_whole_and_plays_on];

fn embedded(folder: &TempDir) -> Setup {
    Setup::default().set("store.data_dir", folder.path().join("data").display())
}

/// All that the API tells of the data set's players and finished matches.
async fn answers(api: &Api) -> Value {
    let mut paths = ["ladder?by=rating", "ladder?by=trophies"].map(str::to_owned).to_vec();
    for name in ["ada", "zoë"] {
        paths.extend([format!("players/{name}"), format!("players/{name}/matches")]);
    }
    paths.extend(history(api, "ada").await.iter().map(|id| format!("matches/{id}")));
    let mut answers = json!({});
    for path in paths {
        answers[&path] = api.get(&format!("/api/v1/{path}")).await.expect(200);
    }
    answers
}

/// `today` without the fields that `release` lacks, since answers may gain fields.
fn as_released(today: &Value, release: &Value) -> Value {
    match (today, release) {
        (Value::Object(today), Value::Object(release)) => today
            .iter()
            .filter_map(|(name, field)| Some((name.clone(), as_released(field, release.get(name)?))))
            .collect(),
        (Value::Array(today), Value::Array(release)) if today.len() == release.len() => {
            today.iter().zip(release).map(|(today, release)| as_released(today, release)).collect()
        }
        _ => today.clone(),
    }
}

fn assert_same_answers(writer: Build, written: &Value, read: &Value) {
    let (release, today) = match writer {
        Build::Release => (written, read),
        Build::Today => (read, written),
    };
    assert_eq!(as_released(today, release), *release);
}

async fn opens_whole_and_plays_on(writer: Build, reader: Build, store: Setup) {
    let mut cluster = Cluster::join(1, writer.running(store.clone())).await;
    let (players, _live) = data_set::write(&cluster).await;
    let (host, leaver) = (sign_up(cluster.any(), "host").await, sign_up(cluster.any(), "leaver").await);
    let invitation = invite(&mut cluster.connect(0, &host).await).await;
    cluster.any().api().bearer(&leaver.token).post("/api/v1/sign-out", json!({})).await.expect(204);
    let written = answers(&cluster.any().api()).await;
    cluster.stop().await;

    let mut cluster = Cluster::join(1, reader.running(store.clone())).await;
    let api = cluster.any().api();
    assert_same_answers(writer, &written, &answers(&api).await);
    data_set::assert_whole(&api).await;
    api.bearer(&leaver.token).get("/api/v1/me").await.expect(401);
    data_set::play_on(&cluster, &players).await;
    let guest = cluster.player("guest").await;
    let sockets = (cluster.connect(0, &host).await, cluster.connect(0, &guest).await);
    accept(&sockets.1, &invitation);
    let mut friendly = Game::seated(sockets.0, sockets.1).await;
    friendly.play("e2").await;
    cluster.stop().await;

    // Back again, to a store that both builds have written.
    let cluster = Cluster::join(1, writer.running(store)).await;
    assert_eq!(standing(&cluster.any().api(), "ada").await, [1198, 10, 1, 1]);
    data_set::sign_in_again(&cluster).await;
    let mut resumed = Game::seated(cluster.connect(0, &host).await, cluster.connect(0, &guest).await).await;
    assert_eq!((&resumed.id, resumed.version), (&friendly.id, 1));
    resumed.play("e8").await;
    resumed.resign(0).await;
}

async fn redis_opens_whole_and_plays_on(writer: Build, reader: Build) {
    let redis = Redis::start().await;
    opens_whole_and_plays_on(writer, reader, Setup::default().redis(&redis.url())).await;
}

async fn the_embedded_store_opens_whole_and_plays_on(writer: Build, reader: Build) {
    let folder = TempDir::new().unwrap();
    opens_whole_and_plays_on(writer, reader, embedded(&folder)).await;
}

#[tokio::test]
async fn an_uncounted_result_survives_a_rollback() {
    let (folder, redis) = (TempDir::new().unwrap(), Redis::start().await);
    for store in [embedded(&folder), Setup::default().redis(&redis.url())] {
        let today = Build::Today.running(store.clone().set("match.abandon_secs", 2));
        let mut cluster = Cluster::join(1, today.clone()).await;
        let (api, Game { id, seats, .. }) = (cluster.any().api(), cluster.game("ada", "bob").await);
        drop(seats);
        until("a result", async || api.game(&id).await["result"].is_object()).await;
        cluster.stop().await;

        for (setup, uncounted) in [(Build::Release.running(store), json!(null)), (today, json!("both_left"))]
        {
            let mut cluster = Cluster::join(1, setup).await;
            let api = cluster.any().api();
            let result = api.game(&id).await["result"].take();
            assert_eq!([&result["uncounted"], &result["rating_change"]], [&uncounted, &json!([0, 0])]);
            assert_eq!(history(&api, "ada").await, [id.as_str()]);
            assert_eq!(standing(&api, "ada").await, [1200, 0, 0, 0]);
            cluster.stop().await;
        }
    }
}

/// A backup holds no tokens and no live match, so its players sign in again and start one.
async fn a_backup_opens_whole(folder: &TempDir, from: Setup, to: Setup) {
    let (from, to) = (Build::Release.running(from), Build::Today.running(to));
    let mut cluster = Cluster::join(1, from.clone()).await;
    data_set::write(&cluster).await;
    let written = answers(&cluster.any().api()).await;
    cluster.stop().await;
    for mut command in [from.subcommand("export"), to.subcommand("import")] {
        command.arg(folder.path().join("backup.jsonl"));
        output_of(command).await;
    }

    let cluster = Cluster::join(1, to).await;
    let api = cluster.any().api();
    assert_same_answers(Build::Release, &written, &answers(&api).await);
    data_set::assert_whole(&api).await;
    let [ada, zoe] = data_set::sign_in_again(&cluster).await;
    let mut game = Game::queue(cluster.connect(0, &ada).await, cluster.connect(0, &zoe).await).await;
    game.resign(game.seat_of("ada")).await;
    assert_eq!(standing(&api, "ada").await, [1198, 10, 1, 1]);
}

#[tokio::test]
async fn the_releases_backup_of_redis_opens_whole_in_the_embedded_store() {
    let (folder, redis) = (TempDir::new().unwrap(), Redis::start().await);
    a_backup_opens_whole(&folder, Setup::default().redis(&redis.url()), embedded(&folder)).await;
}

#[tokio::test]
async fn the_releases_backup_of_the_embedded_store_opens_whole_in_redis() {
    let (folder, redis) = (TempDir::new().unwrap(), Redis::start().await);
    a_backup_opens_whole(&folder, embedded(&folder), Setup::default().redis(&redis.url())).await;
}
