//! A Redis Cluster, and moving its slots as `redis-cli --cluster reshard` does.

use std::collections::BTreeSet;
use std::time::Duration;

use redis::FromRedisValue;
use tokio::time::timeout;

use super::Deployment;
use crate::{Redis, until, within};

const RANGES: [[&str; 2]; 3] = [["0", "5460"], ["5461", "10922"], ["10923", "16383"]];

async fn id(server: &Redis) -> String {
    server.command(&["CLUSTER", "MYID"]).await
}

async fn table(server: &Redis) -> String {
    server.command(&["CLUSTER", "NODES"]).await
}

async fn ask_of_each<T: FromRedisValue>(server: &Redis, words: [&str; 2], names: &[String]) -> Vec<T> {
    let (mut questions, mut connection) = (redis::pipe(), server.connection().await);
    // Never empty, which the client would refuse.
    questions.cmd("PING").ignore();
    for name in names {
        questions.cmd(words[0]).arg(words[1]).arg(name);
    }
    within(words[1], questions.query_async(&mut connection)).await.unwrap()
}

/// The slots of these keys, and of the channels with a subscriber.
async fn slots_in_use(server: &Redis, mut names: Vec<String>) -> BTreeSet<u16> {
    names.extend(server.command::<Vec<String>>(&["PUBSUB", "SHARDCHANNELS"]).await);
    ask_of_each(server, ["CLUSTER", "KEYSLOT"], &names).await.into_iter().collect()
}

/// Each range of slots in a table, with the id of its owner.
fn owners(table: &str) -> BTreeSet<(&str, &str)> {
    let rows = table.lines().filter_map(|row| row.split_once(' '));
    rows.flat_map(|(id, rest)| rest.split(' ').skip(7).map(move |slots| (slots, id))).collect()
}

/// Every server's table, printed if the test fails while waiting on them.
struct Tables(Vec<String>);

impl Drop for Tables {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- CLUSTER NODES, by each server ---\n{}", self.0.join("\n"));
        }
    }
}

impl Deployment {
    pub(super) async fn form_shards(&mut self) {
        for index in 0..6 {
            let timing = "--cluster-node-timeout 2000 --cluster-replica-validity-factor 0";
            self.add_server(&format!("--cluster-enabled yes --cluster-allow-replica-migration no {timing}"))
                .await;
            let server = &self.servers[index];
            server.command::<()>(&["CLUSTER", "SET-CONFIG-EPOCH", &(index + 1).to_string()]).await;
            if let Some([first, last]) = RANGES.get(index) {
                server.command::<()>(&["CLUSTER", "ADDSLOTSRANGE", first, last]).await;
            }
            for port in &self.ports[..index] {
                server.command::<()>(&["CLUSTER", "MEET", "127.0.0.1", &port.to_string()]).await;
            }
        }
        for (primary, replica) in self.servers[..3].iter().zip(&self.servers[3..]) {
            let primary = id(primary).await;
            until("the replica to meet its primary", async || table(replica).await.contains(&primary)).await;
            replica.command::<()>(&["CLUSTER", "REPLICATE", &primary]).await;
        }
    }

    /// Slots count too: a replica that is promoted before it has heard of a migration does not claim them.
    pub(super) async fn shards_agree(&self) {
        let mut tables = Tables(Vec::new());
        until("the Redis Cluster to agree", async || {
            let mut is_ok = true;
            tables.0.clear();
            for server in &self.servers {
                is_ok &= server.command::<String>(&["CLUSTER", "INFO"]).await.contains("cluster_state:ok");
                tables.0.push(table(server).await);
            }
            let agrees = |table: &String| {
                table.matches("slave").count() == 3
                    && !table.contains("fail")
                    && owners(table) == owners(&tables.0[0])
            };
            is_ok && tables.0.iter().all(agrees)
        })
        .await;
    }

    /// A replica gives up after five seconds, and does not try again by itself.
    pub(super) async fn ask_replica_to_fail_over(&self, replica: usize) {
        let replica = &self.servers[replica];
        until("the replica to take over", async || {
            // Refused if it has just been promoted after all.
            let _ = redis::cmd("CLUSTER").arg("FAILOVER").exec_async(&mut replica.connection().await).await;
            let promoted = until("a promotion", async || replica.info("role").await == "master");
            timeout(Duration::from_secs(6), promoted).await.is_ok()
        })
        .await;
    }

    /// Kills one of the first three primaries with its replica, and gives its slots, empty, to `heir`.
    pub async fn write_off(&mut self, primary: usize, heir: usize) {
        let mut dead = Vec::new();
        for index in [self.partner(primary), primary] {
            dead.push(id(&self.servers[index]).await);
            self.servers[index].kill();
        }
        for server in self.servers.iter().filter(|server| server.is_running()) {
            for id in &dead {
                server.command::<()>(&["CLUSTER", "FORGET", id]).await;
            }
        }
        let [first, last] = RANGES[primary];
        self.servers[heir].command::<()>(&["CLUSTER", "ADDSLOTSRANGE", first, last]).await;
    }

    /// The slots of a primary that hold a key matching `pattern`, or a channel with a subscriber.
    pub async fn busy_slots(&self, primary: usize, pattern: &str) -> BTreeSet<u16> {
        let server = &self.servers[primary];
        slots_in_use(server, server.command(&["KEYS", pattern]).await).await
    }

    /// The same for the keys that were used in the last two seconds, which are few however many it holds.
    pub async fn active_slots(&self, primary: usize) -> BTreeSet<u16> {
        let server = &self.servers[primary];
        let keys: Vec<String> = server.command(&["KEYS", "*"]).await;
        let idle_secs: Vec<Option<u64>> = ask_of_each(server, ["OBJECT", "IDLETIME"], &keys).await;
        let active = keys.into_iter().zip(idle_secs).filter(|(_, idle)| idle.is_some_and(|secs| secs <= 2));
        slots_in_use(server, active.map(|(key, _)| key).collect()).await
    }

    /// Moves a slot between primaries a few keys at a time, so that clients meet it half moved.
    pub async fn migrate(&self, slot: u16, from: usize, to: usize) {
        self.migrate_around(slot, from, to, async {}).await;
    }

    /// The same, and the slot stays half moved for as long as `halfway` takes.
    pub async fn migrate_around(&self, slot: u16, from: usize, to: usize, halfway: impl Future<Output = ()>) {
        let mut halfway = Some(halfway);
        let (slot, port) = (slot.to_string(), self.ports[to].to_string());
        let (source, target) = (&self.servers[from], &self.servers[to]);
        let set = async |server: &Redis, state: &str, other: &Redis| {
            server.command::<()>(&["CLUSTER", "SETSLOT", &slot, state, &id(other).await]).await;
        };
        set(target, "IMPORTING", source).await;
        set(source, "MIGRATING", target).await;
        loop {
            let left: usize = source.command(&["CLUSTER", "COUNTKEYSINSLOT", &slot]).await;
            if left == 0 {
                break;
            }
            let some = left.div_ceil(2).to_string();
            let keys: Vec<String> = source.command(&["CLUSTER", "GETKEYSINSLOT", &slot, &some]).await;
            let mut words = vec!["MIGRATE", "127.0.0.1", &port, "", "0", "60000", "KEYS"];
            words.extend(keys.iter().map(String::as_str));
            source.command::<()>(&words).await;
            if let Some(halfway) = halfway.take() {
                halfway.await;
            }
        }
        set(target, "NODE", target).await;
        set(source, "NODE", target).await;
    }
}
