//! Offering, withdrawing and starting a rematch.

use std::time::Duration;

use barricade_testkit::steps::{accept, history, invite, standing};
use barricade_testkit::{Cluster, Game, HEAD_START, Player, Socket, json};

use crate::abandonment::game_with_players;
use crate::matchmaking::socket_of;
use crate::stores::Store;

on_both_stores![
    a_rematch_is_friendly_with_the_seats_swapped,
    both_pressing_rematch_together_makes_one_match,
    an_offer_ends_when_either_declines_or_queues,
    queueing_announces_the_withdrawal_before_the_ticket,
    an_offer_ends_when_either_leaves,
    a_withdrawal_says_who_caused_it_and_how,
    an_offer_made_while_leaving_is_not_left_standing,
    a_refused_rematch_spares_the_ticket,
    only_its_players_rematch_a_finished_match,
];

async fn finished(cluster: &Cluster, first: &str, second: &str) -> Game {
    let mut game = cluster.game(first, second).await;
    game.resign(1).await;
    game
}

async fn offer(game: &mut Game, seat: usize) {
    game.seats[seat].about("rematch", &game.id);
    assert_eq!(game.seats[seat].expect("rematch_pending").await["match"], game.id);
    assert_eq!(game.seats[1 - seat].expect("rematch_offered").await["match"], game.id);
    finish_requests(&mut game.seats[seat]).await;
}

/// An offer that ends while it is still being announced is withdrawn a second time, without a reason.
async fn finish_requests(socket: &mut Socket) {
    // Requests of this kind are handled in order, and this one is always refused.
    accept(socket, "none");
    socket.refused("invite_unknown").await;
}

async fn next_game(game: Game) -> Game {
    let [one, other] = game.seats;
    let next = Game::seated(one, other).await;
    assert_ne!(next.id, game.id);
    assert_eq!([&next.names[1], &next.names[0]], game.names.each_ref());
    assert_eq!(next.start["ranked"], false);
    next
}

async fn a_rematch_is_friendly_with_the_seats_swapped(store: Store) {
    let cluster = store.start().await;
    let mut ranked = finished(&cluster, "ada", "bob").await;
    offer(&mut ranked, 1).await;
    ranked.seats[1].about("rematch", &ranked.id);
    ranked.seats[1].expect("rematch_pending").await;
    assert_eq!(cluster.metric("barricade_matches_started_total").await, 1.0);
    ranked.seats[0].about("rematch", &ranked.id);

    let first = ranked.id.clone();
    let mut rematch = next_game(ranked).await;
    rematch.play("e2").await;
    // Histories go by the time of the end, which another node may stamp.
    tokio::time::sleep(HEAD_START).await;
    assert_eq!(rematch.resign(1).await["rating_change"], json!([0, 0]));
    let api = cluster.node(1).api();
    assert_eq!(standing(&api, &rematch.names[0]).await, [1180, 0, 0, 1]);
    assert_eq!(standing(&api, &rematch.names[1]).await, [1220, 30, 1, 0]);
    assert_eq!(history(&api, "ada").await, [rematch.id, first]);
}

async fn both_pressing_rematch_together_makes_one_match(store: Store) {
    let cluster = store.start().await;
    let mut game = finished(&cluster, "ada", "bob").await;
    for _ in 0..20 {
        game.seats.iter().for_each(|socket| socket.about("rematch", &game.id));
        game = next_game(game).await;
        game.play("e2").await;
        game.resign(0).await;
    }
    assert_eq!(cluster.metric("barricade_matches_started_total").await, 21.0);
    assert_eq!(history(&cluster.node(1).api(), "bob").await.len(), 21);
}

async fn an_offer_ends_when_either_declines_or_queues(store: Store) {
    let cluster = store.start().await;
    let mut game = finished(&cluster, "ada", "bob").await;
    // Each offer comes from the other seat, so one that had survived would start a match.
    for (round, (kind, by)) in
        [("unrematch", 0), ("unrematch", 0), ("queue", 1), ("queue", 1)].into_iter().enumerate()
    {
        offer(&mut game, round % 2).await;
        game.seats[by].about(kind, &game.id);
        for socket in &mut game.seats {
            assert_eq!(socket.expect("rematch_withdrawn").await["match"], game.id);
        }
        game.seats[by].say("unqueue");
        game.seats[by].expect("unqueued").await;
    }
    offer(&mut game, 0).await;
    assert_eq!(cluster.metric("barricade_matches_started_total").await, 1.0);
}

