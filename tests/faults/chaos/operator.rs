//! An operator who voids matches all through a run, each order on two nodes at once, and records what they said.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use barricade_testkit::{Api, Node, Player, Value, json};
use futures_util::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IteratorRandom};
use tokio::{task::JoinHandle, time::sleep};

use super::crowd::{Crowd, Notes};
use crate::checker::evidence::{Id, Order, Scope};

const BETWEEN_ORDERS: Duration = Duration::from_millis(400);
const SPAN_MS: u64 = 500;

#[derive(Clone, Default)]
struct Desk {
    nodes: Arc<Mutex<Vec<Api>>>,
    orders: Arc<Mutex<Vec<Order>>>,
}

#[derive(Default)]
pub struct Operator {
    desk: Desk,
    task: Option<JoinHandle<()>>,
}

impl Operator {
    /// Changes where the next orders go.
    pub fn direct_to<'a>(&self, nodes: impl IntoIterator<Item = &'a Node>) {
        *self.desk.nodes.lock().unwrap() = nodes.into_iter().map(Node::admin).collect();
    }

    pub fn start(&mut self, crowd: &Crowd, seed: u64) {
        let work = self.desk.clone().keep_voiding(crowd.notes.clone(), crowd.players.clone(), seed);
        self.task = Some(tokio::spawn(work));
    }

    pub fn confirmed(&self) -> usize {
        self.desk.orders.lock().unwrap().iter().map(|order| order.confirmed.len()).sum()
    }

    pub async fn stop(&mut self) -> Vec<Order> {
        if let Some(task) = self.task.take() {
            task.abort();
            assert!(task.await.unwrap_err().is_cancelled(), "the operator has failed");
        }
        std::mem::take(&mut self.desk.orders.lock().unwrap())
    }
}

impl Desk {
    async fn keep_voiding(self, notes: Arc<Mutex<Notes>>, players: Vec<Player>, seed: u64) {
        let (mut rng, mut known) = (StdRng::seed_from_u64(seed), notes.lock().unwrap().finished.clone());
        loop {
            sleep(BETWEEN_ORDERS).await;
            let finished = notes.lock().unwrap().finished.clone();
            // One that has just ended, so that its players are most likely in their next.
            let Some(id) = finished.difference(&known).choose(&mut rng).cloned() else { continue };
            known = finished;
            let nodes = self.nodes.lock().unwrap().iter().cloned().sample(&mut rng, 2);
            let scope = match rng.random_range(0..20) {
                0 => Scope::WinsOf(players[rng.random_range(0..players.len())].id.clone()),
                1 | 2 => match ended_at(&nodes[0], &id).await {
                    Some(at) => Scope::Span(at - SPAN_MS, at),
                    None => continue,
                },
                _ => Scope::Match(id),
            };
            self.send(&nodes, scope).await;
        }
    }

    /// An order that fails is not repeated, so whatever it began, the nodes must finish by themselves.
    async fn send(&self, nodes: &[Api], scope: Scope) {
        let (path, body) = match &scope {
            Scope::Match(id) => (format!("/admin/matches/{id}/void"), json!({"reason": "chaos"})),
            Scope::WinsOf(id) => (format!("/admin/players/id:{id}/refund"), json!({"reason": "chaos"})),
            Scope::Span(from, to) => (
                "/admin/matches/void".into(),
                json!({"from": from, "to": to, "reason": "chaos", "dry_run": false}),
            ),
        };
        self.orders.lock().unwrap().push(Order { scope, confirmed: Vec::new() });
        let ask = async |node: &Api| {
            // A node that hangs must not stop the operator.
            let reply = tokio::time::timeout(BETWEEN_ORDERS * 5, node.try_post(&path, body.clone())).await;
            let matches = reply.ok()?.ok().filter(|reply| reply.status == 200)?.body["matches"].take();
            serde_json::from_value::<Vec<Id>>(matches).ok()
        };
        let confirmed = join_all(nodes.iter().map(ask)).await.into_iter().flatten().flatten().collect();
        self.orders.lock().unwrap().last_mut().unwrap().confirmed = confirmed;
    }
}

async fn ended_at(node: &Api, id: &str) -> Option<u64> {
    let reply = tokio::time::timeout(BETWEEN_ORDERS, node.try_get(&format!("/admin/matches/{id}"))).await;
    reply
        .ok()?
        .ok()
        .map(|reply| reply.body)
        .as_ref()
        .and_then(|body: &Value| body["view"]["ended_at"].as_u64())
}
