//! Friendly matches by invitation, and their races with each other and with the queue.

use std::time::Duration;

use barricade_testkit::steps::{accept, history, invite, standing};
use barricade_testkit::{Cluster, Game, SKEW_MS, Socket, Value, json, until};

use crate::matchmaking::socket_of;
use crate::play::another_id;
use crate::stores::Store;

on_both_stores![
    an_invitation_makes_one_friendly_match,
    two_tabs_that_invite_at_once_get_one_link,
    a_withdrawn_or_unknown_invitation_is_refused,
    an_expired_invitation_is_refused,
    accepting_ones_own_invitation_is_refused_and_spares_it,
    an_invitation_waits_while_either_player_cannot_play,
    accepting_ends_both_players_tickets,
    of_two_who_accept_at_once_one_is_seated_and_one_told_why,
    two_who_accept_each_others_invitations_get_one_match,
    accepting_while_the_queue_pairs_makes_one_match,
];

async fn seat_or_refusal(socket: &mut Socket) -> Value {
    socket
        .until("a seat or a refusal", |message| message["type"] == "state" || message["type"] == "refused")
        .await
}

/// Asserts that the page's route and the socket both refuse the invitation.
async fn assert_refused(cluster: &Cluster, guest: &mut Socket, code: &str, status: u16, why: &str) {
    cluster.node(1).api().get(&format!("/api/v1/invites/{code}")).await.expect_failure(status, why);
    accept(guest, code);
    guest.refused(why).await;
}

async fn an_invitation_makes_one_friendly_match(store: Store) {
    let cluster = store.start().await;
    let (mut host, guest) = (socket_of(&cluster, 0, "ada").await, socket_of(&cluster, 1, "bob").await);
    let code = invite(&mut host).await;
    assert_eq!(invite(&mut host).await, code);
    let api = cluster.node(1).api();
    let shown = api.get(&format!("/api/v1/invites/{code}")).await.expect(200);
    assert_eq!(shown["from"]["name"], "ada");
    assert!((3_500_000..=3_600_000 + SKEW_MS).contains(&shown["expires_in_ms"].as_u64().unwrap()));

    accept(&guest, &code);
    let mut game = Game::seated(host, guest).await;
    assert_eq!(game.start["ranked"], false);
    game.play("e2 e8").await;
    let friendly = json!({"winner": 1, "reason": "resignation", "rating_change": [0, 0], "trophy_change": [0, 0], "uncounted": null});
    assert_eq!(game.resign(0).await, friendly);

    for name in ["ada", "bob"] {
        assert_eq!(standing(&api, name).await, [1200, 0, 0, 0]);
        assert_eq!(history(&api, name).await, [game.id.as_str()]);
    }
    assert_eq!(api.get("/api/v1/ladder").await.expect(200)["total"], 0);
    let (host, guest) = (game.seat_of("ada"), game.seat_of("bob"));
    assert_refused(&cluster, &mut game.seats[guest], &code, 410, "invite_used").await;
    assert_ne!(invite(&mut game.seats[host]).await, code);
}

async fn a_withdrawn_or_unknown_invitation_is_refused(store: Store) {
    let cluster = store.start().await;
    let ada = cluster.player("ada").await;
    let (mut host, other_tab) = (cluster.connect(0, &ada).await, cluster.connect(1, &ada).await);
    let mut guest = socket_of(&cluster, 1, "bob").await;
    let code = invite(&mut host).await;
    for unknown in [&another_id(&code), "nonsense"] {
        assert_refused(&cluster, &mut guest, unknown, 404, "invite_unknown").await;
    }
    other_tab.say("uninvite");
    host.expect("uninvited").await;
    assert_refused(&cluster, &mut guest, &code, 404, "invite_unknown").await;
}

async fn an_expired_invitation_is_refused(store: Store) {
    let cluster = store.setting("matchmaking.invite_secs", 1).await;
    let (mut host, mut guest) = (socket_of(&cluster, 0, "ada").await, socket_of(&cluster, 1, "bob").await);
    let code = invite(&mut host).await;
    let path = format!("/api/v1/invites/{code}");
    until("the invitation to expire", async || cluster.node(1).api().get(&path).await.status != 200).await;
    assert_refused(&cluster, &mut guest, &code, 410, "invite_expired").await;
}

async fn accepting_ones_own_invitation_is_refused_and_spares_it(store: Store) {
    let cluster = store.start().await;
    let ada = cluster.player("ada").await;
    let (mut host, mut other_tab) = (cluster.connect(0, &ada).await, cluster.connect(1, &ada).await);
    let code = invite(&mut host).await;
    accept(&other_tab, &code);
    other_tab.refused("own_invite").await;
    let guest = socket_of(&cluster, 1, "bob").await;
    accept(&guest, &code);
    Game::seated(host, guest).await;
}

async fn an_invitation_waits_while_either_player_cannot_play(store: Store) {
    let cluster = store.start().await;
    let ada = cluster.player("ada").await;
    let (mut host, mut guest) = (cluster.connect(0, &ada).await, socket_of(&cluster, 1, "bob").await);
    let code = invite(&mut host).await;
    drop(host);
    cluster.metric_reaches("barricade_sockets", 1).await;
    accept(&guest, &code);
    guest.refused("opponent_away").await;

    let mut ranked = Game::queue(cluster.connect(0, &ada).await, socket_of(&cluster, 1, "eve").await).await;
    accept(&guest, &code);
    guest.refused("opponent_busy").await;
    let (eve, bobs) = (ranked.seat_of("eve"), invite(&mut guest).await);
    accept(&ranked.seats[eve], &bobs);
    ranked.seats[eve].refused("already_playing").await;

    ranked.resign(0).await;
    accept(&guest, &code);
    Game::seated(Vec::from(ranked.seats).remove(1 - eve), guest).await;
}

