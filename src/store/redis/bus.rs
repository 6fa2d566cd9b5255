//! Inboxes as pub/sub channels, sharded on Redis Cluster.

use async_trait::async_trait;
use futures_util::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use redis::{ProtocolVersion, PushInfo, PushKind, RedisResult, Value, cmd};
use tokio::sync::mpsc;

use super::{
    Redis,
    connections::{CONNECT_TIMEOUT, cluster_client},
    errors::within,
    shard::ShardConnection,
};
use crate::{
    model::NodeId,
    store::{Bus, Result},
};

type Batches = LocalBoxStream<'static, Vec<u8>>;

impl Redis {
    fn inbox(&self, node: NodeId) -> String {
        format!("{}inbox:{node}", self.prefix)
    }

    async fn subscribe_sharded(&self, channel: String) -> RedisResult<Batches> {
        let (sender, pushes) = mpsc::unbounded_channel::<PushInfo>();
        let client = cluster_client(&self.link.target, self.link.timeout)?;
        let client = client.use_protocol(ProtocolVersion::RESP3).push_sender(sender).build()?;
        let mut connection = client.get_async_generic_connection::<ShardConnection>().await?;
        connection.ssubscribe(channel).await?;
        let batches = stream::unfold((pushes, connection), async |(mut pushes, connection)| {
            loop {
                let mut push = pushes.recv().await?;
                match (push.kind, push.data.pop()) {
                    (PushKind::SMessage, Some(Value::BulkString(batch))) => {
                        return Some((batch, (pushes, connection)));
                    }
                    // The channel's slot moved, or a server went away.
                    (PushKind::SUnsubscribe | PushKind::Disconnection, _) => return None,
                    _ => {}
                }
            }
        });
        Ok(batches.boxed_local())
    }
}

#[async_trait(?Send)]
impl Bus for Redis {
    async fn publish(&self, to: NodeId, batch: Vec<u8>) -> Result<()> {
        let verb = if self.link.is_cluster() { "SPUBLISH" } else { "PUBLISH" };
        self.call(cmd(verb).arg(self.inbox(to)).arg(batch)).await
    }

    async fn subscribe(&self, node: NodeId) -> Result<Batches> {
        let (channel, target) = (self.inbox(node), &self.link.target);
        let primaries = self.link.connections()?.primaries();
        let subscribing = async {
            let Some(primary) = primaries.first().filter(|_| !self.link.is_cluster()) else {
                return self.subscribe_sharded(channel).await;
            };
            let mut pubsub = target.client(&primary.address, &target.login)?.get_async_pubsub().await?;
            pubsub.subscribe(channel).await?;
            Ok(pubsub.into_on_message().map(|message| message.get_payload_bytes().to_vec()).boxed_local())
        };
        within(2 * CONNECT_TIMEOUT, subscribing).await.map_err(|error| self.link.unavailable(&error))
    }
}
