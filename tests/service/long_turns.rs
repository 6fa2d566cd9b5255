//! Nudges, their answers, and walking away. Only lower bounds on time are asserted.

use std::time::{Duration, Instant};

use barricade_testkit::steps::{nudge, nudged, standing, walk_away};
use barricade_testkit::{Api, Cluster, Flow, Game, Proxy, Setup, Value, json};
use futures_util::future::join_all;
use tokio::time::{sleep, sleep_until};

use crate::abandonment::game_with_players;
use crate::stores::Store;

on_both_stores![
    a_nudge_is_for_the_waiting_seat_once_its_time_has_come,
    an_answer_or_an_action_ends_a_nudge,
    an_unanswered_nudge_forfeits_and_coming_back_does_not_answer_it,
    a_nudge_starts_again_if_nobody_can_be_reached,
    an_answer_that_a_hung_proxy_held_until_after_the_end_counts,
    walking_away_is_uncounted_however_often_the_staller_answers,
    what_is_turned_off_is_refused,
    an_answer_against_the_end_of_the_countdown_ends_one_way_once,
    walking_away_against_an_action_ends_one_way_once,
];

const SECOND: Duration = Duration::from_secs(1);

fn setup(nudge_secs: u64, answer_secs: u64, walk_away_secs: u64) -> Setup {
    Setup::default()
        .set("match.nudge_after_secs", nudge_secs)
        .set("match.abandon_secs", answer_secs)
        .set("match.walk_away_after_secs", walk_away_secs)
}

fn count(messages: &[Value], kind: &str) -> usize {
    messages.iter().filter(|message| message["type"] == kind).count()
}

async fn a_nudge_is_for_the_waiting_seat_once_its_time_has_come(store: Store) {
    let cluster = store.start().await;
    let Game { id, seats: [mut mover, mut waiter], start, .. } = cluster.game("ada", "bob").await;
    let waiting = &start["waiting"];
    let lengths = json!([waiting["nudge_after_ms"], waiting["walk_away_after_ms"], waiting["forfeit_in_ms"]]);
    assert_eq!(lengths, json!([120_000, 900_000, null]));

    let mut stranger = cluster.connect(1, &cluster.player("eve").await).await;
    for (kind, field, most) in [("nudge", "nudge_in_ms", 120_000), ("walk_away", "walk_away_in_ms", 900_000)]
    {
        waiter.about(kind, &id);
        let wait = waiter.refused("too_early").await["retry_in_ms"].as_u64().unwrap();
        let shown = waiting[field].as_u64().unwrap();
        assert!(most / 2 < wait && shown <= most, "{kind}: {wait}, {shown}");
        mover.about(kind, &id);
        mover.refused("not_your_turn").await;
        stranger.about(kind, &id);
        stranger.refused("not_seated").await;
    }
    waiter.about("here", &id);
    waiter.refused("not_your_turn").await;
    assert_eq!(count(&mover.seen, "nudged"), 0);

    mover.about("resign", &id);
    waiter.expect("ended").await;
    waiter.about("nudge", &id);
    waiter.refused("match_over").await;
    assert_eq!(waiter.expect("state").await["waiting"], json!(null));
}

