//! Stores how long this node's turns have lasted, all in one value, for whoever adopts its matches after a crash.
//! So neither an action nor a quiet match costs a call of its own.

use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
    time::Duration,
};

use foldhash::HashMap;
use tokio::{
    sync::OnceCell,
    time::{Instant, sleep},
};

use super::turn_timer::{PlayTime, TurnRules, TurnTimer};
use crate::{
    cluster::{ClusterParts, Health},
    model::{MatchId, NodeId, TurnAge},
    store::{Priority, Store},
};

/// A crash loses this much of a turn's age at most, in favour of the seat to move.
const LONGEST_INTERVAL_MS: u64 = 10_000;
/// Short times are stored this often before they run out.
const SAVES_PER_TIME: u64 = 4;

/// A running match, its version and its turn, as its runner last left it.
pub type SharedTurn = Cell<(MatchId, u64, TurnTimer)>;
type Ages = Rc<OnceCell<HashMap<MatchId, TurnAge>>>;

pub struct TurnAges {
    store: Store,
    health: Rc<Health>,
    node: NodeId,
    rules: TurnRules,
    started: Instant,
    turns: RefCell<Vec<Weak<SharedTurn>>>,
    /// What dead nodes left, read once for all their matches, and kept until the next save.
    inherited: RefCell<HashMap<NodeId, Ages>>,
}

impl TurnAges {
    pub fn new(cluster: &ClusterParts, rules: TurnRules) -> Self {
        Self {
            store: cluster.store.clone(),
            health: cluster.health.clone(),
            node: cluster.membership.id(),
            rules,
            started: Instant::now(),
            turns: RefCell::default(),
            inherited: RefCell::default(),
        }
    }

    /// It goes back by a stall of the store, once that is over and its length is known.
    pub fn play_time(&self) -> PlayTime {
        self.started.elapsed().as_millis() as PlayTime - self.health.paused().as_millis() as PlayTime
    }

    fn shortest_time_ms(&self) -> Option<u64> {
        self.rules.nudge_after_ms.into_iter().chain(self.rules.walk_away_after_ms).min()
    }

    /// The turn is stored for as long as the caller keeps it.
    pub fn add(&self, turn: &Rc<SharedTurn>) {
        self.turns.borrow_mut().extend(self.shortest_time_ms().map(|_| Rc::downgrade(turn)));
    }

    /// What `node` last stored of the match. It may be on a shard that is away, which must not stop the match.
    pub async fn left_by(&self, node: NodeId, id: MatchId) -> Option<TurnAge> {
        self.shortest_time_ms()?;
        let ages = self.inherited.borrow_mut().entry(node).or_default().clone();
        let read = async || self.store.turn_ages(node).await.into_iter().flatten().collect();
        ages.get_or_init(read).await.get(&id).copied()
    }

    pub fn interval_ms(&self) -> u64 {
        self.shortest_time_ms().map_or(u64::MAX, |ms| ms / SAVES_PER_TIME).min(LONGEST_INTERVAL_MS)
    }

    /// It never returns.
    pub async fn keep_saving(&self) {
        loop {
            sleep(Duration::from_millis(self.interval_ms())).await;
            self.inherited.take();
            let ages = self.ages();
            // A stall that is under way is not yet taken off the ages. If a save fails, the next makes up for it.
            if !ages.is_empty() && self.health.is_steady() {
                Priority::Read.run(self.store.put_turn_ages(self.node, &ages)).await.ok();
            }
        }
    }

    fn ages(&self) -> Vec<(MatchId, TurnAge)> {
        let (now, mut turns) = (self.play_time(), self.turns.borrow_mut());
        turns.retain(|turn| turn.strong_count() > 0);
        let current = turns.iter().filter_map(|turn| Some(turn.upgrade()?.get()));
        current.map(|(id, version, timer)| (id, timer.age(version, now))).collect()
    }
}
