//! Three nodes, their Redis, their archive and their crowd, and how each fault of a node is done and undone.

use std::time::Duration;

use barricade_load::{Habits, Stalling};
use barricade_testkit::{
    Cluster, Deployment, Node, Postgres, Proxy, Signal, Socket, Topology, eventually, until,
};
use tokio::time::{sleep, timeout};

use super::{
    crowd::{Crowd, NUDGE_AFTER, WALK_AWAY_AFTER},
    impact::Impact,
    operator::Operator,
    postgres_faults, redis_faults,
    schedule::{Blow, Fault, OF_ARCHIVE, OF_CLOCKS, OF_NODES},
};
use crate::{
    archive,
    checker::{
        evidence::{Effect, Evidence, Incident},
        snapshot,
    },
    halfway::STEPS,
    outage::proxied,
    timing::{countdown, impatient, lease, unix_ms},
    undo,
};

const NODES: usize = 3;
/// Enough for the checker to call a forfeit overdue.
const MOST_STALLS: usize = 14;
/// It must outlast the repair of a result, which may wait 4 s for each player. Nodes still remember a match by then.
const ARCHIVE_AFTER: Duration = Duration::from_secs(12);
/// Longer than a read waits for the archive.
const ARCHIVE_FAULT: Duration = Duration::from_secs(3);

pub struct Stage {
    redis: Deployment,
    postgres: Option<Postgres>,
    cluster: Cluster,
    /// One for each node, where there is a single Redis.
    proxies: Vec<Proxy>,
    pub crowd: Crowd,
    /// Does nothing until it is started.
    pub operator: Operator,
    incidents: Vec<Incident>,
    /// Kept open, for the nodes to drop.
    deaf_tabs: Vec<Socket>,
    /// Of the nodes that have been replaced.
    logs: String,
}

impl Stage {
    pub async fn set(topology: Topology, players: usize, seed: u64, habits: (Habits, Stalling)) -> Self {
        Self::with(topology, None, players, seed, habits).await
    }

