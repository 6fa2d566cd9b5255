//! Released names that the server itself no longer uses. Each forwards to its replacement, and is
//! re-exported at the path that it was released under.

#![allow(deprecated)]

use std::{
    cell::{OnceCell, RefCell},
    rc::Rc,
    time::Duration,
};

use tokio::{sync::watch, time::Instant};

use crate::{
    accounts::Accounts,
    cluster::{ClusterParts, Inbox, Load, NodeMessage},
    matches::{Matches, TurnRules, retention, state::Rules},
    matchmaking::MatchmakingParts,
    metrics::METRICS,
    model::{InviteId, MatchId, Millis, NodeId, Player, PlayerId, Ticket},
    protocol::{Refusal, WithdrawalReason},
    settings::{self, Settings},
    store::{Invite, Lease, Result, Store},
    supervisor::Supervisor,
};

/// A timer with a fixed period.
#[deprecated(note = "the store paces its batches by its load")]
#[derive(Clone, Copy, Debug)]
pub struct Beat {
    origin: Instant,
    period: Duration,
}

impl Beat {
    pub fn every(period: Duration) -> Self {
        Self { origin: Instant::now(), period }
    }

    /// Waits for the tick after `began`, if the call that began then carried several things.
    pub async fn rest(self, began: Instant, carried: usize) {
        if carried >= 2 && !self.period.is_zero() {
            let into_period = (began - self.origin).as_nanos() % self.period.as_nanos();
            tokio::time::sleep_until(began + self.period - Duration::from_nanos(into_period as u64)).await;
        }
    }
}

type Receiver = Box<dyn Fn(NodeId, NodeMessage)>;

/// Membership, messaging and the store's health, in one type.
#[deprecated(note = "split into the server's internal `Membership`, `Messenger` and `Health`")]
pub struct Cluster {
    pub id: NodeId,
    pub store: Store,
    parts: ClusterParts,
    /// Until the node has joined.
    inbox: RefCell<Option<Inbox>>,
    receiver: OnceCell<Receiver>,
}

impl Cluster {
    /// `about` is what the node's lease says about it.
    pub fn new(store: Store, lease: Duration, about: Lease) -> Rc<Self> {
        let (parts, inbox) = ClusterParts::new(store.clone(), lease, about, Supervisor::default());
        let (id, inbox) = (parts.membership.id(), RefCell::new(Some(inbox)));
        Rc::new(Self { id, store, parts, inbox, receiver: OnceCell::new() })
    }

    /// `receiver` is called for each message, local ones included, and may itself send.
    pub async fn join(self: &Rc<Self>, receiver: impl Fn(NodeId, NodeMessage) + 'static) -> Result<()> {
        self.receiver.get_or_init(|| Box::new(receiver));
        if let Some(mut inbox) = self.inbox.take() {
            let cluster = self.clone();
            actix::spawn(async move {
                while let Some((from, message)) = inbox.recv().await {
                    cluster.receive(from, message);
                }
            });
        }
        // The caller's sockets and matches can be seen only in the gauges.
        let (sockets, matches) = (&METRICS.sockets, &METRICS.matches_active);
        self.parts.join(|| Load { sockets: sockets.get() as usize, matches: matches.get() as usize }).await
    }

    fn receive(&self, from: NodeId, message: NodeMessage) {
        match (message, self.receiver.get()) {
            (NodeMessage::Reply { id, yes }, _) => self.parts.messenger.on_reply(id, yes),
            (message, Some(receiver)) => receiver(from, message),
            (_, None) => {}
        }
    }

    /// Delivers at once to this node, and over the bus to any other.
    pub fn send(self: &Rc<Self>, to: NodeId, message: NodeMessage) {
        if to == self.id { self.receive(to, message) } else { self.parts.messenger.send(to, message) }
    }

    pub async fn ask(
        self: &Rc<Self>,
        to: NodeId,
        within: Duration,
        question: impl FnOnce(u64) -> NodeMessage,
    ) -> Option<bool> {
        self.parts.messenger.ask(to, within, question).await
    }

    pub async fn send_to_player(self: &Rc<Self>, player: PlayerId, message: NodeMessage) -> Result<()> {
        self.nodes_of(player).await?.into_iter().for_each(|node| self.send(node, message.clone()));
        Ok(())
    }

    pub async fn refresh(self: &Rc<Self>, player: PlayerId) -> Result<()> {
        self.send_to_player(player, NodeMessage::Refresh { player }).await
    }
}

/// Writes methods that only call a method of the same signature on a field.
macro_rules! forward {
    ($(fn $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)? => $($path:ident).+;)*) => {$(
        pub fn $name(&self, $($arg: $type),*) $(-> $result)? {
            self.$($path).+($($arg),*)
        }
    )*};
    ($(async fn $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)? => $($path:ident).+;)*) => {$(
        pub async fn $name(&self, $($arg: $type),*) $(-> $result)? {
            self.$($path).+($($arg),*).await
        }
    )*};
}

