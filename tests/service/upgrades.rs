//! What lets one release follow another: old data opens, and unknown messages are passed over.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use barricade_testkit::{Cluster, Process, Redis, Setup, data_set, json};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use tempfile::TempDir;

use crate::stores::Store;

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/format-1");

on_both_stores![a_data_set_of_format_1_opens_and_plays_on, a_data_set_written_now_opens_and_plays_on];

fn file_name(store: Store) -> &'static str {
    match store {
        Store::Embedded => "barricade.redb",
        Store::Redis => "dump.rdb",
    }
}

fn archive(store: Store, data_set: &Path) -> PathBuf {
    data_set.join(format!("{}.gz", file_name(store)))
}

async fn write(store: Store, data_set: &Path) {
    let mut cluster = store.start().await;
    let _seated = data_set::write(&cluster).await;
    cluster.stop().await;
    let folder = match store {
        Store::Embedded => cluster.node(0).data_dir(),
        Store::Redis => {
            cluster.redis().command::<()>(&["SAVE"]).await;
            cluster.redis().folder().to_owned()
        }
    };
    let mut packed = GzEncoder::new(File::create(archive(store, data_set)).unwrap(), Compression::best());
    std::io::copy(&mut File::open(folder.join(file_name(store))).unwrap(), &mut packed).unwrap();
    packed.finish().unwrap();
}

async fn open_and_play_on(store: Store, data_set: &Path) {
    let folder = TempDir::new().unwrap();
    let mut packed = GzDecoder::new(File::open(archive(store, data_set)).unwrap());
    std::io::copy(&mut packed, &mut File::create(folder.path().join(file_name(store))).unwrap()).unwrap();
    let path = folder.path().to_str().unwrap();
    let cluster = match store {
        Store::Embedded => Cluster::embedded(Setup::default().flag("--data-dir", path)).await,
        Store::Redis => Cluster::on(Redis::with(&["--dir", path]).await, 2, Setup::default()).await,
    };

    data_set::assert_whole(&cluster.node(1).api()).await;
    data_set::play_on(&cluster, &data_set::sign_in_again(&cluster).await).await;
}

async fn a_data_set_of_format_1_opens_and_plays_on(store: Store) {
    open_and_play_on(store, Path::new(FORMAT_1)).await;
}

/// `KEEP_DATA_SET=tests/data/format-N` keeps it, for the day that there is a new format.
async fn a_data_set_written_now_opens_and_plays_on(store: Store) {
    let scratch = TempDir::new().unwrap();
    let data_set = std::env::var_os("KEEP_DATA_SET").map_or(scratch.path().to_owned(), PathBuf::from);
    fs::create_dir_all(&data_set).unwrap();
    write(store, &data_set).await;
    open_and_play_on(store, &data_set).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_store_of_a_newer_format_is_refused_by_name() {
    let redis = Redis::start().await;
    redis.command::<()>(&["SET", "barricade:format", r#"{"version": 99}"#]).await;
    let mut node = Process::spawn(Setup::default().redis(&redis.url()).command());
    assert!(!node.exited().await.success());
    assert!(node.log().contains("format version 99"), "{}", node.log());
    assert_eq!(redis.command::<u32>(&["DBSIZE"]).await, 1);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn unknown_messages_and_fields_from_a_later_release_are_passed_over() {
    let mut cluster = Cluster::start(2).await;
    let mut game = cluster.game("ada", "bob").await;
    let shown = cluster.node(0).admin().get(&format!("/admin/matches/{}", game.id)).await.expect(200);
    let inbox = format!("barricade:inbox:{}", shown["owner"].as_str().unwrap());
    let act = json!({"act": {"version": 0, "action": "e2", "premove": true}});
    let player = &game.start["players"][0]["id"];
    let parcel = [
        json!({"from": "0000000000002", "number": 1, "release": "9.0"}),
        json!({"tournament": {"round": 1}}),
        json!("shrug"),
        json!({"command": {"id": 1, "match_id": game.id, "player": player, "command": "offer_draw"}}),
        json!({"command": {"id": 2, "match_id": game.id, "player": player, "command": act, "trace": [1]}}),
    ];
    let lines = parcel.map(|line| line.to_string()).join("\n");
    for text in ["not a parcel", &lines] {
        assert_eq!(cluster.redis().command::<u32>(&["PUBLISH", &inbox, text]).await, 1);
    }

    for socket in &mut game.seats {
        socket.reaches(&game.id, 1).await;
    }
    game.version = 1;
    game.play("e8").await;
    assert_eq!(cluster.node(1).api().game(&game.id).await["actions"], json!(["e2", "e8"]));
}
