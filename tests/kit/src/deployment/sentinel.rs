//! A primary and a replica under three Sentinels.

use std::collections::HashMap;

use redis::{FromRedisValue, RedisResult};
use tempfile::TempDir;

use super::{ADMIN_PASSWORD, Deployment};
use crate::{Process, free_port, redis_program, redis_server::connect, until};

pub const SERVICE: &str = "games";
pub const PASSWORD: &str = "the-sentinels-password";

pub struct Sentinel {
    pub port: u16,
    own_url: String,
    process: Process,
    _folder: TempDir,
}

impl Sentinel {
    async fn ask<T: FromRedisValue>(&self, question: &str) -> RedisResult<T> {
        redis::cmd("SENTINEL").arg(question).arg(SERVICE).query_async(&mut connect(&self.own_url).await).await
    }
}

impl Deployment {
    pub(super) async fn form_sentinel(&mut self) {
        // Without its file, a primary that restarts before the Sentinels have moved on comes back empty.
        self.add_server("--appendonly yes").await;
        self.add_server(&format!("--appendonly yes --replicaof 127.0.0.1 {}", self.ports[0])).await;
        // A Sentinel that starts before the replica has joined learns of it only ten seconds later.
        until("the replica to join", async || self.servers[1].info("master_link_status").await == "up").await;
        for _ in 0..3 {
            self.add_sentinel().await;
        }
    }

    async fn add_sentinel(&mut self) {
        let (folder, own_port) = (TempDir::new().unwrap(), free_port());
        let mut config = format!(
            "bind 127.0.0.1
             port {own_port}
             sentinel monitor {SERVICE} 127.0.0.1 {} 2
             sentinel down-after-milliseconds {SERVICE} 2000
             sentinel failover-timeout {SERVICE} 3000\n",
            self.ports[0]
        );
        let mut command = redis_program();
        command.current_dir(&folder).args(["sentinel.conf", "--sentinel"]);
        let (mut port, mut password) = (own_port, String::new());
        if let Some(certificates) = &self.certificates {
            (port, password) = (free_port(), format!(":{PASSWORD}@"));
            config += &format!("sentinel auth-pass {SERVICE} {ADMIN_PASSWORD}\nrequirepass {PASSWORD}\n");
            command.args(certificates.options(port));
        }
        std::fs::write(folder.path().join("sentinel.conf"), config).unwrap();
        let process = Process::spawn(command);
        process.logged("+monitor").await;
        let own_url = format!("redis://{password}127.0.0.1:{own_port}");
        // At its usual pace a Sentinel takes 20 s to demote a former primary, and sulks 30 s after a stall.
        let pace = ["DEBUG", "INFO-PERIOD", "500", "PUBLISH-PERIOD", "750", "TILT-PERIOD", "2000"];
        redis::cmd("SENTINEL").arg(&pace).exec_async(&mut connect(&own_url).await).await.unwrap();
        self.sentinels.push(Sentinel { port, own_url, process, _folder: folder });
    }

    /// Waits until every Sentinel knows its peers, the primary, and a replica that it could promote.
    pub(super) async fn sentinels_agree(&self) {
        type Fields = HashMap<String, String>;
        let primary = self.ports[self.primaries().await[0]].to_string();
        for sentinel in self.sentinels.iter().filter(|sentinel| sentinel.process.is_running()) {
            until("the Sentinels to agree", async || {
                let known: Fields = sentinel.ask("MASTER").await.unwrap();
                let replicas: Vec<Fields> = sentinel.ask("REPLICAS").await.unwrap();
                [&known["port"], &known["flags"], &known["num-other-sentinels"]] == [&primary, "master", "2"]
                    && replicas
                        .iter()
                        .any(|known| known["flags"] == "slave" && known["role-reported"] == "slave")
            })
            .await;
        }
    }

    pub(super) async fn ask_sentinel_to_fail_over(&self) {
        let last = self.sentinels.last().expect("three Sentinels");
        until("a Sentinel to begin a failover", async || last.ask::<()>("FAILOVER").await.is_ok()).await;
    }

    /// Begins a failover that cannot promote the replica, and lasts until [`Self::abort_failover`].
    pub async fn stall_failover(&self) {
        self.servers[1].command::<()>(&["ACL", "SETUSER", "default", "-replicaof", "-slaveof"]).await;
        self.allow_for_failover("600000").await;
        self.ask_sentinel_to_fail_over().await;
    }

    pub async fn abort_failover(&self) {
        self.allow_for_failover("1").await;
    }

    async fn allow_for_failover(&self, ms: &str) {
        let mut last = connect(&self.sentinels.last().expect("three Sentinels").own_url).await;
        let words = ["SET", SERVICE, "failover-timeout", ms];
        redis::cmd("SENTINEL").arg(&words).exec_async(&mut last).await.unwrap();
    }

    /// Hangs the Sentinel that the URL names first. The other two still make a quorum.
    pub fn hang_first_sentinel(&mut self) {
        self.sentinels[0].process.signal(crate::Signal::Stop);
    }
}
