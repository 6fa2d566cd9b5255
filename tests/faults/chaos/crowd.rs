//! The simulated players of a chaos run, who record all that they send and hear.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
    time::Duration,
};

use barricade_load::{
    Account, Event as Seen, Habits, NodeUrl, Pace, Parting, Phase, Plan, Stalling, TokenRejected,
};
use barricade_testkit::{Cluster, PATIENCE, Player, eventually};
use tokio::{sync::watch, task::JoinSet, time::timeout};

use super::routes::Routes;
use crate::{
    checker::evidence::{Entry, Event, Id, Message},
    timing::{countdown, unix_ms},
};

pub const NUDGE_AFTER: Duration = Duration::from_secs(1);
pub const WALK_AWAY_AFTER: Duration = Duration::from_secs(4);

#[derive(Default)]
pub struct Notes {
    pub records: BTreeMap<Id, Vec<Entry>>,
    pub started: BTreeSet<Id>,
    pub finished: BTreeSet<Id>,
}

impl Notes {
    fn take(&mut self, player: &Account, seen: Seen<'_>) {
        let event = match seen {
            Seen::Connected { .. } => Event::Opened,
            Seen::Sent { message } => Event::Sent(serde_json::to_string(message).unwrap()),
            Seen::Heard { text, .. } => Event::Heard(text.into()),
            Seen::Disconnected { parting: Parting::Abandoned(_) | Parting::Done, .. } => Event::Left,
            Seen::Disconnected { .. } | Seen::ConnectFailed { .. } => Event::Lost,
            Seen::Seated { state, .. } => return self.started.extend([state.id.clone()]),
            Seen::Finished { id, .. } => return self.finished.extend([id.to_owned()]),
            _ => return,
        };
        self.add(&player.id, event);
    }

    fn add(&mut self, player: &str, event: Event) {
        let record = self.records.entry(player.into()).or_default();
        if event != Event::Left || record.last().is_none_or(|last| last.event != Event::Left) {
            record.push(Entry { at: unix_ms(), event });
        }
    }
}

pub struct Crowd {
    pub players: Vec<Player>,
    routes: Arc<Routes>,
    /// The first player's. Each of the others has the next seed and node.
    plan: Plan,
    stalling: Stalling,
    pub notes: Arc<Mutex<Notes>>,
    phase: watch::Sender<Phase>,
    /// Conducts the first player, who walks out of their match when told to.
    deserter: watch::Sender<Phase>,
    tasks: JoinSet<Result<(), TokenRejected>>,
}

impl Crowd {
    /// Connects `count` new players, who wait for [`Crowd::play`].
    pub async fn gather(
        cluster: &Cluster,
        count: usize,
        seed: u64,
        (habits, stalling): (Habits, Stalling),
    ) -> Self {
        let plan = Plan {
            seed: seed.wrapping_mul(1000),
            pace: Pace::Think(Duration::from_millis(60)),
            habits,
            // Quick enough to get off a hung node well within the shortened countdown.
            patience: Duration::from_secs(2),
            silence: Duration::from_secs(1),
            ..Plan::default()
        };
        let mut crowd = Self {
            players: Vec::new(),
            routes: Arc::new(Routes::new(count)),
            plan,
            stalling,
            notes: Arc::default(),
            phase: watch::Sender::new(Phase::Wait),
            deserter: watch::Sender::new(Phase::Wait),
            tasks: JoinSet::new(),
        };
        crowd.direct_to(cluster.nodes.iter().map(|node| node.url().parse().unwrap()));
        for index in 0..count {
            crowd.players.push(cluster.player(&format!("player-{index}")).await);
            crowd.spawn(index);
        }
        crowd
    }

    fn spawn(&mut self, index: usize) {
        let Player { id, name, token } = self.players[index].clone();
        let (notes, routes) = (self.notes.clone(), self.routes.clone());
        let seed = self.plan.seed.wrapping_add(index as u64);
        let player = barricade_load::Player {
            account: Account { id: id.clone(), name, token },
            nodes: routes.of(index),
            plan: Plan { seed, first_node: index, ..self.plan.clone() },
            observer: Arc::new(move |who: &Account, _, seen: Seen<'_>| {
                routes.learn(index, seen);
                notes.lock().unwrap().take(who, seen);
            }),
            phase: if index == 0 { &self.deserter } else { &self.phase }.subscribe(),
        };
        let (notes, stalling) = (self.notes.clone(), self.stalling.clone());
        self.tasks.spawn(async move {
            let outcome = player.run_stalling(stalling).await;
            // One who is told to stop between two sockets has left too.
            notes.lock().unwrap().add(&id, Event::Left);
            outcome
        });
    }

    /// Changes where the next connections go.
    pub fn direct_to(&self, nodes: impl IntoIterator<Item = NodeUrl>) {
        self.routes.replace(nodes);
    }

    /// Those of a chaos run: brief drops, many resignations for short matches, a few who leave, and a few
    /// who stall for about as long as a nudge or walking away takes, so that their answers race those.
    pub fn habits() -> (Habits, Stalling) {
        let habits = Habits {
            drop: 0.15,
            resign: 0.4,
            abandon: 0.015,
            abandon_for: countdown() * 3 / 2,
            ..Habits::default()
        };
        let stalling = Stalling {
            think: 0.01,
            think_for: NUDGE_AFTER..=WALK_AWAY_AFTER * 3 / 2,
            ignore: 0.01,
            ignore_for: countdown()..=countdown() * 7 / 4,
            walk_away: 0.4,
            nudge_after: NUDGE_AFTER / 2,
            walk_away_after: WALK_AWAY_AFTER * 3 / 4,
        };
        (habits, stalling)
    }

    pub fn play(&self) {
        self.phase.send_replace(Phase::Play);
        self.deserter.send_replace(Phase::Play);
    }

    /// Has one player leave in the middle of a match, which it returns.
    pub async fn desert(&self) -> Id {
        let playing =
            async || match self.notes.lock().unwrap().records[&self.players[0].id].last()?.message()? {
                Message::Acted { id, .. } => Some(id),
                _ => None,
            };
        let id = eventually("the deserter to be in a match", playing).await;
        self.deserter.send_replace(Phase::Stop);
        id
    }

    pub fn recall_deserter(&mut self) {
        self.deserter = watch::Sender::new(Phase::Play);
        self.plan.seed = self.plan.seed.wrapping_add(self.players.len() as u64);
        self.spawn(0);
    }

    pub fn finished(&self) -> usize {
        self.notes.lock().unwrap().finished.len()
    }

    /// Lets every match run to its end. Returns what went wrong for those who could not finish.
    pub async fn disperse(&mut self) -> Vec<String> {
        self.phase.send_replace(Phase::Finish);
        self.deserter.send_modify(|phase| *phase = Phase::Finish.max(*phase));
        let mut troubles = Vec::new();
        while let Ok(Some(ended)) = timeout(PATIENCE, self.tasks.join_next()).await {
            troubles.extend(ended.unwrap().err().map(|error| error.to_string()));
        }
        if !self.tasks.is_empty() {
            troubles.push(format!("{} players are stuck in a match or the queue", self.tasks.len()));
        }
        self.tasks.shutdown().await;
        troubles
    }
}
