//! Counts the commands that a Redis runs, by `MONITOR`.

use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use redis::aio::MultiplexedConnection;

use crate::{Redis, within};

const MARK: &str = "the-monitors-mark";

/// One command, sent by a client or called by a script.
#[derive(Debug)]
pub struct RedisCommand {
    /// In upper case.
    pub name: String,
    /// As `MONITOR` prints them: quoted and escaped.
    pub arguments: String,
    pub is_from_script: bool,
}

impl RedisCommand {
    fn parse(line: &str) -> Self {
        let (source, words) = line.split_once("] \"").unwrap_or_else(|| panic!("not a command: {line}"));
        let (name, arguments) = words.split_once('"').unwrap();
        Self {
            name: name.to_uppercase(),
            arguments: arguments.trim().to_owned(),
            is_from_script: source.ends_with(" lua"),
        }
    }

    /// Whether it only runs a script. What the script calls is listed after it.
    pub fn is_script(&self) -> bool {
        self.name.starts_with("EVAL")
    }

    /// The hash tag of each key that it names: the id of a player or a match, or the name of an index.
    pub fn tags(&self) -> impl Iterator<Item = &str> {
        self.arguments.split(":{").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
    }

    pub fn is_lease_renewal(&self) -> bool {
        self.name == "HSET" && self.arguments.starts_with("\"barricade:nodes\"")
    }
}

pub struct Monitor {
    lines: BoxStream<'static, String>,
    marker: MultiplexedConnection,
}

impl Monitor {
    /// Sees every command from now on.
    pub async fn start(redis: &Redis) -> Self {
        let marker = redis.connection().await;
        let monitor = redis::Client::open(redis.url()).unwrap().get_async_monitor().await.unwrap();
        Self { lines: monitor.into_on_message().boxed(), marker }
    }

    /// The commands that have run and were not taken before.
    pub async fn take(&mut self) -> Vec<RedisCommand> {
        redis::cmd("ECHO").arg(MARK).exec_async(&mut self.marker).await.unwrap();
        let mut commands = self.take_through("the mark", |command| command.arguments.contains(MARK)).await;
        commands.pop();
        commands
    }

    /// The same, and those that follow until `count` more leases have been renewed. This measures a
    /// wait in the nodes' own progress, so a slow machine does not shorten it.
    pub async fn take_after_renewals(&mut self, count: usize) -> Vec<RedisCommand> {
        let mut commands = self.take().await;
        for _ in 0..count {
            commands.extend(self.take_through("a renewal", RedisCommand::is_lease_renewal).await);
        }
        commands
    }

    async fn take_through(&mut self, what: &str, is_last: fn(&RedisCommand) -> bool) -> Vec<RedisCommand> {
        let mut commands = Vec::new();
        within(what, async {
            while !commands.last().is_some_and(is_last) {
                commands.push(RedisCommand::parse(&self.lines.next().await.expect("Redis is running")));
            }
        })
        .await;
        commands
    }
}
