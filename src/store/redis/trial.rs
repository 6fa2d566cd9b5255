//! Tries what a node needs of Redis, so that a missing right shows before the node is ready and not in a match.

use std::time::Duration;

use futures_util::{StreamExt, future::join_all};
use redis::{Cmd, cmd};
use tokio::time::timeout;

use super::{Redis, quirks::is_refusal};
use crate::{
    model::NodeId,
    store::{Backend, Bus, Commit, Durability, Key, Result, StoreError},
};

/// As the node and its scripts use them, with KEY for a key that does not exist. Only HSET and MSET store anything,
/// and what follows each takes that away. A script would not say which of them was refused, so they are sent bare.
const COMMANDS: &[&str] = &[
    "PING",
    "TIME",
    "EVAL return 1 KEY",
    "GET KEY",
    "MGET KEY",
    "GETRANGE KEY 0 -1",
    "SETRANGE KEY 0 ",
    "ZADD KEY XX 1 1",
    "ZREM KEY 1",
    "ZRANGE KEY 0 1 BYSCORE LIMIT 0 1",
    "ZCOUNT KEY 0 1",
    "HGET KEY 1",
    "HMGET KEY 1",
    "HGETALL KEY",
    "HSET KEY 1 1",
    "HDEL KEY 1",
    "MSET KEY 1",
    "SET KEY 1 XX PX 1",
    "DEL KEY",
];
const ECHO_WITHIN: Duration = Duration::from_secs(2);

fn command(text: &str, key: &str) -> Cmd {
    let mut words = text.split(' ').map(|word| if word == "KEY" { key } else { word });
    let mut command = cmd(words.next().unwrap_or_default());
    command.arg(words.collect::<Vec<_>>());
    command
}

impl Redis {
    pub(super) async fn try_all_commands(&self) -> Result<()> {
        let key = Key(format!("{{trial}}:{}", NodeId::random()));
        let (name, mut refused, mut cause) = (self.name(&key), Vec::new(), None);
        for text in COMMANDS {
            let answer = self.link.run(Duration::ZERO, async |connections| {
                match connections.call(&command(text, &name)).await {
                    Err(error) if is_refusal(&error) => Ok(Some(error)),
                    answer => answer.map(|_| None),
                }
            });
            if let Some(error) = answer.await? {
                refused.extend(text.split(' ').next());
                cause.get_or_insert(error);
            }
        }
        if let Some(cause) = cause {
            // The same words at every try, so that they are logged once.
            let cause = cause.to_string().replace(&name, "KEY");
            let cause = cause.split(", with args").next().unwrap_or_default();
            let refused = refused.join(", ");
            return Err(self
                .link
                .unavailable(&format!("it refuses {refused}, which a node needs ({cause})")));
        }
        // This finds the quirks of EVALSHA and WAIT.
        self.commit(Commit::new(Durability::Replicated).expect(&key, None).delete(&key)).await?;
        self.try_primaries().await?;
        self.try_bus().await
    }

    /// The addresses that a cluster gives may be of no use from here.
    async fn try_primaries(&self) -> Result<()> {
        let primaries = self.link.connections()?.primaries();
        let reach = primaries.iter().map(|primary| timeout(self.link.timeout, primary.pool.get()));
        match join_all(reach).await.iter().position(|reached| !matches!(reached, Ok(Ok(_)))) {
            Some(i) => {
                Err(self.link.unavailable(&format!("its primary {} does not answer", primaries[i].address)))
            }
            None => Ok(()),
        }
    }

    async fn try_bus(&self) -> Result<()> {
        let [subscribe, publish] =
            if self.link.is_cluster() { ["SSUBSCRIBE", "SPUBLISH"] } else { ["SUBSCRIBE", "PUBLISH"] };
        let node = NodeId::random();
        let failed = |verb: &str, error: StoreError| {
            let cause = error.to_string().replace(&node.to_string(), "NODE");
            let cause = cause.split(", with args").next().unwrap_or_default();
            StoreError::Unavailable(format!("{verb} failed, which a node needs: {cause}"))
        };
        let mut inbox = self.subscribe(node).await.map_err(|error| failed(subscribe, error))?;
        self.publish(node, Vec::new()).await.map_err(|error| failed(publish, error))?;
        match timeout(ECHO_WITHIN, inbox.next()).await {
            Ok(Some(_)) => Ok(()),
            _ => Err(self.link.unavailable(&format!("what {publish} sent did not come back by {subscribe}"))),
        }
    }
}