async fn accepting_ends_both_players_tickets(store: Store) {
    let cluster = store.setting("matchmaking.window_per_sec", 0).await;
    let mut host = socket_of(&cluster, 0, "ada").await;
    let mut guest = crate::matchmaking::rated_socket(&cluster, 1, "bob", 2000).await;
    let code = invite(&mut host).await;
    host.queue().await;
    guest.queue().await;
    cluster.metric_reaches("barricade_queue_depth", 2).await;
    accept(&guest, &code);
    let _game = Game::seated(host, guest).await;
    cluster.metric_reaches("barricade_queue_depth", 0).await;
}

async fn of_two_who_accept_at_once_one_is_seated_and_one_told_why(store: Store) {
    let cluster = store.start().await;
    for round in 0..10 {
        let mut host = socket_of(&cluster, round, &format!("ada{round}")).await;
        let code = invite(&mut host).await;
        let mut guests = [
            socket_of(&cluster, 0, &format!("bob{round}")).await,
            socket_of(&cluster, 1, &format!("eve{round}")).await,
        ];
        guests.iter().for_each(|guest| accept(guest, &code));

        let answers = [seat_or_refusal(&mut guests[0]).await, seat_or_refusal(&mut guests[1]).await];
        let seated = usize::from(answers[1]["type"] == "state");
        assert_eq!(answers[seated]["match"], host.expect("state").await["match"], "{answers:?}");
        assert_eq!(answers[1 - seated]["code"], "invite_used", "{answers:?}");
        invite(&mut guests[1 - seated]).await;
    }
    assert_eq!(cluster.metric("barricade_matches_started_total").await, 10.0);
}

async fn two_who_accept_each_others_invitations_get_one_match(store: Store) {
    let cluster = store.start().await;
    for round in 0..10 {
        let mut one = socket_of(&cluster, 0, &format!("ada{round}")).await;
        let mut other = socket_of(&cluster, 1, &format!("bob{round}")).await;
        let codes = (invite(&mut one).await, invite(&mut other).await);
        accept(&one, &codes.1);
        accept(&other, &codes.0);
        Game::seated(one, other).await.play("e2").await;
    }
    assert_eq!(cluster.metric("barricade_matches_started_total").await, 10.0);
}

async fn accepting_while_the_queue_pairs_makes_one_match(store: Store) {
    let cluster = store.setting("matchmaking.wave_ms", 20).await;
    let (mut by_invitation, mut by_queue) = (0, 0);
    // The delay homes in on the moment of pairing, whatever the machine's speed.
    let mut delay = Duration::from_millis(8);
    for round in 0.. {
        if round >= 20 && by_invitation > 0 && by_queue > 0 {
            break;
        }
        assert!(
            round < 200,
            "the invitation won {by_invitation} times and the queue {by_queue}: there was no race"
        );
        let mut host = socket_of(&cluster, round, &format!("ada{round}")).await;
        let mut guest = socket_of(&cluster, round + 1, &format!("bob{round}")).await;
        let eve = cluster.player(&format!("eve{round}")).await;
        let mut third = cluster.connect(round, &eve).await;
        let code = invite(&mut host).await;
        third.queue().await;
        let queued = std::time::Instant::now();
        guest.queue().await;
        tokio::time::sleep(delay).await;
        accept(&guest, &code);

        let state = guest.expect("state").await;
        if state["ranked"] == false {
            assert_eq!(host.expect("state").await["match"], state["match"]);
            let waited = queued.elapsed().as_millis() as u64;
            // The node that stamped the ticket is asked, since another's clock may be behind.
            let hello = cluster.connect(round, &eve).await.hello;
            assert!(
                hello["waited_ms"].as_u64().is_some_and(|ms| ms + 5 >= waited),
                "lost their place: {hello}"
            );
            host = socket_of(&cluster, round, &format!("mal{round}")).await;
            host.say("queue");
            assert_eq!(Game::seated(third, host).await.start["ranked"], true);
            by_invitation += 1;
            delay = delay.mul_f64(1.4);
        } else {
            assert_eq!(third.expect("state").await["match"], state["match"]);
            if !guest.seen.iter().any(|message| message["code"] == "already_playing") {
                guest.refused("already_playing").await;
            }
            // The invitation was not used up.
            let next = socket_of(&cluster, round, &format!("mal{round}")).await;
            accept(&next, &code);
            assert_eq!(Game::seated(host, next).await.start["ranked"], false);
            by_queue += 1;
            delay = delay.mul_f64(0.6);
        }
    }
    cluster.metric_reaches("barricade_matches_started_total", 2 * (by_invitation + by_queue)).await;
}

async fn two_tabs_that_invite_at_once_get_one_link(store: Store) {
    let cluster = store.start().await;
    for round in 0..10 {
        let ada = cluster.player(&format!("ada{round}")).await;
        let mut tabs = [cluster.connect(0, &ada).await, cluster.connect(1, &ada).await];
        tabs.iter().for_each(|tab| tab.say("invite"));
        let link = tabs[0].expect("invited").await["invite"].take();
        assert_eq!(tabs[0].expect("invited").await["invite"], link);
        cluster.node(1).api().get(&format!("/api/v1/invites/{}", link.as_str().unwrap())).await.expect(200);
    }
}
