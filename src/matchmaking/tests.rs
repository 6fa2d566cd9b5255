//! The three ways into a match, on the embedded store. The tests stand in for the players' sockets.

use super::MatchmakingParts;
use crate::{
    cluster::{
        NodeMessage,
        testing::{TestNode, first_seat_won, settings},
    },
    matches::Matches,
    model::PlayerId,
    protocol::Code,
    store::{Commit, Key},
};

async fn start() -> (TestNode, MatchmakingParts, [PlayerId; 2]) {
    let (node, settings) = (TestNode::join().await, settings(&[]));
    let parts = MatchmakingParts::new(
        &node,
        Matches::from_parts(&node, &settings),
        &settings.matchmaking,
        &settings.fair_play,
    );
    let players = [node.data.add_player("ada").await, node.data.add_player("bob").await];
    (node, parts, players)
}

/// Runs `work` while these players have a socket that answers pings.
async fn with_online<T>(node: &mut TestNode, players: &[PlayerId], work: impl Future<Output = T>) -> T {
    for &player in players {
        node.tracker.track(player, None).await.unwrap();
    }
    let answering = async {
        loop {
            if let (_, NodeMessage::Probe { id, player }) = node.next_message().await {
                node.messenger.on_reply(id, players.contains(&player));
            }
        }
    };
    tokio::select! {
        outcome = work => outcome,
        never = answering => never,
    }
}

#[actix_web::test]
async fn joining_the_queue_twice_keeps_one_ticket_and_leaving_ends_it() {
    let (node, MatchmakingParts { queue, .. }, [ada, _]) = start().await;
    let ticket = queue.join(ada).await.unwrap();
    assert_eq!(queue.join(ada).await.unwrap(), ticket);
    assert_eq!(node.store.tickets(9).await.unwrap(), [ticket]);
    assert_eq!(queue.leave(ada).await.unwrap().unwrap().ticket(), None);
    assert_eq!(node.store.tickets(9).await.unwrap(), []);
}

#[actix_web::test]
async fn an_absent_player_loses_their_ticket_and_the_other_keeps_theirs() {
    let (mut node, parts, [ada, bob]) = start().await;
    let tickets = [parts.queue.join(ada).await.unwrap(), parts.queue.join(bob).await.unwrap()];
    assert!(!with_online(&mut node, &[ada], parts.ranked.seat(tickets)).await.unwrap());
    assert_eq!(node.store.tickets(9).await.unwrap(), [tickets[0]]);
}

#[actix_web::test]
async fn a_seated_pair_leaves_the_queue_and_cannot_join_it_again() {
    let (mut node, parts, [ada, bob]) = start().await;
    let tickets = [parts.queue.join(ada).await.unwrap(), parts.queue.join(bob).await.unwrap()];
    assert!(with_online(&mut node, &[ada, bob], parts.ranked.seat(tickets)).await.unwrap());
    assert_eq!(node.store.tickets(9).await.unwrap(), []);
    assert_eq!(parts.queue.join(ada).await.unwrap_err().code, Code::AlreadyPlaying);
}

#[actix_web::test]
async fn an_invitation_is_good_for_one_other_player() {
    let (mut node, MatchmakingParts { invitations, .. }, [ada, bob]) = start().await;
    invitations.create(ada).await.unwrap();
    let link = node.data.read_player(ada).await.invite.unwrap().to_string();
    assert_eq!(invitations.accept(ada, &link).await.unwrap_err().code, Code::OwnInvite);
    assert_eq!(invitations.accept(bob, &link).await.unwrap_err().code, Code::OpponentAway);
    with_online(&mut node, &[ada, bob], invitations.accept(bob, &link)).await.unwrap();
    assert_eq!(invitations.find_open(&link).await.unwrap_err().code, Code::InviteUsed);
}

#[actix_web::test]
async fn a_rematch_needs_both_players_and_swaps_their_seats() {
    let (mut node, MatchmakingParts { rematches, .. }, _) = start().await;
    let first = node.data.add_match(first_seat_won).await;
    let players @ [ada, bob] = first.setup.players().0;
    with_online(&mut node, &players, rematches.request(ada, first.id)).await.unwrap();
    assert_eq!(node.data.read_player(ada).await.seated_in(), None);

    with_online(&mut node, &players, rematches.request(bob, first.id)).await.unwrap();
    let second = node.data.read_player(ada).await.seated_in().unwrap();
    assert_eq!(node.store.record(second).await.unwrap().unwrap().setup.players().0, [bob, ada]);
}

#[actix_web::test]
async fn a_pair_that_the_matchmaker_did_not_know_to_be_blocked_is_refused_and_then_known() {
    let (mut node, parts, [ada, bob]) = start().await;
    let tickets = [parts.queue.join(ada).await.unwrap(), parts.queue.join(bob).await.unwrap()];
    node.store.update_fair_play(ada, |record| record.blocks = vec![bob]).await.unwrap();
    assert!(!with_online(&mut node, &[ada, bob], parts.ranked.seat(tickets)).await.unwrap());
    assert_eq!(node.store.tickets(9).await.unwrap().len(), 2);
    assert_eq!(node.store.queue_terms().await.unwrap()[&tickets[0].id].blocks, [bob]);
}

#[actix_web::test]
async fn terms_end_with_their_ticket_even_if_an_older_node_took_it_out() {
    let (node, MatchmakingParts { queue, .. }, players) = start().await;
    let mut tickets = Vec::new();
    for id in [players[0], players[1], node.data.add_player("eve").await] {
        node.store.update_fair_play(id, |record| record.bot = true).await.unwrap();
        tickets.push(queue.join(id).await.unwrap());
    }
    queue.leave(players[0]).await.unwrap();
    let as_released =
        Commit::default().remove(&Key("{queue}:1200".into()), postcard::to_stdvec(&tickets[1]).unwrap());
    node.store.backend().commit(as_released).await.unwrap();
    assert_eq!(node.store.queue_terms().await.unwrap().len(), 2);
    node.store.drop_stray_terms().await.unwrap();
    assert_eq!(Vec::from_iter(node.store.queue_terms().await.unwrap().into_keys()), [tickets[2].id]);
}
