//! `export` and `import`: everything arrives, and nothing half-done is ever served.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use barricade_load::{Habits, Pace, Plan};
use barricade_testkit::{
    Api, Cluster, Deployment, FIRST_SEAT_WINS, Game, Player, Setup, Signal, Topology, Value, barricade,
    free_port, json, until,
};
use tempfile::TempDir;

use crate::crowd::Crowd;
use crate::place::{Place, account, accounts_first, backup_of, entries, game, run};

const PASSWORD: &str = "correct horse";

/// All that the API tells of these players.
async fn everything(api: &Api, names: &[&str]) -> Vec<Value> {
    let mut paths = vec!["ladder?by=rating".to_owned(), "ladder?by=trophies".to_owned()];
    paths
        .extend(names.iter().flat_map(|name| [format!("players/{name}"), format!("players/{name}/matches")]));
    let mut answers = Vec::new();
    for path in paths {
        answers.push(api.get(&format!("/api/v1/{path}")).await.expect(200));
    }
    answers
}

async fn everything_arrives(from: Place, to: Place) {
    let mut old = Cluster::join(1, from.setup().set("match.abandon_secs", 3)).await;
    let (api, admin) = (old.any().api(), old.any().admin());
    let mut players = Vec::new();
    for name in ["Zoë", "bob", "banned", "leaver", "newcomer"] {
        players.push(Player::from_session(&api.sign_up(name, PASSWORD).await.expect(201)));
    }
    let meet = async |a: usize, b: usize| {
        Game::queue(old.connect(0, &players[a]).await, old.connect(0, &players[b]).await).await
    };
    let mut won = meet(0, 1).await;
    won.play(FIRST_SEAT_WINS).await;
    won.ended().await;
    won.seats.iter().for_each(|seat| seat.about("rematch", &won.id));
    let [first, second] = won.seats;
    Game::seated(first, second).await.resign(0).await;
    // The leaver sits in both seats, since a match is exported with seat 0's history.
    let mut seats = [false; 2];
    while seats != [true; 2] {
        let mut game = meet(0, 3).await;
        seats[game.seat_of("leaver")] = true;
        game.play("e3h a3v").await;
        game.resign(1).await;
    }
    meet(1, 2).await.resign(0).await;
    admin.post("/admin/players/banned/ban", json!({})).await.expect(204);
    let leaver = api.clone().bearer(&players[3].token);
    leaver.post("/api/v1/me/delete", json!({"password": PASSWORD})).await.expect(204);
    let Game { id: deserted, seats, .. } = meet(0, 1).await;
    drop(seats);
    until("both to have left", async || api.game(&deserted).await["result"]["uncounted"] == "both_left")
        .await;
    let live = meet(0, 1).await;
    let names = ["Zoë", "bob", "newcomer"];
    let before = everything(&api, &names).await;
    old.kill(0);

    let folder = TempDir::new().unwrap();
    let file = folder.path().join("backup.jsonl");
    let exported = run(from.command("export", &file), "").await.succeeded();
    assert!(exported.errors.contains("Exported 5 accounts"), "{}", exported.errors);
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    run(to.command("import", &file), "").await.succeeded();

    let new = to.serve().await;
    let api = new.any().api();
    assert_eq!(everything(&api, &names).await, before);
    api.get(&format!("/api/v1/matches/{}", live.id)).await.expect(404);
    api.sign_in("banned", PASSWORD).await.expect_failure(403, "banned");
    api.sign_in("bob", "another password").await.expect(401);
    api.sign_up("BOB", PASSWORD).await.expect_failure(409, "name_taken");
    api.sign_up("leaver", PASSWORD).await.expect(201);

    let socket = async |name| {
        new.connect(0, &Player::from_session(&api.sign_in(name, PASSWORD).await.expect(200))).await
    };
    Game::queue(socket("ZOË").await, socket("bob").await).await.resign(0).await;
    let ladder = api.get("/api/v1/ladder?by=rating").await.expect(200);
    let [top, next] = [0, 1].map(|place| ladder["players"][place]["rating"].as_u64().unwrap());
    assert!(top >= next && ladder["total"] == 2 && ladder != before[0], "{ladder}");
}

