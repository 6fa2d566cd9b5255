//! The load generator's players, with a tally of what they hold and what they saw.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use barricade_load::{Account, Event, Nodes, Pace, Parting, Phase, Plan, Player, Registrar};
use barricade_testkit::{Cluster, OPS_TOKEN, Value, json, until, within};
use tokio::sync::watch;
use tokio::task::JoinSet;

#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub sockets: usize,
    /// Ids of the players who are in a match.
    pub seated: BTreeSet<String>,
    pub actions_sent: usize,
    /// Sockets that a node closed for its restart.
    pub restarts: usize,
    /// Each match's actions, as each of its seats saw them at the end.
    pub finished: BTreeMap<String, Vec<Value>>,
    /// Whatever a player should never meet.
    pub troubles: Vec<String>,
}

impl Tally {
    fn note(&mut self, player: &Account, event: Event<'_>) {
        match event {
            Event::Connected { .. } => self.sockets += 1,
            Event::Disconnected { parting, .. } => {
                self.sockets -= 1;
                match parting {
                    Parting::Done => {}
                    Parting::Closed(1012) => self.restarts += 1,
                    other => self.troubles.push(other.to_string()),
                }
            }
            Event::Seated { .. } => _ = self.seated.insert(player.id.clone()),
            Event::Acting { .. } => self.actions_sent += 1,
            Event::Finished { id, actions, .. } => {
                self.seated.remove(&player.id);
                self.finished.entry(id.to_owned()).or_default().push(json!(actions));
            }
            Event::Violation(violation) => self.troubles.push(violation.to_string()),
            _ => {}
        }
    }
}

pub struct Crowd {
    tally: Arc<Mutex<Tally>>,
    conductor: watch::Sender<Phase>,
    players: JoinSet<()>,
}

impl Crowd {
    /// `count` new players of `cluster`, who queue and play through `urls`.
    pub async fn start(cluster: &Cluster, urls: &[String], count: usize, think: Duration) -> Self {
        Self::with(cluster, urls, count, Plan { pace: Pace::Think(think), ..Plan::default() }).await
    }

    pub async fn with(cluster: &Cluster, urls: &[String], count: usize, plan: Plan) -> Self {
        let ops = format!("http://{}", cluster.any().ops_address).parse().unwrap();
        let registrar = Registrar::admin(&ops, OPS_TOKEN).unwrap();
        let nodes = Nodes::new(urls.iter().map(|url| url.parse().unwrap()));
        let tally = Arc::new(Mutex::new(Tally::default()));
        let (conductor, phase) = watch::channel(Phase::Play);
        let mut players = JoinSet::new();
        for index in 0..count {
            let name = format!("p{:08x}", rand::random::<u32>());
            let tally = tally.clone();
            let player = Player {
                account: registrar.create(&name, 1200).await.unwrap(),
                nodes: nodes.clone(),
                plan: Plan { seed: index as u64, first_node: index, ..plan.clone() },
                observer: Arc::new(move |who: &Account, _, event: Event<'_>| {
                    tally.lock().unwrap().note(who, event)
                }),
                phase: phase.clone(),
            };
            players.spawn(async { player.run().await.unwrap() });
        }
        Self { tally, conductor, players }
    }

    pub fn tally(&self) -> Tally {
        self.tally.lock().unwrap().clone()
    }

    pub async fn until(&self, what: &str, holds: impl Fn(&Tally) -> bool) {
        until(what, async || holds(&self.tally.lock().unwrap())).await;
    }

    /// Calls a closing phase, and waits until every player has left.
    pub async fn end(mut self, phase: Phase) -> Tally {
        self.conductor.send(phase).unwrap();
        within("the players to leave", std::mem::take(&mut self.players).join_all()).await;
        self.tally()
    }
}
