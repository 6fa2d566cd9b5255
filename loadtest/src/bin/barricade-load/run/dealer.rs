//! Deals a run's faults to a local cluster, and notes them in the trace.

use std::time::Instant;

use barricade_load::NodeUrl;
use futures_util::FutureExt;
use futures_util::future::{join_all, try_join};
use tokio::time::{sleep, sleep_until};

use super::crew::Crew;
use super::recorder::SharedRecorder;
use crate::fault::{self, Fault, Kind};
use crate::local::{Brake, Cluster, Launcher, Node};
use crate::monitored::ProcessList;

pub struct Dealer {
    pub recorder: SharedRecorder,
    pub crew: Crew,
    pub processes: ProcessList,
    /// When measuring began.
    pub opened: Instant,
}

impl Dealer {
    /// Deals `faults` while `play` runs. A stall or a throttle ends with `play`, whatever ends that.
    pub async fn deal_during<T>(
        &self,
        faults: &[Fault],
        cluster: &mut Cluster,
        play: impl Future<Output = anyhow::Result<T>>,
    ) -> anyhow::Result<T> {
        let Cluster { brake, nodes, launcher, .. } = cluster;
        let first = self.recorder.lock().trace().faults.len();
        let (of_redis, of_nodes): (Vec<_>, _) =
            fault::in_order(faults).into_iter().partition(|f| f.lasts().is_some());
        let dealing = try_join(
            join_all(of_redis.iter().map(|fault| self.deal_to_redis(fault, brake))).map(Ok),
            self.deal_to_nodes(&of_nodes, nodes, launcher),
        );
        let played = tokio::select! {
            played = play => played,
            Err(error) = dealing => Err(error),
        };
        self.recorder.lock().trace().stop_watching(first);
        played
    }

    async fn begin(&self, fault: &Fault) -> usize {
        sleep_until((self.opened + fault.at).into()).await;
        self.recorder.lock().trace().begin_fault(fault.to_string(), self.opened)
    }

    async fn deal_to_redis(&self, fault: &Fault, brake: &Brake) {
        let index = self.begin(fault).await;
        let applied = match fault.kind {
            Kind::Throttle { percent, .. } => brake.throttle(percent),
            _ => brake.stall(),
        };
        sleep(fault.lasts().unwrap_or_default()).await;
        drop(applied);
        self.recorder.lock().trace().end_fault(index);
    }

    /// One at a time, as in a rolling deploy, so that a node is up before a later fault names it.
    async fn deal_to_nodes(
        &self,
        faults: &[Fault],
        nodes: &mut Vec<Node>,
        launcher: &mut Launcher,
    ) -> anyhow::Result<()> {
        for fault in faults {
            let index = self.begin(fault).await;
            let mut added = None;
            if let Kind::Add | Kind::Replace(_) = fault.kind {
                let node = launcher.launch().await?;
                self.processes.add(node.monitored());
                added = Some(node.url.clone());
                nodes.push(node);
            }
            if let Kind::Kill(number) | Kind::Drain(number) | Kind::Replace(number) = fault.kind {
                let place =
                    nodes.iter().position(|node| node.number == number).expect("the faults were checked");
                let leaving = nodes[place].url.clone();
                match added {
                    // As a balancer by least connections would. Spread evenly, they would fill the older nodes.
                    Some(added) => self.crew.route_to([added]),
                    None => self.crew.route_to(urls(nodes).filter(|url| *url != leaving)),
                }
                self.recorder.lock().trace().remove_node(index, leaving);
                if fault.kind != Kind::Kill(number) {
                    nodes[place].server.terminate().await?;
                }
                // Dropping a node kills it.
                self.processes.remove(&nodes.remove(place).server.name);
            }
            self.crew.route_to(urls(nodes));
            self.recorder.lock().trace().end_fault(index);
        }
        Ok(())
    }
}

fn urls(nodes: &[Node]) -> impl Iterator<Item = NodeUrl> {
    nodes.iter().map(|node| node.url.clone())
}