impl Cluster {
    forward! {
        fn now() -> Millis => parts.clock.now;
        fn disturbances() -> watch::Receiver<()> => parts.health.disturbances;
        fn faults() -> u64 => parts.health.faults;
        fn is_steady() -> bool => parts.health.is_steady;
        fn can_judge() -> bool => parts.health.can_judge;
        fn is_repaired() -> bool => parts.health.is_repaired;
        fn is_calm() -> bool => parts.membership.all_look_healthy;
        fn is_alive(node: NodeId) -> bool => parts.membership.is_alive;
        fn is_listed(node: NodeId) -> bool => parts.membership.is_listed;
        fn is_draining() -> bool => parts.membership.is_draining;
        fn roster() -> Vec<(NodeId, Lease)> => parts.membership.leases;
        fn hosts() -> Vec<NodeId> => parts.membership.hosts;
        fn leader() -> Option<NodeId> => parts.membership.leader;
        fn is_leader() -> bool => parts.membership.is_leader;
    }

    forward! {
        async fn cut_off_for(leases: u32) => parts.health.cut_off_for;
        async fn is_dead(node: NodeId) -> Result<bool> => parts.membership.is_dead;
        async fn read_roster() -> Result<()> => parts.membership.refresh;
        async fn nodes_of(player: PlayerId) -> Result<Vec<NodeId>> => parts.tracker.nodes_of;
        async fn start_draining() -> Result<()> => parts.lease.start_draining;
        async fn leave() -> Result<()> => parts.leave;
    }
}

/// The queue, invitations, rematches and the matchmaker, in one type.
#[deprecated(note = "split into the server's internal `Queue`, `Invitations`, `Rematches` and `Matchmaker`")]
pub struct Matchmaking {
    parts: MatchmakingParts,
}

impl Matchmaking {
    pub fn new(cluster: Rc<Cluster>, matches: Rc<Matches>, settings: settings::Matchmaking) -> Rc<Self> {
        Rc::new(Self {
            parts: MatchmakingParts::new(&cluster.parts, matches, &settings, &settings::FairPlay::default()),
        })
    }

    pub fn note_new_ticket(&self) {
        self.parts.matchmaker.on_new_ticket();
    }

    pub async fn run(self: Rc<Self>) {
        self.parts.matchmaker.clone().run().await;
    }

    pub async fn host(self: Rc<Self>, from: NodeId, id: u64, tickets: [Ticket; 2]) {
        self.parts.ranked.clone().on_form(from, id, tickets).await;
    }

    forward! {
        async fn queue(id: PlayerId) -> Result<Ticket, Refusal> => parts.queue.join;
        async fn list(ticket: &Ticket) -> Result<()> => parts.queue.list;
        async fn unqueue(id: PlayerId) -> Result<Option<Player>> => parts.queue.leave;
        async fn invite(from: PlayerId) -> Result<(), Refusal> => parts.invitations.create;
        async fn uninvite(from: PlayerId) -> Result<(), Refusal> => parts.invitations.withdraw;
        async fn open_invite(id: &str) -> Result<(InviteId, Invite, Player), Refusal> => parts.invitations.find_open;
        async fn accept(invitee: PlayerId, invite: &str) -> Result<(), Refusal> => parts.invitations.accept;
        async fn rematch(id: PlayerId, match_id: MatchId) -> Result<(), Refusal> => parts.rematches.request;
        async fn unrematch(id: PlayerId, match_id: MatchId) -> Result<()> => parts.offers.cancel;
    }

    pub async fn withdraw_rematch(&self, player: &Player) -> Result<()> {
        self.parts.offers.withdraw(player, WithdrawalReason::Cancelled).await
    }
}

impl Accounts {
    #[deprecated(note = "takes the deprecated `Cluster`")]
    pub fn new(cluster: Rc<Cluster>, settings: &Settings) -> std::io::Result<Rc<Self>> {
        Self::from_parts(&cluster.parts, settings, &settings.limits.clone().into())
    }
}

impl Matches {
    #[deprecated(note = "takes the deprecated `Cluster`")]
    pub fn new(cluster: Rc<Cluster>, rules: Rules) -> Rc<Self> {
        Self::with_rules(&cluster.parts, rules, TurnRules::default())
    }
}

/// Deletes finished matches that are older than `days`, while this node leads. It never returns.
#[deprecated(note = "takes the deprecated `Cluster`; see `delete_older`")]
pub async fn keep_deleting(cluster: Rc<Cluster>, days: u64) {
    let ClusterParts { store, clock, membership, .. } = &cluster.parts;
    retention::enforce(store.clone(), clock.clone(), membership.clone(), days).await;
}

#[deprecated(note = "moved into the server's internal `lifecycle`")]
pub mod seats {
    use crate::{
        lifecycle,
        model::{MatchId, Player, PlayerId},
        store::{Result, Store},
    };

    /// The player's record, after finishing any pairing or settlement that they are half way through.
    pub async fn standing(store: &Store, id: PlayerId) -> Result<Option<Player>> {
        lifecycle::resolve_player(store, id).await
    }

    /// Gives a player of a void pairing back their ticket and their invitation.
    pub async fn unseat(store: &Store, id: PlayerId, from: MatchId) -> Result<()> {
        lifecycle::void::unseat(store, id, from).await
    }
}

#[deprecated(note = "moved into the server's internal `lifecycle`")]
pub mod settlement {
    use crate::{
        lifecycle,
        model::{MatchRecord, Player},
        store::{Result, Store},
    };

    /// Applies a stored result to its players. It is safe to repeat.
    pub async fn settle(store: &Store, record: &MatchRecord) -> Result<()> {
        lifecycle::settlement::settle(store, record).await.map(drop)
    }

    /// Puts a settled player on the ladders, and frees them.
    pub async fn release(store: &Store, settled: &Player) -> Result<()> {
        lifecycle::settlement::release(store, settled).await
    }
}

#[cfg(test)]
mod tests;
