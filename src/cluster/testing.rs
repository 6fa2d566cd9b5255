//! For unit tests: the embedded store in a scratch folder, and the cluster's parts on top of it.

use std::{ops::Deref, time::Duration};

use barricade_engine::{BySeat, Seat};
use futures_util::{StreamExt, stream::LocalBoxStream};
use tempfile::TempDir;
use tokio::time::{sleep, timeout};

use super::{ClusterParts, Inbox, Load, NodeMessage, batch, membership::RECEIPTS};
use crate::{
    model::{
        Activity, Entrant, Finished, Live, MatchId, MatchRecord, NodeId, Player, PlayerId, Reason, Seating,
        Setup, Status,
    },
    settings::{Settings, Sources},
    store::{Lease, Store},
    supervisor::Supervisor,
};

/// So long that no renewal and no expiry falls within a test.
const LEASE: Duration = Duration::from_secs(3600);

pub fn settings(flags: &[(&str, &str)]) -> Settings {
    let flags = flags.iter().map(|&(key, value)| (key.into(), value.into())).collect();
    Sources { flags, ..Sources::default() }.load().unwrap()
}

/// Fails a test that would otherwise hang.
pub async fn soon<T>(work: impl Future<Output = T>) -> T {
    timeout(Duration::from_secs(60), work).await.expect("it never happened")
}

pub async fn until(is_so: impl Fn() -> bool) {
    soon(async {
        while !is_so() {
            sleep(Duration::from_millis(1)).await;
        }
    })
    .await;
}

/// The first message of the next batch that has any.
pub async fn next_message_in(batches: &mut LocalBoxStream<'static, Vec<u8>>) -> NodeMessage {
    loop {
        let batch = soon(batches.next()).await.unwrap();
        if let Some(message) = batch::decode(&batch).unwrap().1.next() {
            return message;
        }
    }
}

pub fn live_on(owner: NodeId) -> impl Fn(&Setup) -> Status {
    move |_| Status::Live(Live::new(owner))
}

pub fn first_seat_won(setup: &Setup) -> Status {
    Status::Finished(Finished { outcome: setup.outcome(Seat::First, Reason::Resignation), ended_at: 1 })
}

pub struct TestStore {
    store: Store,
    _folder: TempDir,
}

impl TestStore {
    pub fn open() -> Self {
        let folder = TempDir::new().unwrap();
        let settings = settings(&[("store.data_dir", folder.path().to_str().unwrap())]);
        Self { store: Store::open(&settings.store).unwrap(), _folder: folder }
    }

    pub async fn add_player(&self, name: &str) -> PlayerId {
        let player = Player::new(name.parse().unwrap(), None, 1200, 0);
        assert!(self.create_player(&player).await.unwrap());
        player.id
    }

    pub async fn read_player(&self, id: PlayerId) -> Player {
        self.player(id).await.unwrap().unwrap()
    }

    /// A ranked match of two new players, who are seated in it.
    pub async fn add_match(&self, status: impl FnOnce(&Setup) -> Status) -> MatchRecord {
        let id = MatchId::random();
        let players = BySeat(["a", "b"].map(|seat| {
            let player = Player::new(format!("{seat}{id}").parse().unwrap(), None, 1200, 0);
            Player {
                activity: Activity::Seated(Seating { match_id: id, ticket: None, invite: None }),
                ..player
            }
        }));
        let setup = Setup { ranked: true, started_at: 0, entrants: players.as_ref().map(Entrant::from) };
        let record = MatchRecord { id, status: status(&setup), setup, actions: Vec::new() };
        for player in &players.0 {
            assert!(self.create_player(player).await.unwrap());
        }
        assert!(self.create_record(&record).await.unwrap());
        record
    }
}

impl Deref for TestStore {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

/// A member of a cluster, with no listener, sockets or matches. The test reads its inbox.
pub struct TestNode {
    parts: ClusterParts,
    inbox: Inbox,
    pub data: TestStore,
}

impl TestNode {
    pub async fn join() -> Self {
        let data = TestStore::open();
        let (parts, inbox) = ClusterParts::new(data.clone(), LEASE, Lease::default(), Supervisor::default());
        parts.join(Load::default).await.unwrap();
        Self { parts, inbox, data }
    }

    pub async fn next_message(&mut self) -> (NodeId, NodeMessage) {
        soon(self.inbox.recv()).await.unwrap()
    }

    pub fn good_lease(&self) -> Lease {
        let now = self.clock.now();
        let (expires_at, abilities) = (now + LEASE.as_millis() as u64, vec![RECEIPTS.into()]);
        Lease { renewed_at: now, expires_at, abilities, ..Lease::default() }
    }

    /// Stores a lease as another node would, and has this one see it.
    pub async fn put_lease(&self, node: NodeId, lease: Lease) {
        self.store.put_lease(node, &lease).await.unwrap();
        self.membership.refresh().await.unwrap();
    }
}

impl Deref for TestNode {
    type Target = ClusterParts;

    fn deref(&self) -> &ClusterParts {
        &self.parts
    }
}
