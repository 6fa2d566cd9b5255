//! A node of each build on one Redis, as during a deploy. Node 0 is the older, and so the matchmaker.

use barricade_testkit::steps::{accept, declare_bot, history, invite, nudge, standing, walk_away};
use barricade_testkit::{
    Cluster, FIRST_SEAT_WINS, Game, Player, Setup, Signal, Value, is_same_result, json, shuffle, until,
};

use crate::builds::Build;

both_ways![
    the_matchmakers_node_owns_a_match_with_a_seat_and_a_spectator_on_the_other,
    the_matchmaker_starts_a_match_on_the_other_node,
    refusals_reach_a_seat_on_the_other_node,
    an_invitation_and_its_rematch_cross_nodes,
    a_seat_that_leaves_the_other_node_is_counted_down_and_forfeits,
    the_released_page_is_sent_on_for_its_files_only_while_a_node_has_them,
    both_leaving_counts_while_a_node_would_count_it,
    nudges_and_walking_away_wait_until_the_release_has_gone,
    blocks_and_bots_outlast_the_releases_writes,
    an_operator_ends_a_match_and_bans_a_player_from_the_other_node,
    undo_waits_until_the_release_has_gone_and_outlasts_a_rollback,
    a_killed_nodes_match_and_queue_are_taken_over,
    a_node_drains_in_mid_match_and_the_deploy_is_rolled_back,
];

async fn mixed(first: Build, second: Build, setup: Setup) -> Cluster {
    mixed_with(first, second, setup, |setup| setup).await
}

/// `for_today` adds settings that the release would refuse.
async fn mixed_with(first: Build, second: Build, setup: Setup, for_today: fn(Setup) -> Setup) -> Cluster {
    let mut cluster = Cluster::with(0, setup).await;
    for build in [first, second] {
        let setup = build.running(cluster.setup.clone());
        cluster.add(if matches!(build, Build::Today) { for_today(setup) } else { setup }).await;
    }
    becomes_one(&cluster, 0, "barricade_matchmaker_leader").await;
    // This also makes each node read the other's lease now, rather than at its next renewal.
    for (node, build) in cluster.nodes.iter().zip([first, second]) {
        let listed = node.admin().get("/admin/nodes").await.expect(200);
        let alive: Vec<_> = listed["nodes"].as_array().unwrap().iter().map(|node| &node["alive"]).collect();
        assert_eq!(alive, [true, true]);
        if matches!(build, Build::Today) {
            assert!(listed["nodes"].as_array().unwrap().iter().all(|node| node["abilities"].is_array()));
            assert_eq!(listed["shared_abilities"], json!([]), "the first release can do nothing new");
        }
    }
    cluster
}

async fn becomes_one(cluster: &Cluster, node: usize, gauge: &str) {
    until(&format!("{gauge} to be 1 on node {node}"), async || cluster.node(node).metric(gauge).await == 1.0)
        .await;
}

/// A ranked match of ada, on the node `owner`, and bob, on the other.
async fn game_on(cluster: &Cluster, owner: usize) -> (Game, [Player; 2]) {
    let ada = cluster.node(1 - owner).player("ada").await;
    let bob = cluster.node(owner).player("bob").await;
    let game = Game::queue(cluster.connect(owner, &ada).await, cluster.connect(1 - owner, &bob).await).await;
    becomes_one(cluster, owner, "barricade_matches_active").await;
    (game, [ada, bob])
}

async fn reconnect(game: &mut Game, player: &Player, cluster: &Cluster, node: usize) {
    let mut socket = cluster.connect(node, player).await;
    assert_eq!(socket.hello["match"], game.id);
    assert_eq!(socket.expect("state").await["version"], game.version);
    game.seats[game.seat_of(&player.name)] = socket;
}

/// Every running node shows these actions, and a result that has counted once.
async fn assert_won(cluster: &Cluster, game: &mut Game, winner: usize, actions: &[&str]) {
    let result = game.ended().await;
    assert_eq!(result["winner"], winner);
    for api in cluster.nodes.iter().filter(|node| node.is_running()).map(|node| node.api()) {
        let shown = api.game(&game.id).await;
        assert!(shown["actions"] == json!(actions) && is_same_result(&shown["result"], &result), "{shown}");
        assert_eq!(standing(&api, &game.names[winner]).await, [1220, 30, 1, 0]);
        assert_eq!(standing(&api, &game.names[1 - winner]).await, [1180, 0, 0, 1]);
        assert_eq!(history(&api, "ada").await, [game.id.as_str()]);
    }
}

async fn finish_shuffle(cluster: &Cluster, game: &mut Game) {
    game.shuffle_to(game.version + 4).await;
    game.resign(1).await;
    let actions: Vec<_> = (0..game.version).map(shuffle).collect();
    assert_won(cluster, game, 0, &actions).await;
}

