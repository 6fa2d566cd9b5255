//! Whoever runs the clients, this process or its workers, behind one handle.

use std::cell::RefCell;
use std::net::Ipv4Addr;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use barricade_load::{Account, NodeUrl, Nodes};

use super::recorder::SharedRecorder;
use crate::share::{Assignment, Behaviour, Order, Share};
use crate::target::Target;
use crate::workers::Workers;

enum Members {
    Own(Box<Share>),
    Workers(Box<Workers>),
    Dismissed,
}

#[derive(Clone)]
pub struct Crew {
    members: Rc<RefCell<Members>>,
    recorder: SharedRecorder,
    /// Where clients connect. It follows the nodes, as a balancer would.
    pub nodes: Nodes,
}

/// All the clients of a run.
pub struct Roster {
    pub behaviour: Behaviour,
    pub accounts: Vec<Account>,
    pub clients: usize,
    pub epoch: Instant,
}

impl Roster {
    fn assignment(&self, part: usize, parts: usize, target: &Target) -> Assignment {
        // From one address, Linux takes long to find a port once half of them lead to one node.
        let has_own_address = cfg!(target_os = "linux") && parts > 1 && !target.processes.is_empty();
        Assignment {
            behaviour: self.behaviour.clone(),
            part,
            parts,
            accounts: self.accounts.iter().skip(part).step_by(parts).cloned().collect(),
            sockets: self.clients.div_ceil(parts),
            urls: target.urls.clone(),
            source: has_own_address.then(|| Ipv4Addr::new(127, 0, 0, 1 + part as u8)),
        }
    }
}

impl Crew {
    pub fn new(roster: &Roster, target: &Target, workers: Option<Workers>, recorder: SharedRecorder) -> Self {
        let members = match workers {
            Some(workers) => {
                for part in 0..workers.count() {
                    workers.assign(roster.assignment(part, workers.count(), target), roster.epoch);
                }
                Members::Workers(Box::new(workers))
            }
            None => {
                let recorder = recorder.clone();
                let sink = Arc::new(move |client, at, seen| recorder.lock().record(client, at, seen));
                Members::Own(Box::new(Share::new(roster.assignment(0, 1, target), roster.epoch, sink)))
            }
        };
        Self { members: Rc::new(members.into()), recorder, nodes: Nodes::new(target.urls.clone()) }
    }

    pub fn order(&self, order: Order) {
        match &mut *self.members.borrow_mut() {
            Members::Own(share) => share.handle(order),
            Members::Workers(workers) => workers.order(&order),
            Members::Dismissed => {}
        }
    }

    /// Changes where the next connections go, in every process.
    pub fn route_to(&self, urls: impl IntoIterator<Item = NodeUrl>) {
        let urls = Vec::from_iter(urls);
        self.nodes.replace(urls.clone());
        self.order(Order::Nodes(urls));
    }

    /// Brings the recorder up to date. Fails if the run cannot go on.
    pub fn poll(&self) -> anyhow::Result<()> {
        match &mut *self.members.borrow_mut() {
            Members::Own(share) => share.reap(),
            Members::Workers(workers) => {
                let mut recorder = self.recorder.lock();
                workers.collect(|client, at, seen| recorder.record(client, at, seen))?;
            }
            Members::Dismissed => {}
        }
        self.recorder.lock().unknown_token.take().map_or(Ok(()), |rejected| Err(rejected.into()))
    }

    pub fn is_interrupted(&self) -> bool {
        matches!(&*self.members.borrow(), Members::Workers(workers) if workers.interrupted)
    }

    /// How many workers there are, and how far a worker's clock may be from the leader's.
    pub fn workers(&self) -> Option<(usize, Duration)> {
        let Members::Workers(workers) = &*self.members.borrow() else { return None };
        Some((workers.count(), workers.clock_error()))
    }

    pub async fn dismiss(&self) {
        if let Members::Workers(workers) = self.members.replace(Members::Dismissed) {
            workers.dismiss().await;
        }
    }
}
