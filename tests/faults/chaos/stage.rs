//! Three nodes, their Redis and their crowd, and how each fault is done to them and undone.

use std::time::Duration;

use barricade_load::Habits;
use barricade_testkit::{
    Cluster, Deployment, Flow, Links, Node, Proxy, Signal, Socket, Topology, eventually, until,
};
use tokio::time::sleep;

use super::{
    crowd::Crowd,
    schedule::{Blow, Fault},
};
use crate::{
    checker::{
        evidence::{Evidence, Incident},
        snapshot,
    },
    halfway::STEPS,
    outage::proxied,
    timing::{countdown, impatient, lease, unix_ms},
};

const NODES: usize = 3;

pub struct Stage {
    redis: Deployment,
    cluster: Cluster,
    /// One for each node, where there is a single Redis.
    proxies: Vec<Proxy>,
    pub crowd: Crowd,
    incidents: Vec<Incident>,
    /// Kept open, for the nodes to drop.
    deaf_tabs: Vec<Socket>,
    /// Of the nodes that have been replaced.
    logs: String,
}

impl Stage {
    pub async fn set(topology: Topology, players: usize, seed: u64, habits: Habits) -> Self {
        let redis = Deployment::start(topology).await;
        let setup = redis.serving(impatient().set("drain.spread_secs", 1).set("socket.timeout_secs", 6));
        let direct = if topology == Topology::Single { 0 } else { NODES };
        let mut cluster = Cluster::join(direct, setup).await;
        let proxies = proxied(&mut cluster, redis.servers[0].port(), NODES - direct).await;
        let crowd = Crowd::gather(&cluster, players, seed, habits).await;
        redis.replicated().await;
        crowd.play();
        Self {
            redis,
            cluster,
            proxies,
            crowd,
            incidents: Vec::new(),
            deaf_tabs: Vec::new(),
            logs: String::new(),
        }
    }

    /// Does the fault and undoes it. False if play did not resume.
    pub async fn suffer(&mut self, blow: Blow) -> bool {
        sleep(blow.after).await;
        let from = unix_ms();
        let over = match blow.fault {
            fault if (fault as u8) <= Fault::StopReading as u8 => self.hit_node(blow).await,
            fault if (fault as u8) <= Fault::PubSubLossy as u8 => self.hit_link(blow).await,
            _ => self.hit_primary(blow).await,
        };
        let name = format!("{:?}", blow.fault);
        let (outage, to) = (over.is_some(), over.unwrap_or_else(unix_ms));
        self.incidents.push(Incident { name, from, to, outage, excused: false });
        self.play_reaches(self.crowd.finished() + 2).await
    }

    pub async fn play_reaches(&self, matches: usize) -> bool {
        let mut idle = Duration::ZERO;
        while self.crowd.finished() < matches && idle < barricade_testkit::PATIENCE {
            let (before, step) = (self.crowd.finished(), Duration::from_millis(50));
            sleep(step).await;
            idle = if self.crowd.finished() > before { Duration::ZERO } else { idle + step };
        }
        self.crowd.finished() >= matches
    }

    /// Like its two siblings, returns the time at which an outage of the whole service ended.
    async fn hit_node(&mut self, Blow { fault, lot, .. }: Blow) -> Option<u64> {
        let index = self.victim(fault, lot).await;
        match fault {
            Fault::Kill => {
                self.cluster.kill(index);
                sleep(lease() * (lot % 5) as u32 / 3).await;
                self.replace(index).await;
            }
            Fault::Terminate => {
                self.terminate(index).await;
                self.replace(index).await;
            }
            Fault::Pause => {
                self.cluster.node_mut(index).signal(Signal::Stop);
                self.wake(index).await;
            }
            Fault::StopEveryNode => {
                (0..NODES).for_each(|index| self.cluster.kill(index));
                sleep(countdown() * 9 / 8).await;
                let over = unix_ms();
                for index in 0..NODES {
                    self.replace(index).await;
                }
                return Some(over);
            }
            Fault::DieHalfway | Fault::SleepHalfway => {
                let (point, twice) = STEPS[lot / NODES % STEPS.len()];
                let how = if fault == Fault::DieHalfway { "kill" } else { "stop" };
                let skip = 2 + usize::from(twice) * (lot % 2);
                self.spring(index, &format!("{point}={skip}*off->1*return({how})"), "fail point").await;
                if fault == Fault::DieHalfway { self.replace(index).await } else { self.wake(index).await }
            }
            Fault::Panic => {
                self.spring(index, "match.act=10*off->1*panic->10*off->1*panic", "panicked").await
            }
            _ => {
                let player = &self.crowd.players[lot % self.crowd.players.len()];
                let api = self.cluster.node(index).api().bearer(&player.token);
                let tab = eventually("a second tab", async || api.try_socket().await.ok()).await;
                let id = self.crowd.notes.lock().unwrap().started.first().cloned().unwrap_or_default();
                tab.freeze().await;
                (0..200).for_each(|_| tab.about("sync", &id));
                self.deaf_tabs.push(tab);
            }
        }
        None
    }

