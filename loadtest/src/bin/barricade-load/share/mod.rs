//! One process's share of a run's players and spectators: starts them, and passes on what they observe.

mod live_matches;
mod orders;
mod spectator;
mod view;

use std::ops::Range;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use barricade_load::{Account, Event, Extras, Nodes, Pace, Phase, Plan, Player, TokenRejected};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::watch;
use tokio::task::JoinSet;

use self::live_matches::LiveMatches;
pub use self::orders::{Assignment, Behaviour, GROUP, Order, Tempo};
use self::spectator::Spectator;
use crate::observation::{Observation, Sink};

const PATIENCE: Duration = Duration::from_secs(10);

/// A separate thread for the players who are in matches when a surge comes. On the main thread, the
/// generator's own burst would delay them, and the report would blame the server.
static BYSTANDER_RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a thread can be started")
});

pub struct Share {
    assignment: Assignment,
    epoch: Instant,
    nodes: Nodes,
    sink: Sink,
    live: LiveMatches,
    pace: watch::Sender<Pace>,
    /// Each with the number of its first client.
    groups: Vec<(usize, watch::Sender<Phase>)>,
    clients: JoinSet<()>,
}

impl Share {
    pub fn new(assignment: Assignment, epoch: Instant, sink: Sink) -> Self {
        Self {
            nodes: Nodes::new(assignment.urls.clone()),
            live: LiveMatches::new(assignment.accounts.len()),
            pace: watch::Sender::new(assignment.behaviour.tempo.pace(epoch)),
            groups: Vec::new(),
            clients: JoinSet::new(),
            assignment,
            epoch,
            sink,
        }
    }

    pub fn handle(&mut self, order: Order) {
        match order {
            Order::Start { clients, phase } => self.start(clients, phase),
            Order::Phase { phase, below } => {
                for (_, group) in self.groups.iter().filter(|(first, _)| *first < below) {
                    group.send_if_modified(|current| std::mem::replace(current, phase) != phase);
                }
            }
            Order::Tempo(tempo) => _ = self.pace.send_replace(tempo.pace(self.epoch)),
            Order::Nodes(urls) => self.nodes.replace(urls),
        }
    }

    /// Frees the clients that have left, and passes on a panic.
    pub fn reap(&mut self) {
        while let Some(ended) = self.clients.try_join_next() {
            ended.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        }
    }

    fn start(&mut self, clients: Range<usize>, phase: Phase) {
        let Assignment { part, parts, .. } = self.assignment;
        let Behaviour { connect_gap, players, bystanders, .. } = self.assignment.behaviour;
        let mut group = watch::Sender::new(phase);
        for index in clients.clone() {
            if index == clients.start || index % GROUP == 0 {
                group = watch::Sender::new(phase);
                self.groups.push((index, group.clone()));
            }
            if index % parts != part {
                continue;
            }
            let delay = connect_gap * (index - clients.start) as u32;
            let runtime = if index < bystanders { BYSTANDER_RUNTIME.handle() } else { &Handle::current() };
            let (phase, sink) = (group.subscribe(), self.sink.clone());
            if index < players {
                let player = self.player(index, phase.clone());
                self.clients.spawn_on(run_after(delay, phase, player, index, sink), runtime);
            } else {
                let spectator = self.spectator(index, phase.clone());
                self.clients.spawn_on(run_after(delay, phase, move || spectator.run(), index, sink), runtime);
            }
        }
    }

    /// Each process goes round all the nodes, however many of each there are.
    fn first_node(&self, index: usize) -> usize {
        index / self.assignment.parts + self.assignment.part
    }

    fn player(&self, index: usize, phase: watch::Receiver<Phase>) -> impl Client + use<> {
        let Assignment { behaviour, accounts, parts, source, .. } = &self.assignment;
        let (slot, sink, live) = (index / parts, self.sink.clone(), self.live.clone());
        let observer = move |_: &Account, at, event: Event<'_>| {
            live.follow(slot, event);
            if let Some(observation) = Observation::of(event, at) {
                sink(index, at, observation);
            }
        };
        let plan = Plan {
            seed: behaviour.seed.rotate_left(32) ^ index as u64,
            first_node: self.first_node(index),
            pace: *self.pace.borrow(),
            habits: behaviour.habits.clone(),
            patience: PATIENCE,
            ..Plan::default()
        };
        let (account, nodes) = (accounts[slot].clone(), self.nodes.clone());
        let player = Player { account, nodes, plan, observer: Arc::new(observer), phase };
        let extras = Extras {
            pace: behaviour.tempo_changes.then(|| self.pace.subscribe()),
            match_length: behaviour.match_length,
            source: *source,
            stalling: None,
        };
        let sink = self.sink.clone();
        move || async move {
            if let Err(TokenRejected { node, name }) = player.run_with(extras).await {
                sink(index, Instant::now(), Observation::TokenRejected { node, name });
            }
        }
    }

    fn spectator(&self, index: usize, phase: watch::Receiver<Phase>) -> Spectator {
        Spectator {
            index,
            nodes: self.nodes.clone(),
            first_node: self.first_node(index),
            source: self.assignment.source,
            patience: PATIENCE,
            live: self.live.clone(),
            sink: self.sink.clone(),
            phase,
        }
    }
}

/// Makes a client's future. Passed as an argument, the future itself would be stored twice in each task.
trait Client: Send + 'static {
    fn run(self) -> impl Future<Output = ()> + Send;
}

impl<F: Future<Output = ()> + Send, M: FnOnce() -> F + Send + 'static> Client for M {
    fn run(self) -> impl Future<Output = ()> + Send {
        self()
    }
}

/// A run that ends during the delay never starts the client.
async fn run_after(
    delay: Duration,
    mut phase: watch::Receiver<Phase>,
    client: impl Client,
    index: usize,
    sink: Sink,
) {
    let is_due = tokio::time::timeout(delay, phase.wait_for(|&phase| phase > Phase::Play)).await.is_err();
    if is_due {
        client.run().await;
    }
    sink(index, Instant::now(), Observation::Left);
}