async fn play_a_watched_match(cluster: &Cluster, owner: usize) {
    let (mut game, _) = game_on(cluster, owner).await;
    let mut spectator = cluster.node(1 - owner).api().socket().await;
    spectator.about("watch", &game.id);
    let released = |state: &Value| {
        [0, 1].map(|seat| ["id", "name", "rating"].map(|field| state["players"][seat][field].clone()))
    };
    assert_eq!(released(&spectator.expect("state").await), released(&game.start));
    let actions: Vec<_> = FIRST_SEAT_WINS.split(' ').collect();
    for action in &actions {
        game.play(action).await;
        // A `state` would mean that the node had not understood the event, and had read the store.
        assert_eq!(spectator.expect("acted").await["action"], *action);
    }
    assert_eq!(spectator.result(&game.id).await["reason"], "goal");
    assert_won(cluster, &mut game, 0, &actions).await;
}

async fn the_matchmakers_node_owns_a_match_with_a_seat_and_a_spectator_on_the_other(
    first: Build,
    second: Build,
) {
    play_a_watched_match(&mixed(first, second, Setup::default()).await, 0).await;
}

async fn the_matchmaker_starts_a_match_on_the_other_node(first: Build, second: Build) {
    play_a_watched_match(&mixed(first, second, Setup::default()).await, 1).await;
}

async fn refusals_reach_a_seat_on_the_other_node(first: Build, second: Build) {
    let cluster = mixed(first, second, Setup::default()).await;
    let (mut game, _) = game_on(&cluster, 0).await;
    let bob = game.seat_of("bob");
    game.shuffle_to(3 - bob).await;
    game.seats[bob].act(&game.id, game.version, "a1h");
    game.seats[bob].refused("not_your_turn").await;
    game.shuffle_to(game.version + 1).await;
    for (version, action, code) in [(game.version, "a5", "illegal_action"), (0, "a1h", "stale_version")] {
        game.seats[bob].act(&game.id, version, action);
        assert_eq!(game.seats[bob].refused(code).await["version"], game.version);
    }
    finish_shuffle(&cluster, &mut game).await;
}

async fn the_released_page_is_sent_on_for_its_files_only_while_a_node_has_them(first: Build, second: Build) {
    let mut cluster = mixed(first, second, Setup::default().set("drain.delay_secs", 0)).await;
    let released = usize::from(matches!(second, Build::Release));
    let (old, new) = (cluster.node(released).api(), cluster.node(1 - released).api());
    let folder = format!("/static/{}", old.get("/").await.header("etag").split('"').nth(1).unwrap());
    let (main, other) = (format!("{folder}/main.js"), format!("{folder}/net/api.js"));

    let script = new.get(&main).await;
    assert!(script.status == 200 && script.text.contains("location.reload()"), "{script:?}");
    let headers = ["content-type", "cache-control", "vary"].map(|name| script.header(name));
    assert_eq!(headers, ["text/javascript; charset=utf-8", "no-store", "*"]);

    let (mut path, file) = (other.clone(), old.get(&other).await.text);
    for attempt in 1..=15 {
        let reply = new.get(&path).await;
        assert_eq!(
            (reply.status, reply.header("cache-control"), reply.header("connection")),
            (307, "no-store", "close")
        );
        path = reply.header("location").to_owned();
        assert_eq!(path, format!("{other}?attempt={attempt}"));
        assert_eq!(old.get(&path).await.text, file);
    }
    let ours = format!("/static/{}/nothing.js", new.get("/").await.header("etag").split('"').nth(1).unwrap());
    for path in [path, format!("{other}?attempt=x"), "/static/nothing/main.js".into(), ours] {
        new.get(&path).await.expect(404);
    }

    cluster.node_mut(released).signal(Signal::Term);
    until("the release to be gone", async || new.get(&main).await.status == 404).await;
    new.get(&other).await.expect(404);
}

async fn an_invitation_and_its_rematch_cross_nodes(first: Build, second: Build) {
    let cluster = mixed(first, second, Setup::default()).await;
    let mut host = cluster.connect(0, &cluster.player("ada").await).await;
    let guest = cluster.connect(1, &cluster.player("bob").await).await;
    accept(&guest, &invite(&mut host).await);
    let mut game = Game::seated(host, guest).await;
    game.play("e2 e8").await;
    game.resign(0).await;

    let (ada, bob) = (game.seat_of("ada"), game.seat_of("bob"));
    game.seats[ada].about("rematch", &game.id);
    game.seats[bob].expect("rematch_offered").await;
    game.seats[bob].about("unrematch", &game.id);
    game.seats[ada].expect("rematch_withdrawn").await;
    game.seats[ada].about("rematch", &game.id);
    game.seats[bob].expect("rematch_offered").await;
    game.seats[bob].about("rematch", &game.id);
    let [one, other] = game.seats;
    let mut rematch = Game::seated(one, other).await;
    assert_eq!(rematch.seat_of("ada"), bob);
    rematch.play(FIRST_SEAT_WINS).await;
    assert_eq!(rematch.ended().await["rating_change"], json!([0, 0]));
    assert_eq!(history(&cluster.node(1).api(), "ada").await, [rematch.id, game.id]);
}

