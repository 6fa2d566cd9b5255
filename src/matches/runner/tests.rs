use barricade_engine::{BySeat, Seat};

use super::*;
use crate::{
    cluster::{
        Disturbance,
        testing::{TestNode, live_on, settings},
    },
    model::Live,
    store::Lease,
};

/// A runner whose two players have a socket on its node, and have been sent the state.
async fn started() -> (TestNode, MatchRunner) {
    let mut node = TestNode::join().await;
    let record = node.data.add_match(live_on(node.membership.id())).await;
    for player in record.setup.players().0 {
        node.tracker.track(player, None).await.unwrap();
    }
    let state = MatchState::new(record, BySeat::default(), (&settings(&[])).into(), node.clock.now());
    let context = MatchContext::new(&node, (&settings(&[])).into());
    let mut runner = MatchRunner::new(Rc::new(context), state.unwrap(), None);
    assert_eq!(runner.handle(Input::Wake).await, None);
    assert!(matches!(next_event(&mut node).await, Event::State(_)));
    (node, runner)
}

async fn next_event(node: &mut TestNode) -> Event {
    let (_, NodeMessage::News(news)) = node.next_message().await else { panic!("not an event") };
    news.event
}

async fn send_as_first_seat(runner: &mut MatchRunner, command: Command) -> Option<Exit> {
    let (match_id, player) = (runner.record().id, Some(runner.record().setup.players()[Seat::First]));
    let from = runner.context.membership.id();
    let request = Request { id: 1, match_id, player, command };
    runner.handle(Input::Command { from, request, arrived: Instant::now() }).await
}

fn opening() -> Command {
    Command::Act { version: 0, action: "e2".parse().unwrap() }
}

async fn stored(runner: &MatchRunner) -> MatchRecord {
    runner.context.store.record(runner.record().id).await.unwrap().unwrap()
}

#[actix_web::test]
async fn an_action_is_stored_and_announced() {
    let (mut node, mut runner) = started().await;
    assert_eq!(send_as_first_seat(&mut runner, opening()).await, None);
    assert_eq!(stored(&runner).await.version(), 1);
    assert!(matches!(next_event(&mut node).await, Event::Acted(acted) if acted.version == 1));
}

#[actix_web::test]
async fn a_deposed_owner_stores_and_announces_nothing() {
    let (mut node, mut runner) = started().await;
    let adopted = Status::Live(Live { epoch: 2, ..Live::new(NodeId(1)) });
    assert!(node.store.advance(runner.record(), &[], &adopted).await.unwrap());
    assert_eq!(send_as_first_seat(&mut runner, opening()).await, Some(Exit::OwnershipLost));
    assert_eq!(stored(&runner).await.version(), 0);
    assert!(matches!(node.next_message().await.1, NodeMessage::Answer { answer: Answer::NotHere, .. }));
}

#[actix_web::test]
async fn a_resignation_is_settled_before_the_runner_exits() {
    let (node, mut runner) = started().await;
    assert_eq!(send_as_first_seat(&mut runner, Command::Resign).await, Some(Exit::Settled));
    assert_eq!(node.data.read_player(runner.record().setup.players()[Seat::Second]).await.wins, 1);
}

#[actix_web::test]
async fn a_handover_gives_the_successor_the_match_and_a_duty() {
    let ((node, mut runner), successor) = (started().await, NodeId(1));
    node.put_lease(successor, Lease { started_at: 1, ..node.good_lease() }).await;
    node.lease.start_draining().await.unwrap();
    assert_eq!(runner.handle(Input::HandOver).await, Some(Exit::HandedOver));
    assert_eq!(stored(&runner).await.live().map(|live| (live.owner, live.epoch)), Some((successor, 2)));
    assert_eq!(node.store.duties(successor).await.unwrap(), [runner.record().id]);
}

#[actix_web::test]
async fn a_copy_that_was_sent_while_its_command_waited_is_dropped() {
    let (mut node, mut runner) = started().await;
    let (from, match_id) = (node.membership.id(), runner.record().id);
    let sync = |id, arrived| Input::Command {
        from,
        request: Request { id, match_id, player: None, command: Command::Sync },
        arrived,
    };
    let early = Instant::now();
    for input in [sync(1, early), sync(1, early), sync(2, early)] {
        runner.handle(input).await;
    }
    runner.handle(sync(2, Instant::now())).await;
    for expected in [1, 2, 2] {
        assert!(matches!(node.next_message().await.1, NodeMessage::Answer { id, .. } if id == expected));
    }
}

#[actix_web::test]
async fn a_death_restarts_a_countdown_only_if_the_node_held_a_seat() {
    let ((node, mut runner), [stranger, holder]) = (started().await, [1, 2].map(NodeId));
    let [leaver, stayer] = runner.record().setup.players().0;
    for other in [stranger, holder] {
        node.put_lease(other, node.good_lease()).await;
    }
    node.store.set_presence(stayer, holder, true).await.unwrap();
    node.tracker.untrack(leaver, None).await.unwrap();
    send_as_first_seat(&mut runner, Command::Recheck).await;
    let time_passes = runner.state.shift(-60_000, runner.now()).unwrap();
    assert!(matches!(runner.commit(time_passes, None).await, Ok(true)));

    let deadline = runner.state.next_deadline();
    for (dead, is_restarted) in [(stranger, false), (holder, true)] {
        node.put_lease(dead, Lease::default()).await;
        runner.handle(Input::Disturbed(Disturbance::Gone(dead))).await;
        assert_eq!(runner.state.next_deadline() != deadline, is_restarted);
    }
}