async fn an_answer_or_an_action_ends_a_nudge(store: Store) {
    let (cluster, began) = (store.with(setup(1, 90, 900)).await, Instant::now());
    let mut game = cluster.game("ada", "bob").await;
    let id = game.id.clone();
    assert!(nudge(&mut game.seats[1], &id).await <= 90_000 && began.elapsed() >= SECOND);
    assert!(nudged(&mut game.seats[0], 0).await.is_some());
    game.seats[1].about("nudge", &id);
    game.seats[1].refused("too_early").await;

    let answered = Instant::now();
    game.seats[0].about("here", &id);
    for socket in &mut game.seats {
        assert_eq!(nudged(socket, 0).await, None);
    }
    nudge(&mut game.seats[1], &id).await;
    assert!(answered.elapsed() >= SECOND);

    let acted = Instant::now();
    game.play("e2").await;
    for socket in &mut game.seats {
        assert_eq!(nudged(socket, 0).await, None);
    }
    nudge(&mut game.seats[0], &id).await;
    assert!(acted.elapsed() >= SECOND && nudged(&mut game.seats[1], 1).await.is_some());
    assert_eq!(cluster.metric(r#"barricade_fair_play_total{event="nudge"}"#).await, 3.0);
}

async fn an_unanswered_nudge_forfeits_and_coming_back_does_not_answer_it(store: Store) {
    let cluster = store.with(setup(1, 3, 900)).await;
    let (mut game, players) = game_with_players(&cluster).await;
    // Nothing happens unless the waiting player asks.
    sleep(4 * SECOND + SECOND / 2).await;
    let asked = Instant::now();
    nudge(&mut game.seats[1], &game.id).await;

    game.seats[0] = cluster.connect(1, &players[0]).await;
    assert!(game.seats[0].expect("state").await["waiting"]["forfeit_in_ms"].is_u64());
    assert!(nudged(&mut game.seats[0], 0).await.is_some());
    let expected = json!({
        "winner": 1, "reason": "abandonment", "rating_change": [-20, 20], "trophy_change": [0, 30], "uncounted": null,
    });
    assert_eq!(game.ended().await, expected);
    assert!(asked.elapsed() >= 3 * SECOND);
    assert_eq!(cluster.metric(r#"barricade_fair_play_total{event="nudge_unanswered"}"#).await, 1.0);
}

/// As when the proxy hangs, and then when it stops.
async fn a_nudge_starts_again_if_nobody_can_be_reached(store: Store) {
    let cluster = store.with(setup(1, 4, 900).set("matchmaking.confirm_secs", 1)).await;
    let (mut game, players) = game_with_players(&cluster).await;
    nudge(&mut game.seats[1], &game.id).await;
    let mut spectator = cluster.node(1).api().socket().await;
    spectator.about("watch", &game.id);
    nudged(&mut spectator, 0).await;
    for socket in &game.seats {
        socket.freeze().await;
    }
    assert!(nudged(&mut spectator, 0).await.is_some());

    sleep(2 * SECOND).await;
    drop(game.seats);
    sleep(2 * SECOND + SECOND / 2).await;
    let (returned, mut mover) = (Instant::now(), cluster.connect(0, &players[0]).await);
    let _waiter = cluster.connect(1, &players[1]).await;
    assert_eq!(mover.result(&game.id).await["winner"], 1);
    assert!(returned.elapsed() >= 4 * SECOND);
}

async fn an_answer_that_a_hung_proxy_held_until_after_the_end_counts(store: Store) {
    let cluster = store.with(setup(1, 2, 900)).await;
    let (proxy, mut sockets) = (Proxy::start(cluster.node(1).address).await, Vec::new());
    for name in ["ada", "bob"] {
        sockets.push(Api::new(proxy.address).bearer(&cluster.player(name).await.token).socket().await);
    }
    let mut game = Game::queue(sockets.remove(0), sockets.remove(0)).await;
    let left_ms = nudge(&mut game.seats[1], &game.id).await;
    proxy.set(Flow::Stalled);
    game.seats[0].about("here", &game.id);
    sleep(Duration::from_millis(left_ms + 500)).await;
    proxy.set(Flow::Open);
    let is_outcome =
        |m: &Value| m["type"] == "ended" || m["type"] == "nudged" && m["forfeit_in_ms"].is_null();
    assert_eq!(game.seats[1].until("an outcome", is_outcome).await["type"], "nudged");
}

async fn walking_away_is_uncounted_however_often_the_staller_answers(store: Store) {
    let cluster = store.with(setup(1, 90, 3)).await;
    let mut game = cluster.game("ada", "bob").await;
    let (id, began) = (game.id.clone(), Instant::now());
    game.play("e2").await;
    for _ in 0..3 {
        nudge(&mut game.seats[0], &id).await;
        game.seats[1].about("here", &id);
        assert_eq!(nudged(&mut game.seats[0], 1).await, None);
    }
    game.seats[0].about("walk_away", &id);
    let expected = json!({
        "winner": 1, "reason": "resignation", "rating_change": [0, 0], "trophy_change": [0, 0], "uncounted": "stalling",
    });
    assert_eq!(game.ended().await, expected);
    assert!(began.elapsed() >= 3 * SECOND);
    let api = cluster.node(1).api();
    for name in ["ada", "bob"] {
        assert_eq!(standing(&api, name).await, [1200, 0, 0, 0]);
        let history = api.get(&format!("/api/v1/players/{name}/matches")).await.expect(200);
        assert_eq!(history["matches"][0]["result"], expected);
    }
    assert_eq!(api.get("/api/v1/ladder").await.expect(200)["total"], 0);
}

async fn what_is_turned_off_is_refused(store: Store) {
    let cluster = store.with(setup(0, 90, 0)).await;
    let mut game = cluster.game("ada", "bob").await;
    assert!(game.start["waiting"].as_object().unwrap().values().all(Value::is_null));
    for kind in ["nudge", "walk_away"] {
        game.seats[1].about(kind, &game.id);
        assert_eq!(game.seats[1].refused("too_early").await["retry_in_ms"], json!(null));
    }
}

async fn games(cluster: &Cluster, count: usize) -> Vec<Game> {
    let mut games = Vec::new();
    for number in 0..count {
        games.push(cluster.game(&format!("ada{number}"), &format!("bob{number}")).await);
    }
    games
}

/// Both seats have the one result, once, and it has counted once or not at all.
async fn assert_ended_once(cluster: &Cluster, game: &mut Game) -> Value {
    let result = game.ended().await;
    for (seat, socket) in game.seats.iter_mut().enumerate() {
        socket.flush().await;
        assert_eq!(count(&socket.seen, "ended"), 1);
        let [_, _, wins, losses] = standing(&cluster.node(seat).api(), &game.names[seat]).await;
        assert_eq!(wins + losses, i64::from(result["uncounted"].is_null()));
    }
    assert_eq!(cluster.node(1).api().game(&game.id).await["result"], result);
    result
}

async fn an_answer_against_the_end_of_the_countdown_ends_one_way_once(store: Store) {
    let cluster = store.with(setup(1, 2, 900)).await;
    let race = async |(mut game, offset_ms): (Game, i64)| {
        let (id, left_ms) = (game.id.clone(), nudge(&mut game.seats[1], &game.id).await);
        sleep(Duration::from_millis(left_ms.saturating_add_signed(offset_ms))).await;
        game.seats[0].about("here", &id);
        let is_outcome =
            |m: &Value| m["type"] == "ended" || m["type"] == "nudged" && m["forfeit_in_ms"].is_null();
        let was_in_time = game.seats[1].until("an outcome", is_outcome).await["type"] == "nudged";
        if was_in_time {
            game.play("e2").await;
            game.seats[1].about("resign", &id);
        }
        let result = assert_ended_once(&cluster, &mut game).await;
        assert_eq!(result["reason"], if was_in_time { "resignation" } else { "abandonment" });
        was_in_time
    };
    // The node waits 300 ms for an answer that is on its way.
    let offsets = [-2000, -2, 0, 2, 290, 298, 302, 306, 310, 315, 325, 3000];
    let outcomes = join_all(games(&cluster, offsets.len()).await.into_iter().zip(offsets).map(race)).await;
    assert!(outcomes.contains(&true) && outcomes.contains(&false), "{outcomes:?}");
}

async fn walking_away_against_an_action_ends_one_way_once(store: Store) {
    let cluster = store.with(setup(1, 90, 1)).await;
    let mut games = games(&cluster, 12).await;
    sleep(SECOND).await;
    for (game, number) in games.iter_mut().zip(0..) {
        let (id, at) = (game.id.clone(), tokio::time::Instant::now() + Duration::from_millis(5));
        let [mover, waiter] = &mut game.seats;
        let (_, answer) = tokio::join!(
            async {
                sleep_until(at).await;
                mover.act(&id, 0, "e2");
            },
            async {
                sleep(Duration::from_millis(number)).await;
                walk_away(waiter, &id).await
            }
        );
        let has_walked = answer["type"] == "ended";
        if has_walked {
            mover.refused("match_over").await;
        } else {
            assert_eq!(answer["code"], "not_your_turn");
            waiter.about("resign", &id);
        }
        let result = assert_ended_once(&cluster, game).await;
        assert_eq!(result["uncounted"], json!(has_walked.then_some("stalling")));
        assert_eq!(cluster.node(0).api().game(&id).await["version"], u64::from(!has_walked));
    }
}

#[tokio::test]
async fn a_nudge_and_the_turns_age_outlast_a_restart_of_the_embedded_store() {
    let mut cluster = Cluster::embedded(setup(2, 90, 600)).await;
    let (mut game, players) = game_with_players(&cluster).await;
    nudge(&mut game.seats[1], &game.id).await;
    cluster.node_mut(0).restart().await;
    let waiting = cluster.connect(0, &players[0]).await.expect("state").await["waiting"].take();
    assert!(
        waiting["forfeit_in_ms"].is_u64() && waiting["walk_away_in_ms"].as_u64() <= Some(598_000),
        "{waiting}"
    );
}