async fn queueing_announces_the_withdrawal_before_the_ticket(store: Store) {
    let cluster = store.start().await;
    let mut game = finished(&cluster, "ada", "bob").await;
    offer(&mut game, 0).await;
    game.seats[1].queue().await;
    let seen = &game.seats[1].seen;
    assert_eq!(seen[seen.len() - 2]["type"], "rematch_withdrawn");
}

async fn an_offer_ends_when_either_leaves(store: Store) {
    let cluster = store.start().await;
    for leaver in [0, 1] {
        let mut game = finished(&cluster, &format!("ada{leaver}"), &format!("bob{leaver}")).await;
        offer(&mut game, 0).await;
        let mut stayer = Vec::from(game.seats).remove(1 - leaver);
        stayer.expect("rematch_withdrawn").await;
        stayer.about("rematch", &game.id);
        stayer.refused("opponent_away").await;
    }
}

async fn assert_withdrawn(socket: &mut Socket, by: &Player, reason: &str) {
    let withdrawn = socket.expect("rematch_withdrawn").await;
    assert_eq!(json!([withdrawn["by"], withdrawn["reason"]]), json!([by.id, reason]));
}

async fn a_withdrawal_says_who_caused_it_and_how(store: Store) {
    let cluster = store.start().await;
    let (mut game, players) = game_with_players(&cluster).await;
    game.resign(0).await;
    for (kind, by, reason) in
        [("unrematch", 0, "cancelled"), ("unrematch", 1, "cancelled"), ("queue", 1, "moved_on")]
    {
        offer(&mut game, 0).await;
        game.seats[by].about(kind, &game.id);
        for socket in &mut game.seats {
            assert_withdrawn(socket, &players[by], reason).await;
        }
    }
    game.seats[1].say("unqueue");
    game.seats[1].expect("unqueued").await;

    offer(&mut game, 0).await;
    let mut stayer = Vec::from(game.seats).remove(0);
    assert_withdrawn(&mut stayer, &players[1], "left").await;

    let mut back = cluster.connect(0, &players[1]).await;
    back.about("rematch", &game.id);
    stayer.expect("rematch_offered").await;
    let friend = socket_of(&cluster, 1, "eve").await;
    accept(&friend, &invite(&mut back).await);
    assert_withdrawn(&mut stayer, &players[1], "moved_on").await;
}

async fn an_offer_made_while_leaving_is_not_left_standing(store: Store) {
    let cluster = store.start().await;
    let (mut game, players) = game_with_players(&cluster).await;
    game.resign(1).await;
    let mut stayer = Vec::from(game.seats).remove(1);
    for round in 0..40 {
        let leaver = cluster.connect(round, &players[0]).await;
        leaver.about("rematch", &game.id);
        tokio::time::sleep(Duration::from_micros(100 * round as u64)).await;
        drop(leaver);
        cluster.metric_reaches("barricade_sockets", 1).await;
        let last = stayer.flush().await.pop();
        if last.is_some_and(|message| message["type"] == "rematch_offered") {
            stayer.expect("rematch_withdrawn").await;
        }
    }
    assert!(stayer.seen.iter().any(|message| message["type"] == "rematch_offered"), "no offer was made");
}

async fn a_refused_rematch_spares_the_ticket(store: Store) {
    let cluster = store.start().await;
    let mut game = finished(&cluster, "ada", "bob").await;
    offer(&mut game, 0).await;
    let mut stayer = Vec::from(game.seats).remove(0);
    stayer.expect("rematch_withdrawn").await;
    stayer.queue().await;
    stayer.about("rematch", &game.id);
    stayer.refused("opponent_away").await;
    let newcomer = socket_of(&cluster, 1, "eve").await;
    newcomer.say("queue");
    Game::seated(stayer, newcomer).await;
}

async fn only_its_players_rematch_a_finished_match(store: Store) {
    let cluster = store.start().await;
    let mut game = cluster.game("ada", "bob").await;
    game.seats[0].about("rematch", &game.id);
    game.seats[0].refused("match_live").await;
    game.resign(0).await;

    let mut stranger = socket_of(&cluster, 1, "eve").await;
    stranger.about("rematch", &game.id);
    stranger.refused("not_seated").await;
    stranger.about("rematch", "no-such-match");
    stranger.refused("not_found").await;

    let [mut free, other] = game.seats;
    let mut elsewhere = Game::queue(other, stranger).await;
    free.about("rematch", &game.id);
    free.refused("opponent_busy").await;
    let busy = elsewhere.seat_of(&game.names[1]);
    elsewhere.seats[busy].about("rematch", &game.id);
    elsewhere.seats[busy].refused("already_playing").await;
}
