//! The cluster client's connection to one server.

use futures_util::{FutureExt, TryFutureExt};
use redis::{
    Arg, AsyncConnectionConfig, Cmd, IntoConnectionInfo, Pipeline, RedisFuture, Value,
    aio::{ConnectionLike, MultiplexedConnection},
    cluster_async::Connect,
};

use super::scripts::is_batch;

#[derive(Clone)]
pub struct ShardConnection {
    connection: MultiplexedConnection,
    /// ASKING holds for one command. The client sends it alone and waits, so of several calls that follow a moving
    /// slot at once, all but one would lose it to another. It is held back, and goes out with this clone's next.
    is_asking: bool,
}

/// While a slot moves, a call whose keys are on two servers gets TRYAGAIN. The client would repeat a batch until the
/// whole slot has moved, where its appends can go on one by one.
fn nil_for_split_batch(command: &Cmd, answer: Value) -> Value {
    match answer {
        Value::ServerError(error) if error.code() == "TRYAGAIN" && is_batch(command) => Value::Nil,
        other => other,
    }
}

/// A server that is set to announce a host name, and has none, announces `?`. The client would leave its slots
/// unserved, where it takes a null host for the address that it asked.
fn without_unknown_hosts(slots: Value) -> Value {
    match slots {
        Value::Array(items) => Value::Array(items.into_iter().map(without_unknown_hosts).collect()),
        Value::BulkString(host) if host == b"?" => Value::Nil,
        other => other,
    }
}

impl Connect for ShardConnection {
    fn connect_with_config<'a, T>(info: T, config: AsyncConnectionConfig) -> RedisFuture<'a, Self>
    where
        T: IntoConnectionInfo + Send + 'a,
    {
        MultiplexedConnection::connect_with_config(info, config)
            .map_ok(|connection| Self { connection, is_asking: false })
            .boxed()
    }
}

impl ConnectionLike for ShardConnection {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        Box::pin(async move {
            let name = command.args_iter().next();
            let answer = if matches!(name, Some(Arg::Simple(b"ASKING"))) {
                self.is_asking = true;
                Value::Okay
            } else if std::mem::take(&mut self.is_asking) {
                let mut both = Pipeline::new();
                both.cmd("ASKING").add_command(command.clone());
                self.connection.req_packed_commands(&both, 0, 2).await?.pop().unwrap_or(Value::Nil)
            } else {
                self.connection.req_packed_command(command).await?
            };
            Ok(match name {
                Some(Arg::Simple(b"CLUSTER")) => without_unknown_hosts(answer),
                _ => nil_for_split_batch(command, answer),
            })
        })
    }

    fn req_packed_commands<'a>(
        &'a mut self,
        pipeline: &'a Pipeline,
        offset: usize,
        count: usize,
    ) -> RedisFuture<'a, Vec<Value>> {
        self.connection.req_packed_commands(pipeline, offset, count)
    }

    fn get_db(&self) -> i64 {
        self.connection.get_db()
    }
}
