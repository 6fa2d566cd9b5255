//! Seats that are away, and seats that stall. Only lower bounds on time are asserted.

use std::time::{Duration, Instant};

use barricade_testkit::steps::standing;
use barricade_testkit::{Cluster, Game, Player, SKEW_MS, Setup, Socket, Value, eventually, json};
use tokio::time::sleep;

use crate::stores::Store;

on_both_stores![
    a_seat_that_stays_away_forfeits_whoever_is_to_move,
    coming_back_cancels_the_countdown,
    second_tab_keeps_the_seat_present,
    with_both_away_the_first_to_leave_forfeits,
    with_both_leaving_together_the_seat_to_move_forfeits_uncounted,
    going_silent_together_is_leaving_together,
    a_connection_that_dies_silently_counts_as_away,
    a_connected_player_may_think_for_ever,
    a_stalling_seat_forfeits_when_the_operator_says_so,
];

/// A ranked match across nodes 0 and 1, with its players by seat.
pub async fn game_with_players(cluster: &Cluster) -> (Game, [Player; 2]) {
    let mut players = [cluster.player("ada").await, cluster.player("bob").await];
    let game = cluster.meet(&players[0], &players[1]).await;
    players.rotate_left(game.seat_of("ada"));
    (game, players)
}

async fn countdown(socket: &mut Socket, seat: usize) -> u64 {
    let is_countdown =
        |m: &Value| m["type"] == "presence" && m["seat"] == seat && m["forfeit_in_ms"].is_u64();
    socket.until("a countdown", is_countdown).await["forfeit_in_ms"].as_u64().unwrap()
}

pub async fn stored_result(cluster: &Cluster, id: &str) -> Value {
    let api = cluster.node(1).api();
    eventually("a result", async || Some(api.game(id).await["result"].clone()).filter(Value::is_object)).await
}

#[track_caller]
fn assert_won(result: &Value, winner: usize, reason: &str) {
    assert_eq!((&result["winner"], &result["reason"]), (&json!(winner), &json!(reason)));
}

async fn a_seat_that_stays_away_forfeits_whoever_is_to_move(store: Store) {
    let cluster = store.setting("match.abandon_secs", 2).await;
    let leave = async |game: Game, seat: usize| {
        let mut sockets = Vec::from(game.seats);
        let left = Instant::now();
        sockets.remove(seat);
        assert!(countdown(&mut sockets[0], seat).await <= 2000);
        let result = sockets[0].expect("ended").await["result"].clone();
        assert!(
            left.elapsed() >= Duration::from_millis(2000 - SKEW_MS),
            "forfeited after {:?}",
            left.elapsed()
        );
        assert_won(&result, 1 - seat, "abandonment");
        let leaver = cluster.node(0).api().profile(&game.names[seat]).await;
        assert_eq!((&leaver["rating"], &leaver["losses"]), (&json!(1180), &json!(1)));
    };
    let games = (cluster.game("ada", "bob").await, cluster.game("eve", "mal").await);
    tokio::join!(leave(games.0, 0), leave(games.1, 1));
    cluster.metric_reaches("barricade_seats_away", 0).await;
}

async fn coming_back_cancels_the_countdown(store: Store) {
    let cluster = store.setting("match.abandon_secs", 4).await;
    let (Game { id, seats: [mut stayer, leaver], .. }, players) = game_with_players(&cluster).await;
    drop(leaver);
    let remaining = countdown(&mut stayer, 1).await;
    let deadline = tokio::time::Instant::now() + Duration::from_millis(remaining);
    stayer.act(&id, 0, "e2");
    stayer.reaches(&id, 1).await;
    assert!(cluster.node(1).api().game(&id).await["forfeit_in_ms"][1].as_u64().unwrap() <= 4000 + SKEW_MS);

    let mut returned = cluster.connect(0, &players[1]).await;
    assert_eq!(returned.expect("state").await["actions"], json!(["e2"]));
    let back = stayer.expect("presence").await;
    assert_eq!((&back["seat"], &back["forfeit_in_ms"]), (&json!(1), &json!(null)));

    tokio::time::sleep_until(deadline + Duration::from_millis(500)).await;
    returned.act(&id, 1, "e8");
    assert_eq!(stayer.expect("acted").await["action"], "e8");
    assert_eq!(cluster.node(1).api().game(&id).await["forfeit_in_ms"], json!([null, null]));
}

async fn second_tab_keeps_the_seat_present(store: Store) {
    let cluster = store.setting("match.abandon_secs", 1).await;
    let (mut game, players) = game_with_players(&cluster).await;
    let ada = game.seat_of("ada");
    game.seats[ada] = cluster.connect(1, &players[ada]).await;
    cluster.metric_reaches("barricade_sockets", 2).await;
    sleep(Duration::from_millis(1500)).await;
    game.play("e2 e8").await;
    let is_countdown = |message: &Value| message["type"] == "presence" && message["forfeit_in_ms"].is_u64();
    assert!(!game.seats[1 - ada].seen.iter().any(is_countdown));
}

