//! `export --into`: dated files, of which old ones go only once a new one is known to be good.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use barricade_testkit::{Cluster, Redis, Setup, until};
use tempfile::TempDir;

use crate::place::{Place, account, backup_of, days_ago, entries, game, run, run_as};

fn files(folder: &Path) -> BTreeSet<PathBuf> {
    folder.read_dir().unwrap().map(|file| file.unwrap().path()).collect()
}

async fn holding(accounts: u64) -> Place {
    let (place, lines) = (Place::folder(), (1..=accounts).map(account).chain([game(1, [1, 2], 5)]));
    place.import(backup_of(&lines.collect::<Vec<_>>())).await.succeeded();
    place
}

async fn export(place: &Place, flags: &str, folder: &Path) -> PathBuf {
    run_as(&place.setup(), &format!("export {flags}"), folder).await.succeeded().output.trim_end().into()
}

#[tokio::test]
async fn the_newest_of_each_kind_are_kept_and_no_other_file_is_touched() {
    let (place, scratch) = (holding(2).await, TempDir::new().unwrap());
    let folder = scratch.path().join("made/for it");
    let oldest = export(&place, "--keep 2 --into", &folder).await;
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(&folder), mode(&oldest)], [0o700, 0o600]);

    let name = oldest.file_name().unwrap().to_str().unwrap();
    assert!(name.starts_with("barricade-20") && name.ends_with("Z-full.jsonl.gz"), "{name}");
    let others = [
        "notes.txt",
        "barricade-mine-full.jsonl.gz",
        &name.replace("barricade", "staging"),
        &format!("{name}.busy.partial"),
    ];
    let mut kept: BTreeSet<_> = others.iter().map(|name| folder.join(name)).collect();
    kept.iter().for_each(|path| std::fs::write(path, "").unwrap());
    let abandoned = std::fs::File::create(folder.join(format!("{name}.killed.partial"))).unwrap();
    abandoned.set_modified(SystemTime::now() - Duration::from_secs(86_400)).unwrap();

    kept.insert(export(&place, "--accounts-only --keep 1 --into", &folder).await);
    kept.insert(export(&place, "--keep 2 --into", &folder).await);
    assert!(oldest.exists());
    let newest = export(&place, "--keep 2 --into", &folder).await;
    kept.insert(newest.clone());
    assert_eq!(files(&folder), kept);

    let restored = Place::folder();
    run(restored.command("import", &newest), "").await.succeeded();
    assert_eq!(entries(&restored.export().await, "match"), [game(1, [1, 2], 5)]);
    let unpacked = std::process::Command::new("gzip").arg("-dc").arg(&newest).output().unwrap().stdout;
    Place::folder().import(unpacked).await.succeeded();
    let packed = std::fs::read(&newest).unwrap();
    Place::folder().import(&packed[..packed.len() - 4]).await.failed("cut off");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_export_that_fails_or_has_lost_its_accounts_drops_no_good_backup() {
    let (place, folder) = (Place::redis().await, TempDir::new().unwrap());
    place.import(backup_of(&(1..=200).map(account).collect::<Vec<_>>())).await.succeeded();
    let good = export(&place, "--keep 1 --into", folder.path()).await;

    let mut command = place.setup().subcommand("export");
    command.args(["--keep", "1", "--into"]).arg(folder.path());
    let mut limited = std::process::Command::new("bash");
    limited
        .args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$@\"", "-"])
        .arg(command.get_program())
        .args(command.get_args());
    run(limited, "").await.failed("File too large");
    // It is exported, and does not read back.
    let Place::Redis(redis) = &place else { unreachable!() };
    let record: String = redis.command(&["GET", "barricade:p:{0000000000002}"]).await;
    redis.command::<()>(&["SET", "barricade:p:{0000000000002}", &record.replace("player1", "<b>")]).await;
    run(command, "").await.failed("the new backup does not read back");
    assert_eq!(files(folder.path()), [good.clone()].into());

    let smaller = export(&holding(10).await, "--keep 1 --into", folder.path()).await;
    let shrunk = holding(2).await;
    export(&shrunk, "--keep 1 --into", folder.path()).await;
    let newest = export(&shrunk, "--keep 1 --into", folder.path()).await;
    assert_eq!(files(folder.path()), [good, smaller, newest].into());
}

#[tokio::test]
async fn an_export_never_drops_one_that_began_after_it() {
    let (place, folder) = (holding(2).await, TempDir::new().unwrap());
    let later = folder.path().join("barricade-2999-01-01T000000.000Z-full.jsonl.gz");
    std::fs::rename(export(&place, "--into", folder.path()).await, &later).unwrap();
    let own = export(&place, "--keep 1 --into", folder.path()).await;
    assert_eq!(files(folder.path()), [own, later].into());
}

#[tokio::test]
async fn flags_that_do_not_go_together_are_refused() {
    let (place, folder) = (holding(2).await, TempDir::new().unwrap());
    for (flags, cause) in [
        ("export --keep 0 --into", "0 is not in 1..="),
        ("export --keep 2", "cannot be used with"),
        ("export file --into", "cannot be used with"),
        ("export", "this is a folder; name a file, or add --into"),
    ] {
        run_as(&place.setup(), flags, folder.path()).await.failed(cause);
    }
    run(place.setup().subcommand("export"), "").await.failed("required");
    let said = run_as(&place.setup(), "export --accounts-only", "-").await.succeeded().errors;
    assert!(said.contains("holds no matches, and there is no archive that does"), "{said}");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn one_node_reports_the_last_good_backup_and_how_full_redis_is() {
    const TAKEN: &str = "barricade_backup_timestamp_seconds";
    let (redis, folder) = (Redis::with(&["--maxmemory", "100000000"]).await, TempDir::new().unwrap());
    let mut cluster = Cluster::on(redis, 2, Setup::default()).await;
    cluster.metric_reaches("barricade_store_memory_limit_bytes", 100_000_000).await;
    run_as(&cluster.setup, "export", "/dev/full").await.failed("No space left");
    assert_eq!(cluster.redis().command::<usize>(&["EXISTS", "barricade:{admin}:backup"]).await, 0);
    let began = (days_ago(0) / 1000) as f64;
    run_as(&cluster.setup, "export --into", folder.path()).await.succeeded();

    // A full Redis can still be backed up, and is still reported.
    cluster.redis().command::<()>(&["CONFIG", "SET", "maxmemory", "1000"]).await;
    let said = run_as(&cluster.setup, "export --into", folder.path()).await.succeeded().errors;
    assert!(said.contains("cannot store the time of this backup"), "{said}");
    cluster.metric_reaches("barricade_store_memory_limit_bytes", 1000).await;
    assert!(cluster.metric("barricade_store_memory_bytes").await > 1000.0);
    until("the backup to be reported", async || cluster.metric(TAKEN).await >= began).await;
    assert!(cluster.metric(TAKEN).await <= (days_ago(0) / 1000) as f64);
}