async fn a_seat_that_leaves_the_other_node_is_counted_down_and_forfeits(first: Build, second: Build) {
    let cluster = mixed(first, second, Setup::default().set("match.abandon_secs", 2)).await;
    let (game, _) = game_on(&cluster, 0).await;
    let bob = game.seat_of("bob");
    let mut ada = game.seats.into_iter().nth(1 - bob).unwrap();
    ada.until("a countdown", |told| told["seat"] == bob && told["forfeit_in_ms"].is_number()).await;
    let result = ada.result(&game.id).await;
    assert_eq!(json!([result["winner"], result["reason"]]), json!([1 - bob, "abandonment"]));
}

/// Either node may come to settle the match, and they must agree on what it changes.
async fn both_leaving_counts_while_a_node_would_count_it(first: Build, second: Build) {
    let cluster = mixed(first, second, Setup::default().set("match.abandon_secs", 2)).await;
    let (Game { id, names, seats, .. }, _) = game_on(&cluster, 0).await;
    drop(seats);
    for api in cluster.nodes.iter().map(|node| node.api()) {
        until("a result", async || api.game(&id).await["result"].is_object()).await;
        assert_eq!(api.game(&id).await["result"]["uncounted"], json!(null));
        assert_eq!(standing(&api, &names[0]).await, [1180, 0, 0, 1]);
    }
}

/// The release would not pass a nudge on, and would count the result of walking away.
async fn nudges_and_walking_away_wait_until_the_release_has_gone(first: Build, second: Build) {
    let quick = |setup: Setup| setup.set("match.nudge_after_secs", 1).set("match.walk_away_after_secs", 1);
    let mut cluster = mixed_with(first, second, Setup::default(), quick).await;
    let today = usize::from(matches!(second, Build::Today));
    let (mut game, [_, bob]) = game_on(&cluster, today).await;
    let (id, waiter) = (game.id.clone(), game.seat_of("ada"));
    game.shuffle_to(1 - waiter).await;
    for kind in ["nudge", "walk_away"] {
        game.seats[waiter].about(kind, &id);
        game.seats[waiter].refused("unavailable").await;
    }

    cluster.node_mut(1 - today).signal(Signal::Term);
    game.seats[1 - waiter].closed().await;
    reconnect(&mut game, &bob, &cluster, today).await;
    nudge(&mut game.seats[waiter], &id).await;
    assert_eq!(walk_away(&mut game.seats[waiter], &id).await["result"]["uncounted"], "stalling");
}

async fn blocks_and_bots_outlast_the_releases_writes(first: Build, second: Build) {
    let cluster = mixed(first, second, Setup::default()).await;
    let today = usize::from(matches!(second, Build::Today));
    let (ada, bob) = (cluster.player("ada").await, cluster.player("bob").await);
    cluster.player("eve").await;
    let api = cluster.node(today).api().bearer(&ada.token);
    api.put("/api/v1/me/blocks/eve").await.expect(204);
    for bot in [&ada, &bob] {
        declare_bot(cluster.node(today), bot).await;
    }
    // The release seats them, settles their match and writes the ladders.
    let (first, second) = (cluster.connect(1 - today, &ada).await, cluster.connect(1 - today, &bob).await);
    Game::queue(first, second).await.resign(0).await;

    assert_eq!(api.get("/api/v1/me/blocks").await.expect(200)["players"][0]["name"], "eve");
    assert_eq!(api.profile("ada").await["bot"], true);
    for node in &cluster.nodes {
        assert_eq!(node.api().get("/api/v1/ladder").await.expect(200)["total"], 0);
    }
}

async fn an_operator_ends_a_match_and_bans_a_player_from_the_other_node(first: Build, second: Build) {
    let cluster = mixed(first, second, Setup::default()).await;
    let (mut game, _) = game_on(&cluster, 0).await;
    let admin = cluster.node(1).admin();
    admin.post(&format!("/admin/matches/{}/end", game.id), json!({"loser": 0})).await.expect(200);
    assert_won(&cluster, &mut game, 1, &[]).await;
    admin.post("/admin/players/ada/ban", json!({})).await.expect(204);
    assert_eq!(game.seats[game.seat_of("ada")].closed().await, Some(4001));
}