/// Seat 1 leaves, then seat 0, which is to move. Returns the result, and how long seat 0 had been away.
async fn both_leave(store: Store, setup: Setup, apart: Duration) -> (Value, Duration) {
    let cluster = store.with(setup).await;
    let (Game { id, seats: [mut to_move, other], .. }, players) = game_with_players(&cluster).await;
    drop(other);
    countdown(&mut to_move, 1).await;
    sleep(apart).await;
    let left = Instant::now();
    drop(to_move);
    let result = stored_result(&cluster, &id).await;
    let away = left.elapsed();

    let mut returned = cluster.connect(1, &players[0]).await;
    returned.about("sync", &id);
    assert_eq!(returned.result(&id).await, result);
    let (api, is_counted) = (cluster.node(0).api(), result["uncounted"].is_null());
    for player in &players {
        assert_eq!(standing(&api, &player.name).await != [1200, 0, 0, 0], is_counted);
        let history = api.get(&format!("/api/v1/players/{}/matches", player.name)).await.expect(200);
        assert_eq!(history["matches"][0]["result"], result);
    }
    assert_eq!(api.get("/api/v1/ladder").await.expect(200)["total"], if is_counted { 2 } else { 0 });
    returned.queue().await;
    (result, away)
}

async fn with_both_away_the_first_to_leave_forfeits(store: Store) {
    let setup = Setup::default().set("match.abandon_secs", 4);
    let (result, _) = both_leave(store, setup, Duration::from_millis(2300)).await;
    assert_won(&result, 0, "abandonment");
    assert_eq!((&result["uncounted"], &result["rating_change"]), (&json!(null), &json!([20, -20])));
}

fn both_left() -> Value {
    json!({
        "winner": 1, "reason": "abandonment", "rating_change": [0, 0], "trophy_change": [0, 0],
        "uncounted": "both_left",
    })
}

async fn with_both_leaving_together_the_seat_to_move_forfeits_uncounted(store: Store) {
    let setup = Setup::default().set("match.abandon_secs", 3);
    let (result, away) = both_leave(store, setup, Duration::from_millis(300)).await;
    assert_eq!(result, both_left());
    assert!(away >= Duration::from_millis(3000 - SKEW_MS), "it had only {away:?} of its own countdown");
}

/// They were last heard over `match.together_secs` apart, and so time out that far apart.
async fn going_silent_together_is_leaving_together(store: Store) {
    let setup = Setup::default().set("match.abandon_secs", 5).set("match.together_secs", 0);
    let cluster = store.with(setup.set("socket.timeout_secs", 9)).await;
    let mut game = cluster.game("ada", "bob").await;
    game.seats[1].flush().await;
    game.seats[1].freeze().await;
    sleep(Duration::from_secs(2)).await;
    game.seats[0].flush().await;
    game.seats[0].freeze().await;
    assert_eq!(stored_result(&cluster, &game.id).await, both_left());
}

async fn a_connection_that_dies_silently_counts_as_away(store: Store) {
    let cluster =
        store.with(Setup::default().set("match.abandon_secs", 1).set("socket.timeout_secs", 3)).await;
    let mut game = cluster.game("ada", "bob").await;
    game.seats[0].freeze().await;
    // Seat 1 sends nothing but pongs meanwhile, and stays.
    countdown(&mut game.seats[1], 0).await;
    assert_won(&game.seats[1].result(&game.id).await, 1, "abandonment");
    cluster.metric_reaches("barricade_sockets", 1).await;
}

async fn a_connected_player_may_think_for_ever(store: Store) {
    let cluster = store.setting("match.abandon_secs", 1).await;
    let mut game = cluster.game("ada", "bob").await;
    sleep(Duration::from_secs(2)).await;
    assert_eq!(cluster.node(1).api().game(&game.id).await["idle_forfeit_in_ms"], json!(null));
    game.play("e2").await;
}

async fn a_stalling_seat_forfeits_when_the_operator_says_so(store: Store) {
    let cluster = store.setting("match.idle_forfeit_secs", 3).await;
    let mut game = cluster.game("ada", "bob").await;
    sleep(Duration::from_millis(500)).await;
    let acted = Instant::now();
    game.play("e2").await;
    for socket in &mut game.seats {
        let warning =
            socket.until("a warning", |message| message["type"] == "idle" && message["seat"] == 1).await;
        assert!(warning["forfeit_in_ms"].as_u64().unwrap() <= 3000);
    }
    let result = game.ended().await;
    assert!(
        acted.elapsed() >= Duration::from_millis(3000 - SKEW_MS),
        "forfeited after {:?}",
        acted.elapsed()
    );
    assert_won(&result, 0, "idle");
    assert_eq!(result["rating_change"], json!([20, -20]));
}

#[tokio::test]
async fn the_idle_countdown_shows_only_in_its_last_minute() {
    let cluster = Store::Embedded.setting("match.idle_forfeit_secs", 62).await;
    let start = Instant::now();
    let mut game = cluster.game("ada", "bob").await;
    let warning = game.seats[1].expect("idle").await;
    assert!(start.elapsed() >= Duration::from_millis(1990));
    assert!(warning["forfeit_in_ms"].as_u64().unwrap() <= 60_000);
    assert!(cluster.node(0).api().game(&game.id).await["idle_forfeit_in_ms"].is_u64());
}
