//! The simulated players of a chaos run, who record all that they send and hear.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
    time::Duration,
};

use barricade_load::{Account, Event as Seen, Habits, Nodes, Pace, Parting, Phase, Plan, TokenRejected};
use barricade_testkit::{Cluster, PATIENCE, Player, until};
use tokio::{sync::watch, task::JoinSet, time::timeout};

use crate::{
    checker::evidence::{Entry, Event, Id, Message},
    timing::{countdown, unix_ms},
};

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
            Seen::Disconnected { .. } => Event::Lost,
            Seen::Seated { state, .. } => return self.started.extend([state.id.clone()]),
            Seen::Finished { id, .. } => return self.finished.extend([id.to_owned()]),
            _ => return,
        };
        self.records.entry(player.id.clone()).or_default().push(Entry { at: unix_ms(), event });
    }
}

pub struct Crowd {
    pub players: Vec<Player>,
    /// Where they connect.
    pub nodes: Nodes,
    pub notes: Arc<Mutex<Notes>>,
    phase: watch::Sender<Phase>,
    /// Conducts the first player, who at the end walks out of their match for good.
    deserter: watch::Sender<Phase>,
    tasks: JoinSet<Result<(), TokenRejected>>,
}

impl Crowd {
    /// Connects `count` new players, who wait for [`Crowd::play`].
    pub async fn gather(cluster: &Cluster, count: usize, seed: u64, habits: Habits) -> Self {
        let nodes = Nodes::new(cluster.nodes.iter().map(|node| node.url().parse().unwrap()));
        let (phase, notes) = (watch::Sender::new(Phase::Wait), Arc::<Mutex<Notes>>::default());
        let deserter = watch::Sender::new(Phase::Wait);
        let mut crowd = Self { players: Vec::new(), nodes, notes, phase, deserter, tasks: JoinSet::new() };
        for index in 0..count {
            let Player { id, name, token } = cluster.player(&format!("player-{index}")).await;
            crowd.players.push(Player { id: id.clone(), name: name.clone(), token: token.clone() });
            let notes = crowd.notes.clone();
            let player = barricade_load::Player {
                account: Account { id, name, token },
                nodes: crowd.nodes.clone(),
                plan: Plan {
                    seed: seed.wrapping_mul(1000).wrapping_add(index as u64),
                    first_node: index,
                    pace: Pace::Think(Duration::from_millis(60)),
                    habits: habits.clone(),
                    // Quick enough to get off a hung node well within the shortened countdown.
                    patience: Duration::from_secs(2),
                    silence: Duration::from_secs(1),
                    ..Plan::default()
                },
                observer: Arc::new(move |who: &Account, _, seen: Seen<'_>| {
                    notes.lock().unwrap().take(who, seen)
                }),
                phase: if index == 0 { &crowd.deserter } else { &crowd.phase }.subscribe(),
            };
            crowd.tasks.spawn(player.run());
        }
        crowd
    }

    /// Those of a chaos run: brief drops, many resignations for short matches, and a few who walk away.
    pub fn habits() -> Habits {
        Habits {
            drop: 0.15,
            resign: 0.4,
            abandon: 0.015,
            abandon_for: countdown() * 3 / 2,
            ..Habits::default()
        }
    }

    pub fn play(&self) {
        self.phase.send_replace(Phase::Play);
        self.deserter.send_replace(Phase::Play);
    }

    /// Has one player leave in the middle of a match, never to return.
    pub async fn desert(&self) {
        let is_playing = async || {
            let notes = self.notes.lock().unwrap();
            let last = notes.records[&self.players[0].id].last().and_then(Entry::message);
            matches!(last, Some(Message::Acted { .. }))
        };
        until("the deserter to be in a match", is_playing).await;
        self.deserter.send_replace(Phase::Stop);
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