    pub async fn with(
        topology: Topology,
        postgres: Option<Postgres>,
        players: usize,
        seed: u64,
        habits: (Habits, Stalling),
    ) -> Self {
        let redis = match topology {
            Topology::Single => Deployment::with_own_clock().await,
            _ => Deployment::start(topology).await,
        };
        let setup = redis.serving(impatient().set("drain.spread_secs", 1).set("socket.timeout_secs", 6));
        let setup = setup
            .set("match.nudge_after_secs", NUDGE_AFTER.as_secs())
            .set("match.walk_away_after_secs", WALK_AWAY_AFTER.as_secs());
        let setup =
            postgres.iter().fold(setup, |setup, it| setup.archive(&it.url()).archiving_after(ARCHIVE_AFTER));
        let direct = if topology == Topology::Single { 0 } else { NODES };
        let mut cluster = Cluster::join(direct, setup).await;
        let proxies = proxied(&mut cluster, redis.servers[0].port(), NODES - direct).await;
        let crowd = Crowd::gather(&cluster, players, seed, habits).await;
        redis.replicated().await;
        crowd.play();
        let operator = Operator::default();
        operator.direct_to(&cluster.nodes);
        Self {
            operator,
            redis,
            postgres,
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
        match blow.fault {
            Fault::Desertion => self.harass_countdown(blow).await,
            _ => self.deal(blow).await,
        }
        self.play_reaches(self.crowd.finished() + 2).await
    }

    async fn deal(&mut self, blow: Blow) {
        let from = unix_ms();
        let Impact { at_least, at_most, to } = match blow.fault {
            fault if OF_NODES.contains(&fault) => self.hit_node(blow).await,
            Fault::DieInMove => self.kill_the_mover(blow.lot).await,
            fault if OF_ARCHIVE.contains(&fault) => {
                let (crowd, enough) = (&self.crowd, self.crowd.finished() + 3);
                let play = async {
                    let matches =
                        until("play to go on without the archive", async || crowd.finished() >= enough);
                    tokio::join!(matches, sleep(ARCHIVE_FAULT));
                };
                postgres_faults::deal(self.postgres.as_mut().unwrap(), fault, play).await
            }
            _ => redis_faults::deal(&mut self.redis, &self.proxies, blow).await,
        };
        let name = format!("{:?}", blow.fault);
        self.incidents.push(Incident { name, from, to, at_least, at_most, excused: false });
    }

    /// No calm is as long as a countdown, so one that starts again after each fault never ends.
    async fn harass_countdown(&mut self, blow: Blow) {
        let id = self.crowd.desert().await;
        self.deal(Blow { fault: OF_CLOCKS[blow.lot % OF_CLOCKS.len()], ..blow }).await;
        for _ in 0..MOST_STALLS {
            let ended =
                until("the forfeit", async || self.crowd.notes.lock().unwrap().finished.contains(&id));
            if timeout(countdown() * 3 / 8, ended).await.is_ok() {
                break;
            }
            self.deal(Blow { fault: Fault::RedisHangs, ..blow }).await;
        }
        self.crowd.recall_deserter();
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

    async fn hit_node(&mut self, Blow { fault, lot, .. }: Blow) -> Impact {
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
                let impact = Impact::until_now(Effect::Restart, Effect::Restart);
                for index in 0..NODES {
                    self.replace(index).await;
                }
                return impact;
            }
            Fault::DieHalfway | Fault::SleepHalfway => {
                let (point, twice) = STEPS[lot / NODES % STEPS.len()];
                let how = if fault == Fault::DieHalfway { "kill" } else { "stop" };
                let skip = 2 + usize::from(twice) * (lot % 2);
                self.spring(index, &format!("{point}={skip}*off->1*return({how})"), "fail point").await;
                if fault == Fault::DieHalfway { self.replace(index).await } else { self.wake(index).await }
            }
            Fault::StopInUndo => {
                let (point, twice) = undo::STEPS[lot / NODES % undo::STEPS.len()];
                let (dies, skip) = (lot / 64 % 2 == 0, usize::from(twice) * (lot % 2));
                let how = if dies { "kill" } else { "stop" };
                self.spring(index, &format!("{point}={skip}*off->1*return({how})"), "fail point").await;
                if dies { self.replace(index).await } else { self.wake(index).await }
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
        Impact::partial()
    }

    /// The oldest node moves matches, so the one with the fail point must outlast the others.
    async fn kill_the_mover(&mut self, lot: usize) -> Impact {
        let point = archive::STEPS[lot % archive::STEPS.len()];
        for index in 0..NODES {
            let fail_points =
                if index == 0 { format!("{point}=1*off->1*return(kill)") } else { String::new() };
            let successor = self.successor(index, &fail_points).await;
            self.terminate(index).await;
            self.install(index, successor);
        }
        self.cluster.node(0).logged("fail point").await;
        self.replace(0).await;
        Impact::partial()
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
        let mut setup = self.cluster.node(index).setup.clone().without_env("FAILPOINTS");
        if self.postgres.is_some() {
            setup = setup.archiving_after(ARCHIVE_AFTER);
        }
        Node::start(setup.fail_at(fail_points)).await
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
        self.crowd.direct_to([armed.url().parse().unwrap()]);
        self.operator.direct_to([&armed]);
        self.cluster.node_mut(index).signal(Signal::Term);
        armed.logged(sign).await;
        self.direct_crowd();
        assert_eq!(self.cluster.node_mut(index).exited().await.code(), Some(0));
        self.install(index, armed);
    }

    fn direct_crowd(&self) {
        self.operator.direct_to(&self.cluster.nodes);
        self.crowd.direct_to(self.cluster.nodes.iter().map(|node| node.url().parse().unwrap()));
    }

    /// Lets play end, and reads the store through a new node, with the others gone.
    pub async fn close(mut self) -> (Evidence, String) {
        let (orders, mut leftovers) = (self.operator.stop().await, self.crowd.disperse().await);
        leftovers.extend(snapshot::unfinished_work(&self.redis).await);
        for node in &mut self.cluster.nodes {
            node.kill();
            self.logs += &format!("--- {} ---\n{}", node.url(), node.log());
        }
        let archive = match &self.postgres {
            Some(postgres) => Some(snapshot::both_stores(&self.redis, postgres).await),
            None => None,
        };
        let reader = Node::start(self.cluster.setup.clone()).await;
        let notes = std::mem::take(&mut *self.crowd.notes.lock().unwrap());
        let mut store = snapshot::read(&reader, &self.crowd.players, notes.started).await;
        snapshot::read_explanations(&reader, &mut store).await;
        store.leftovers.extend(leftovers);
        store.archive = archive;
        store.scores = snapshot::scores(&self.redis).await;
        let [abandon_ms, nudge_after_ms, walk_away_after_ms] =
            [countdown(), NUDGE_AFTER, WALK_AWAY_AFTER].map(|time| time.as_millis() as u64);
        let (records, faults) = (notes.records, self.incidents);
        (
            Evidence { abandon_ms, nudge_after_ms, walk_away_after_ms, records, faults, orders, store },
            self.logs,
        )
    }
}
