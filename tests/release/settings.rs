//! The release's settings files, variables and flags start today's node.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use barricade::settings::Sources;
use barricade_testkit::{Cluster, Redis, Setup};
use tempfile::{NamedTempFile, TempDir};

use crate::builds::released;

async fn serves_a_match(setup: Setup) -> Cluster {
    let cluster = Cluster::join(1, setup).await;
    cluster.game("ada", "bob").await.play("e2 e8").await;
    cluster
}

fn logs_json(cluster: &Cluster) -> bool {
    cluster.node(0).log().lines().any(|line| line.starts_with('{'))
}

#[tokio::test]
async fn the_releases_settings_files_start_a_node() {
    let paths = fs::read_dir(released("config")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<PathBuf> = paths.filter(|path| path.extension() == Some("toml".as_ref())).collect();
    assert!(files.len() >= 2, "{files:?}");
    for file in files {
        let cluster = serves_a_match(Setup::default().flag("--config", file.display())).await;
        let asks_for_json = fs::read_to_string(&file).unwrap().contains("\nformat = \"json\"");
        assert_eq!(logs_json(&cluster), asks_for_json, "{file:?}");
    }
}

/// Read but not served, since these examples name hosts and files that do not exist.
#[test]
fn the_releases_settings_without_a_default_are_still_known() {
    let defaults = fs::read_to_string(released("config/default.toml")).unwrap();
    let is_setting = |line: &&str| line.split(' ').nth(1) == Some("=");
    let lines = defaults.lines().map(|line| line.strip_prefix("# ").filter(is_setting).unwrap_or(line));
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, lines.collect::<Vec<_>>().join("\n")).unwrap();
    let settings = Sources { file: Some(file.path().into()), ..Sources::default() }.load().unwrap();
    assert!(settings.store.ca_file.is_some() && settings.ops.token.is_some());
}

#[tokio::test]
async fn the_variables_of_the_releases_manifests_start_a_node() {
    for place in ["k8s/base", "k8s/components", "k8s/overlays", "compose.yaml", "Dockerfile"] {
        let mut grep = Command::new("grep");
        grep.args(["-rhoE", "BARRICADE_[A-Z]+__[A-Z_]+(=|: )[^ ]+"]).arg(released(place));
        let found = grep.output().unwrap();
        assert!(found.status.success(), "no variables in {place}");
        let mut setup = Setup::default();
        for line in String::from_utf8(found.stdout).unwrap().lines() {
            let (name, value) = line.split_once(['=', ':']).unwrap();
            setup = setup.env(name, value.trim_matches([' ', '"']));
        }
        // Addresses and paths are the one thing that a test cannot take as they are.
        let redis = Redis::start().await;
        let setup = setup.redis(&redis.url()).set("store.data_dir", "data").unset("store.ca_file");
        serves_a_match(setup.set("server.listen", "127.0.0.1:0").set("ops.listen", "127.0.0.1:0")).await;
    }
}

#[tokio::test]
async fn the_releases_flags_choose_the_listeners_and_the_store() {
    let (folder, redis) = (TempDir::new().unwrap(), Redis::start().await);
    let setup = Setup::default().unset("server.listen").unset("ops.listen");
    let setup = setup.flag("--listen", "127.0.0.1:0").flag("--ops-listen", "127.0.0.1:0");
    let cluster = serves_a_match(setup.clone().flag("--data-dir", folder.path().display())).await;
    assert!(cluster.node(0).address.port() != 8080 && cluster.node(0).ops_address.port() != 9464);
    assert!(folder.path().join("barricade.redb").is_file());
    serves_a_match(setup.flag("--redis-url", redis.url())).await;
    assert!(redis.command::<bool>(&["EXISTS", "barricade:format"]).await);
}
