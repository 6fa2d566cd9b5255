//! A run's workers, as its leader sees them: it gathers them, gives them orders, and collects what they observe.

use std::io::Write;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Context;
use futures_util::future::{join_all, try_join_all};
use tokio::net::TcpListener;
use tokio::runtime::Handle;

use super::admission::admit_all;
use super::clock::Clock;
use super::layout::Layout;
use super::link::Link;
use super::merge::Merge;
use super::wire::{JOINED, SECRET_VARIABLE, ToWorker};
use crate::local::Server;
use crate::monitored::MonitoredProcess;
use crate::observation::Observation;
use crate::share::{Assignment, Order};

const LEAVE_WITHIN: Duration = Duration::from_secs(5);
/// Workers send several times a second, but a busy host may pause one for longer.
const LEAST_SILENCE: Duration = Duration::from_secs(3);

pub struct Workers {
    links: Vec<Link>,
    clock: Clock,
    merge: Merge<(usize, Observation)>,
    /// Some worker has had a signal, which ends the run as the leader's would.
    pub interrupted: bool,
    _children: Vec<Server>,
}

impl Workers {
    /// Starts this host's workers, and waits for all. One that is later silent for `silence` counts as lost.
    pub async fn gather(layout: &Layout, silence: Duration, logs: &Path) -> anyhow::Result<Self> {
        let listener = TcpListener::bind(&layout.listen).await;
        let listener = listener.with_context(|| format!("cannot listen for workers on {}", layout.listen))?;
        let address = listener.local_addr()?;
        if layout.remote > 0 {
            let _ = writeln!(std::io::stderr(), "waiting for the other hosts on {address}");
        }
        let children = (1..=layout.children).map(|number| spawn(number, address, &layout.secret, logs));
        let mut children = children.collect::<anyhow::Result<Vec<_>>>()?;
        let (clock, silence, mut links) = (Clock::new(), silence.max(LEAST_SILENCE), Vec::new());
        let admitting = admit_all(listener, layout, silence, |worker| {
            links.push(Link::start(format!("worker-{}", links.len() + 1), worker, clock, silence));
        });
        tokio::try_join!(
            admitting,
            try_join_all(children.iter_mut().map(|child| child.wait_for_log(JOINED)))
        )?;
        for link in &mut links {
            // A worker's first batch is empty, and says that it has set its clock.
            link.inbox.recv().await.transpose()?;
        }
        let merge = Merge::new(links.len());
        Ok(Self { links, clock, merge, interrupted: false, _children: children })
    }

    pub fn count(&self) -> usize {
        self.links.len()
    }

    pub fn clock_error(&self) -> Duration {
        self.links.iter().map(|link| link.clock_error).max().unwrap_or_default()
    }

    pub fn processes(&self) -> impl Iterator<Item = MonitoredProcess> {
        self.links.iter().map(|link| link.process.clone())
    }

    /// A lost worker shows in `collect`, so this and `order` cannot fail.
    pub fn assign(&self, assignment: Assignment, epoch: Instant) {
        let (link, epoch) = (&self.links[assignment.part], self.clock.leader_time(epoch));
        let _ = link.outbox.send(ToWorker::Assign { assignment: Box::new(assignment), epoch });
    }

    pub fn order(&self, order: &Order) {
        for link in &self.links {
            let _ = link.outbox.send(ToWorker::Order(order.clone()));
        }
    }

    /// Passes on what has come, in the order of time. Fails if a worker is lost, since no check would then hold.
    pub fn collect(&mut self, mut record: impl FnMut(usize, Instant, Observation)) -> anyhow::Result<()> {
        for (worker, link) in self.links.iter_mut().enumerate() {
            while let Ok(batch) = link.inbox.try_recv() {
                let batch = batch?;
                self.interrupted |= batch.interrupted;
                link.clock_error = batch.clock_error;
                let items = batch.observations.into_iter().map(|(at, client, seen)| (at, (client, seen)));
                self.merge.push(worker, items, batch.until);
            }
        }
        while let Some((at, (client, observation))) = self.merge.pop() {
            record(client, self.clock.instant(at), observation);
        }
        Ok(())
    }

    /// Tells the workers that the run is over, so that they exit with 0.
    pub async fn dismiss(mut self) {
        let leaving = self.links.iter_mut().map(async |link| {
            let _ = link.outbox.send(ToWorker::Done);
            while link.inbox.recv().await.is_some() {}
        });
        let _ = tokio::time::timeout(LEAVE_WITHIN, join_all(leaving)).await;
    }
}

fn spawn(number: usize, mut leader: SocketAddr, secret: &str, logs: &Path) -> anyhow::Result<Server> {
    if leader.ip().is_unspecified() {
        leader.set_ip(if leader.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    let threads = Handle::current().metrics().num_workers();
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["worker", &leader.to_string(), "--threads", &threads.to_string()]);
    Server::spawn(&format!("child-{number}"), command.env(SECRET_VARIABLE, secret), logs)
}
