use async_trait::async_trait;
use barricade_engine::Seat;

use super::*;
use crate::{
    cluster::{
        Disturbance,
        testing::{TestNode, first_seat_won, live_on, next_message_in, until},
    },
    model::{Activity, Player, Setup},
    store::Lease,
};

const OTHER: NodeId = NodeId(1);

/// Runs nothing, and notes what it was asked to take over, and to check again.
#[derive(Default)]
struct Host(RefCell<Vec<MatchId>>, RefCell<Vec<MatchId>>);

#[async_trait(?Send)]
impl MatchHost for Host {
    fn is_running(&self, id: MatchId) -> bool {
        self.0.borrow().contains(&id)
    }

    fn running(&self) -> Vec<MatchId> {
        self.0.borrow().clone()
    }

    fn is_closing(&self) -> bool {
        false
    }

    async fn take_over(self: Rc<Self>, record: MatchRecord) -> Result<bool> {
        self.0.borrow_mut().push(record.id);
        Ok(true)
    }

    fn recheck(&self, id: MatchId) {
        self.1.borrow_mut().push(id);
    }

    async fn disturb(&self, _: Disturbance) {}
}

struct Fixture {
    node: TestNode,
    recovery: Rc<Recovery>,
    host: Rc<Host>,
    record: MatchRecord,
}

impl Fixture {
    /// A match for which `OTHER` has a duty. That node is dead until a test gives it a lease.
    async fn new(status: impl FnOnce(&Setup) -> Status) -> Self {
        let node = TestNode::join().await;
        let record = node.data.add_match(status).await;
        node.store.add_duty(&record, OTHER).await.unwrap();
        Self { recovery: Rc::new(Recovery::new(&node)), node, host: Rc::default(), record }
    }

    /// Returns how many duties `OTHER` has left.
    async fn recover(&self) -> usize {
        self.recovery.recover(self.host.clone(), self.record.id, OTHER);
        until(|| self.recovery.is_idle()).await;
        self.node.store.duties(OTHER).await.unwrap().len()
    }

    async fn first_player(&self) -> Player {
        self.node.data.read_player(self.record.setup.players()[Seat::First]).await
    }
}

#[actix_web::test]
async fn a_live_match_is_adopted_only_once_its_owner_is_dead() {
    let fixture = Fixture::new(live_on(OTHER)).await;
    fixture.node.put_lease(OTHER, fixture.node.good_lease()).await;
    assert_eq!((fixture.recover().await, fixture.host.running()), (1, vec![]));

    fixture.node.put_lease(OTHER, Default::default()).await;
    assert_eq!((fixture.recover().await, fixture.host.running()), (0, vec![fixture.record.id]));
}

#[actix_web::test]
async fn a_draining_node_adopts_nothing() {
    let fixture = Fixture::new(live_on(OTHER)).await;
    fixture.node.lease.start_draining().await.unwrap();
    assert_eq!((fixture.recover().await, fixture.host.running()), (1, vec![]));
}

#[actix_web::test]
async fn a_dead_nodes_pairing_is_undone_and_deleted() {
    let fixture = Fixture::new(|_| Status::Forming { host: OTHER }).await;
    assert_eq!(fixture.recover().await, 0);
    assert_eq!(fixture.first_player().await.activity, Activity::Idle);
    assert_eq!(fixture.node.store.record(fixture.record.id).await.unwrap(), None);
}

#[actix_web::test]
async fn a_dead_nodes_result_is_settled() {
    let fixture = Fixture::new(first_seat_won).await;
    assert_eq!((fixture.recover().await, fixture.first_player().await.wins), (0, 1));
}

#[actix_web::test]
async fn a_result_that_the_store_lost_is_written_back_from_memory() {
    let fixture = Fixture::new(live_on(OTHER)).await;
    let ended = MatchRecord { status: first_seat_won(&fixture.record.setup), ..fixture.record.clone() };
    fixture.recovery.remember(ended.clone(), true);
    fixture.recover().await;
    assert_eq!(fixture.node.store.record(ended.id).await.unwrap(), Some(ended));
    assert_eq!((fixture.first_player().await.wins, fixture.host.running()), (1, vec![]));
}

#[actix_web::test]
async fn a_claimed_match_is_recovered_only_after_the_claim() {
    let Fixture { recovery, host, record, node: _node } = Fixture::new(live_on(OTHER)).await;
    let claim = recovery.claim(host.clone(), record.id);
    recovery.recover(host.clone(), record.id, OTHER);
    assert_eq!(recovery.claims.borrow()[&record.id], Some(OTHER));
    drop(claim);
    until(|| host.is_running(record.id)).await;
}

#[actix_web::test]
async fn a_node_that_woke_while_its_match_was_adopted_is_told_and_checks_its_copy() {
    let fixture = Fixture::new(live_on(OTHER)).await;
    let (id, own) = (fixture.record.id, fixture.node.membership.id());
    let mut batches = fixture.node.store.bus().subscribe(OTHER).await.unwrap();
    fixture.node.put_lease(OTHER, Lease::default()).await;
    fixture.node.put_lease(OTHER, fixture.node.good_lease()).await;
    fixture.host.0.borrow_mut().push(id);
    assert_eq!(fixture.recover().await, 0);
    let message = next_message_in(&mut batches).await;
    assert!(matches!(message, NodeMessage::Adopt { matches, from: OTHER } if matches == [id]));

    fixture.recovery.recover(fixture.host.clone(), id, own);
    until(|| *fixture.host.1.borrow() == [id]).await;
}
