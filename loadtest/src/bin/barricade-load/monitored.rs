//! The processes whose use of CPU and memory goes into the report.

use std::sync::Arc;

use barricade_load::NodeUrl;
use tokio::sync::watch;

use crate::redis_info::RedisInfo;
use crate::usage::Usage;

#[derive(Clone)]
pub struct MonitoredProcess {
    pub name: String,
    pub pid: u32,
    pub kind: Kind,
}

#[derive(Clone)]
pub enum Kind {
    Generator,
    /// It may be on another host, so it reads its usage itself.
    Worker(watch::Receiver<Option<Usage>>),
    Node {
        ops: NodeUrl,
    },
    Redis(RedisInfo),
    Postgres,
}

impl MonitoredProcess {
    pub fn usage(&self) -> Option<Usage> {
        match &self.kind {
            Kind::Worker(reported) => *reported.borrow(),
            Kind::Postgres => Usage::with_children(self.pid),
            Kind::Generator => Usage::without_children(self.pid),
            Kind::Node { .. } | Kind::Redis(_) => Usage::of(self.pid),
        }
    }
}

/// Those that run now. Clones share one list.
#[derive(Clone)]
pub struct ProcessList(Arc<watch::Sender<Vec<MonitoredProcess>>>);

impl ProcessList {
    pub fn new(processes: Vec<MonitoredProcess>) -> Self {
        Self(Arc::new(watch::Sender::new(processes)))
    }

    pub fn add(&self, process: MonitoredProcess) {
        self.0.send_modify(|list| list.push(process));
    }

    pub fn remove(&self, name: &str) {
        self.0.send_modify(|list| list.retain(|process| process.name != name));
    }

    pub fn now(&self) -> Vec<MonitoredProcess> {
        self.0.borrow().clone()
    }
}