#[tokio::test]
async fn everything_arrives_from_one_folder_in_another() {
    everything_arrives(Place::folder(), Place::folder()).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn everything_arrives_from_the_embedded_store_in_redis() {
    everything_arrives(Place::folder(), Place::redis().await).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn everything_arrives_from_redis_in_the_embedded_store() {
    everything_arrives(Place::redis().await, Place::folder()).await;
}

/// More players than a page, and one history of several pages whose matches all end at once.
fn many() -> Vec<Value> {
    (1..=700).map(account).chain((2..=600).map(|number| game(number, [1, number], 1000))).collect()
}

fn assert_holds(backup: &str, wanted: &[Value]) {
    for kind in ["player", "match"] {
        assert!(entries(backup, kind) == entries(&backup_of(wanted), kind), "the {kind} lines differ");
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_large_backup_streams_through_both_stores_unchanged_and_shows_progress() {
    let (folder, redis) = (Place::folder(), Place::redis().await);
    let imported = folder.import(backup_of(&many())).await.succeeded().errors;
    assert!(imported.contains("Importing: 73%, 512 accounts"), "{imported}");
    assert!(imported.ends_with("Imported 700 accounts and 599 matches.\n"), "{imported}");
    let exported = run(folder.command("export", "-"), "").await.succeeded();
    assert!(exported.errors.contains("Exporting: 73%"), "{}", exported.errors);
    run(redis.command("import", "-"), &exported.output).await.succeeded();
    assert_holds(&redis.export().await, &many());
}

#[tokio::test]
#[ignore = "needs redis-server and openssl"]
async fn a_backup_passes_through_sentinel_and_redis_cluster_with_a_nodes_own_settings() {
    let mut backup = backup_of(&many());
    for topology in [Topology::Sentinel, Topology::Sharded] {
        let deployment = Deployment::secured(topology).await;
        let node = deployment.serving(Setup::default()).command();
        let command = |verb| {
            let mut command = barricade();
            command.args([verb, "-"]).envs(node.get_envs().filter_map(|(name, value)| Some((name, value?))));
            command
        };
        run(command("import"), &backup).await.succeeded();
        backup = run(command("export"), "").await.succeeded().output;
        assert_holds(&backup, &many());
    }
}

#[tokio::test]
async fn a_bad_file_is_refused_with_its_line_and_the_store_is_not_touched() {
    let sound = [account(1), account(2), game(1, [1, 2], 5)];
    let good = backup_of(&sound);
    let lines: Vec<_> = good.split_inclusive('\n').collect();
    let pick = |numbers: &[usize]| numbers.iter().map(|number| lines[number - 1]).collect::<String>();
    let forged = |index: usize, field: &str, value: Value| {
        let mut entries = sound.clone();
        entries[index][field] = value;
        backup_of(&entries)
    };
    let place = Place::folder();
    for (bad, cause) in [
        (String::new(), "line 1: this is not the start"),
        ("e2 e8\n".into(), "line 1: this is not the start"),
        (good.replace("\"version\":1", "\"version\":2"), "line 1: the backup has version 2"),
        (pick(&[1, 2, 3, 4]), "line 5: the backup is cut off"),
        (pick(&[1, 2]) + &lines[2][..40], "line 3: the backup is cut off"),
        (good.replace("\"rating\":1002", "\"rating\":2002"), "line 3: the checksum is wrong"),
        (good.replace("player2", "play\0\0\0"), "line 3: the checksum is wrong"),
        (pick(&[1, 2, 4, 5]), "line 3: the checksum is wrong"),
        (pick(&[1, 3, 2, 4, 5]), "line 2: the checksum is wrong"),
        (good.repeat(2), "line 6: there is more after the end"),
        (accounts_first(&[account(1), game(1, [1, 2], 5), account(2)]), "line 4: an account follows a match"),
        (forged(1, "name", json!("<b>")), "line 3: A name is"),
        (forged(1, "rating", json!(-1)), "line 3: this is no entry"),
        (forged(2, "actions", json!(["e5"])), "line 4: the match holds an illegal action"),
    ] {
        place.import(bad).await.failed(cause);
        assert!(!place.data_dir().exists(), "{cause}");
    }
    place.import(b"\x1f\x8b\x08\x00").await.failed("line 1: the backup is cut off");
    place.import(good.replace('\n', "\r\n") + "\r\n").await.succeeded();
    assert_holds(&place.export().await, &sound);
}

async fn a_broken_import_is_never_served_and_can_be_finished(place: Place) {
    let whole = backup_of(&many());
    let half: String = whole.split_inclusive('\n').take(1000).collect();
    run(place.command("import", "-"), &half).await.failed("line 1001: the backup is cut off");

    run(place.setup().command(), "").await.failed("unfinished import");
    run(place.command("export", "-"), "").await.failed("unfinished import");
    place.import(backup_of(&[account(9000)])).await.failed("unfinished import of another backup");

    place.import(&whole).await.succeeded();
    assert_holds(&place.export().await, &many());
    let ladder = place.serve().await.any().api().get("/api/v1/ladder").await.expect(200);
    assert_eq!((&ladder["total"], &ladder["players"][0]["name"]), (&json!(700), &json!("player700")));
}

#[tokio::test]
async fn a_broken_import_into_a_folder_is_never_served_and_can_be_finished() {
    a_broken_import_is_never_served_and_can_be_finished(Place::folder()).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_broken_import_into_redis_is_never_served_and_can_be_finished() {
    a_broken_import_is_never_served_and_can_be_finished(Place::redis().await).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_store_that_has_nodes_or_accounts_takes_no_import() {
    let (place, backup) = (Place::redis().await, backup_of(&[account(1)]));
    let mut cluster = place.serve().await;
    place.import(&backup).await.failed("nodes are running");
    cluster.node_mut(0).signal(Signal::Term);
    cluster.node_mut(0).exited().await;

    place.import(&backup).await.succeeded();
    place.import(backup_of(&[account(2)])).await.failed("not empty");
    assert_holds(&place.export().await, &[account(1)]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn live_matches_in_a_redis_without_accounts_keep_an_import_out() {
    let place = Place::redis().await;
    let mut cluster = place.serve().await;
    let _game = cluster.game("ada", "bob").await;
    cluster.stop().await;
    // As nodes of the first release leave a Redis that was emptied under them.
    let Place::Redis(redis) = &place else { unreachable!() };
    redis.command::<()>(&["DEL", "barricade:{accounts}:all", "barricade:format", "barricade:identity"]).await;
    place.import(backup_of(&[account(1)])).await.failed("it holds live matches");
}

#[tokio::test]
async fn a_folder_given_by_flag_wins_over_the_redis_of_the_environment() {
    let (place, redis) = (Place::folder(), format!("redis://127.0.0.1:{}", free_port()));
    let in_a_pod = |verb| {
        let mut command = place.command(verb, "-");
        command.env("BARRICADE_STORE__REDIS_URL", &redis);
        command
    };
    run(in_a_pod("import"), &backup_of(&[account(1)])).await.succeeded();
    assert_holds(&run(in_a_pod("export"), "").await.succeeded().output, &[account(1)]);
    let mut both = in_a_pod("export");
    both.args(["--redis-url", &redis]);
    run(both, "").await.failed("not both");
}

#[tokio::test]
async fn a_failed_export_says_why_and_keeps_the_last_backup() {
    let (place, folder) = (Place::folder(), TempDir::new().unwrap());
    let file = folder.path().join("backup.jsonl");
    std::fs::write(&file, "yesterday's").unwrap();
    run(place.command("export", &file), "").await.failed("there is no store in");
    assert!(!place.data_dir().exists());

    let mut cluster = place.serve().await;
    run(place.command("export", &file), "").await.failed("in use");
    cluster.kill(0);
    run(place.command("export", "/dev/full"), "").await.failed("No space left");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "yesterday's");
}

#[tokio::test]
async fn an_export_through_a_link_replaces_its_target_with_a_private_file() {
    let (place, folder) = (Place::folder(), TempDir::new().unwrap());
    place.import(backup_of(&[account(1)])).await.succeeded();
    let [file, link] = ["backup.jsonl", "latest"].map(|name| folder.path().join(name));
    std::fs::write(&file, "yesterday's").unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();

    run(place.command("export", &link), "").await.succeeded();
    assert_eq!(link.read_link().unwrap(), file);
    assert_eq!(entries(&std::fs::read_to_string(&file).unwrap(), "player"), [account(1)]);
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

#[tokio::test]
async fn an_export_leaves_no_partial_file_whether_it_fails_or_succeeds() {
    let (place, folder) = (Place::folder(), TempDir::new().unwrap());
    place.import(backup_of(&[account(1)])).await.succeeded();
    let export = async |name| {
        let mut command = place.command("export", name);
        command.current_dir(&folder);
        run(command, "").await
    };
    // The slash makes the last step fail, when the whole backup has been written.
    export("absent/").await.failed("cannot export to absent/");
    export("backup.jsonl").await.succeeded();
    let names: Vec<_> = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(names, ["backup.jsonl"]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_unused_or_unreachable_redis_gives_no_backup() {
    let mut place = Place::redis().await;
    run(place.command("export", "-"), "").await.failed("no node has used this store");
    let Place::Redis(redis) = &mut place else { unreachable!() };
    redis.kill();
    run(place.command("export", "-"), "").await.failed("refused");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_redis_that_the_first_release_refilled_can_be_exported() {
    let place = Place::redis().await;
    let mut cluster = place.serve().await;
    cluster.player("ada").await;
    cluster.stop().await;
    let Place::Redis(redis) = &place else { unreachable!() };
    redis.command::<()>(&["DEL", "barricade:format", "barricade:identity"]).await;
    assert_eq!(entries(&place.export().await, "player")[0]["name"], "ada");
}

/// Each player's scores must be those of a new account that played the backup's matches.
fn assert_scores_are_the_sum_of_matches(backup: &str) {
    let mut sums = BTreeMap::<String, [i64; 4]>::new();
    for game in entries(backup, "match") {
        for seat in [0, 1] {
            let (result, id) = (&game["result"], game["players"][seat]["id"].to_string());
            let change = |of: &str| result[of][seat].as_i64().unwrap();
            let won = i64::from(result["winner"] == seat);
            let changes = [change("rating_change"), change("trophy_change"), won, 1 - won];
            let sum = sums.entry(id).or_insert([1200, 0, 0, 0]);
            sum.iter_mut().zip(changes).for_each(|(sum, change)| *sum += change);
        }
    }
    for player in entries(backup, "player") {
        let scores = ["rating", "trophies", "wins", "losses"].map(|field| player[field].as_i64().unwrap());
        assert_eq!(scores, sums.remove(&player["id"].to_string()).unwrap_or([1200, 0, 0, 0]), "{player}");
    }
    assert!(sums.is_empty(), "matches of unknown players: {sums:?}");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_backup_taken_during_play_is_of_one_moment() {
    let place = Place::redis().await;
    let cluster = place.serve().await;
    // Several pages of players, so that matches end between the reading of their two seats.
    let habits = Habits { resign: 1.0, ..Habits::default() };
    let plan = Plan { pace: Pace::Think(Duration::from_millis(100)), habits, ..Plan::default() };
    let crowd = Crowd::with(&cluster, &[cluster.any().url()], 150, plan).await;
    for round in 1..=4 {
        crowd.until("more matches", |tally| tally.finished.len() >= 25 * round).await;
        let backup = place.export().await;
        assert!(entries(&backup, "match").len() >= 25 * round);
        assert_scores_are_the_sum_of_matches(&backup);
    }
}

#[cfg(feature = "failpoints")]
#[tokio::test]
async fn a_result_that_a_crash_left_half_settled_is_exported_whole() {
    for point in ["settlement.stored", "settlement.applied"] {
        let place = Place::folder();
        let setup = place.setup().env("FAILPOINTS", format!("{point}=1*return(kill)"));
        let mut cluster = Cluster::join(1, setup).await;
        let game = cluster.game("ada", "bob").await;
        game.seats[0].about("resign", &game.id);
        cluster.node_mut(0).exited().await;
        let backup = place.export().await;
        assert_eq!(entries(&backup, "match").len(), 1);
        assert_scores_are_the_sum_of_matches(&backup);
    }
}