    async fn hit_link(&mut self, Blow { fault, lot, .. }: Blow) -> Option<u64> {
        let (all, one) = (&self.proxies[..], &self.proxies[lot % NODES..][..1]);
        let hold = async |proxies: &[Proxy], flow, time| {
            proxies.iter().for_each(|proxy| proxy.set(flow));
            sleep(time).await;
            let over = unix_ms();
            proxies.iter().for_each(|proxy| proxy.set(Flow::Open));
            over
        };
        match fault {
            Fault::RedisAway => return Some(hold(all, Flow::Refused, countdown() * 9 / 8).await),
            Fault::RedisStalled => return Some(hold(all, Flow::Stalled, lease() * 3).await),
            Fault::RedisRestart => {
                self.redis.servers[0].kill();
                sleep(lease() * (lot % 3) as u32).await;
                self.redis.servers[0].restart().await;
            }
            Fault::NodeCutOff => _ = hold(one, Flow::Stalled, lease() * 2).await,
            Fault::PubSubLossy => _ = hold(one, Flow::LosingMessages, lease() / 2).await,
            Fault::PubSubCut => until("a subscription", async || one[0].cut(Links::PubSub) > 0).await,
            _ => until("a subscription", async || one[0].silence(Links::PubSub) > 0).await,
        }
        None
    }

    async fn hit_primary(&mut self, Blow { fault, lot, .. }: Blow) -> Option<u64> {
        self.redis.replicated().await;
        let primaries = self.redis.primaries().await;
        let [primary, next] = [lot, lot + 1].map(|lot| primaries[lot % primaries.len()]);
        match fault {
            Fault::SlotMigration => {
                let busy = self.redis.busy_slots(primary, "*").await;
                for slot in busy.into_iter().take(200) {
                    self.redis.migrate(slot, primary, next).await;
                }
            }
            Fault::Switchover => self.redis.switch_over(primary).await,
            _ => {
                if fault == Fault::PrimaryDiesAhead {
                    self.redis.cut_replication(primary).await;
                    sleep(Duration::from_millis(500)).await;
                }
                let signal = if fault == Fault::PrimaryHangs { Signal::Stop } else { Signal::Kill };
                self.redis.fail_over(primary, signal).await;
                self.redis.rejoin(primary).await;
            }
        }
        self.redis.replicated().await;
        None
    }

    async fn wake(&mut self, index: usize) {
        sleep(lease() * 2).await;
        self.cluster.node_mut(index).signal(Signal::Cont);
    }

    /// By lot among the nodes that hold players. A fail point needs the busiest, to be reached soon.
    async fn victim(&self, fault: Fault, lot: usize) -> usize {
        let mut loads = Vec::new();
        for index in (lot..lot + NODES).map(|index| index % NODES) {
            loads.push((self.cluster.node(index).metric("barricade_sockets").await as usize, index));
        }
        let chosen = match fault {
            Fault::DieHalfway | Fault::SleepHalfway | Fault::Panic => loads.iter().max(),
            _ => loads.iter().find(|&&(sockets, _)| sockets > 0),
        };
        chosen.unwrap_or(&loads[0]).1
    }

    async fn terminate(&mut self, index: usize) {
        let node = self.cluster.node_mut(index);
        node.signal(Signal::Term);
        assert_eq!(node.exited().await.code(), Some(0));
    }

    async fn successor(&self, index: usize, fail_points: &str) -> Node {
        Node::start(self.cluster.node(index).setup.clone().env("FAILPOINTS", fail_points)).await
    }

    fn install(&mut self, index: usize, node: Node) {
        let old = std::mem::replace(self.cluster.node_mut(index), node);
        self.logs += &format!("--- {} ---\n{}", old.url(), old.log());
        self.direct_crowd();
    }

    async fn replace(&mut self, index: usize) {
        let node = self.successor(index, "").await;
        self.install(index, node);
    }

    /// Hands a node's players to one with a fail point, and waits until its log shows `sign`.
    async fn spring(&mut self, index: usize, fail_points: &str, sign: &str) {
        let armed = self.successor(index, fail_points).await;
        self.crowd.nodes.replace([armed.url().parse().unwrap()]);
        self.cluster.node_mut(index).signal(Signal::Term);
        armed.logged(sign).await;
        self.direct_crowd();
        assert_eq!(self.cluster.node_mut(index).exited().await.code(), Some(0));
        self.install(index, armed);
    }

    fn direct_crowd(&self) {
        self.crowd.nodes.replace(self.cluster.nodes.iter().map(|node| node.url().parse().unwrap()));
    }

    /// Lets play end, and reads the store through a new node, with the others gone.
    pub async fn close(mut self) -> (Evidence, String) {
        let mut leftovers = self.crowd.disperse().await;
        leftovers.extend(snapshot::unfinished_work(&self.redis).await);
        for node in &mut self.cluster.nodes {
            node.kill();
            self.logs += &format!("--- {} ---\n{}", node.url(), node.log());
        }
        let reader = Node::start(self.cluster.setup.clone()).await;
        let notes = std::mem::take(&mut *self.crowd.notes.lock().unwrap());
        let mut store = snapshot::read(&reader, &self.crowd.players, notes.started).await;
        store.leftovers.extend(leftovers);
        store.scores = snapshot::scores(&self.redis).await;
        let abandon_ms = countdown().as_millis() as u64;
        (Evidence { abandon_ms, records: notes.records, faults: self.incidents, store }, self.logs)
    }
}