async fn undo_waits_until_the_release_has_gone_and_outlasts_a_rollback(first: Build, second: Build) {
    let mut cluster = mixed(first, second, Setup::default()).await;
    let (today, release) = if matches!(second, Build::Today) { (1, 0) } else { (0, 1) };
    let (mut game, players) = game_on(&cluster, release).await;
    finish_shuffle(&cluster, &mut game).await;
    let (admin, path, why) =
        (cluster.node(today).admin(), format!("/admin/matches/{}", game.id), json!({"reason": "ours"}));
    let timeline = admin.get(&format!("{path}/timeline")).await.expect(200);
    assert_eq!((&timeline["complete"], &timeline["events"][2]["kind"]), (&json!(false), &json!("gap")));
    admin.post(&format!("{path}/void"), why.clone()).await.expect_failure(503, "unavailable");
    for name in ["eve", "fay"] {
        cluster.player(name).await;
    }
    // The release knows nothing of the end of the ban that it replaces.
    admin.post("/admin/players/eve/ban", json!({"days": 0.00001})).await.expect(204);
    for action in ["unban", "ban"] {
        cluster
            .node(release)
            .admin()
            .post(&format!("/admin/players/eve/{action}"), json!({}))
            .await
            .expect(204);
    }
    // It runs out whichever node leads.
    admin.post("/admin/players/fay/ban", json!({"days": 0.00001})).await.expect(204);
    until("the ban to run out", async || admin.get("/admin/players/fay").await.expect(200)["ban"].is_null())
        .await;

    cluster.node_mut(release).signal(Signal::Term);
    assert!(cluster.node_mut(release).exited().await.success());
    admin.post(&format!("{path}/void"), why.clone()).await.expect(200);
    until("the release's ban to be listed", async || {
        admin.get("/admin/bans").await.expect(200)["bans"][0]["player"] == "eve"
    })
    .await;

    // The release plays on from the mended scores, and its writes do not make the void count again.
    let back = cluster.add(Build::Release.running(cluster.setup.clone())).await;
    assert_eq!(standing(&cluster.node(back).api(), "ada").await, [1200, 0, 0, 0]);
    let mut next =
        Game::queue(cluster.connect(back, &players[0]).await, cluster.connect(back, &players[1]).await).await;
    next.resign(next.seat_of("bob")).await;
    cluster.node_mut(back).signal(Signal::Term);
    assert!(cluster.node_mut(back).exited().await.success());
    assert_eq!(admin.post(&format!("{path}/void"), why).await.expect(200)["count"], 0);
    assert_eq!(standing(&cluster.node(today).api(), "ada").await, [1220, 30, 1, 0]);
}

async fn a_killed_nodes_match_and_queue_are_taken_over(first: Build, second: Build) {
    let mut cluster = mixed(first, second, Setup::default()).await;
    let (mut game, [ada, _]) = game_on(&cluster, 0).await;
    game.shuffle_to(4).await;
    let mut waiting = cluster.connect(1, &cluster.player("cy").await).await;
    waiting.queue().await;

    cluster.kill(0);
    becomes_one(&cluster, 1, "barricade_matches_active").await;
    reconnect(&mut game, &ada, &cluster, 1).await;
    finish_shuffle(&cluster, &mut game).await;
    let newcomer = cluster.connect(1, &cluster.player("dee").await).await;
    newcomer.say("queue");
    Game::seated(waiting, newcomer).await.play("e2").await;
}

async fn a_node_drains_in_mid_match_and_the_deploy_is_rolled_back(first: Build, second: Build) {
    // No test outlasts this lease, so a match that moves was handed over.
    let mut cluster = mixed(first, second, Setup::default().set("cluster.lease_ms", 120_000)).await;
    let (mut game, players) = game_on(&cluster, 0).await;
    game.shuffle_to(3).await;

    drain(&mut cluster, 0, &mut game, &players[..1]).await;
    game.shuffle_to(8).await;
    cluster.add(first.running(cluster.setup.clone())).await;
    drain(&mut cluster, 1, &mut game, &players).await;
    finish_shuffle(&cluster, &mut game).await;
}

/// Drains a node, whose match and `players` go to the next one.
async fn drain(cluster: &mut Cluster, node: usize, game: &mut Game, players: &[Player]) {
    cluster.node_mut(node).signal(Signal::Term);
    for player in players {
        assert_eq!(game.seats[game.seat_of(&player.name)].closed().await, Some(1012));
        reconnect(game, player, cluster, node + 1).await;
    }
    assert!(cluster.node_mut(node).exited().await.success());
    becomes_one(cluster, node + 1, "barricade_matches_active").await;
}
