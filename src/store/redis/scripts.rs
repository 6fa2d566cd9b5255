//! The two Lua scripts, and how commits and splices become calls to them.

use std::sync::LazyLock;

use redis::{Cmd, ErrorKind, RedisResult, Script, ServerErrorKind, Value};

use super::quirks::{Quirks, is_refusal};
use crate::store::{Commit, Splice, backend::Op};

pub struct Lua {
    source: &'static str,
    hash: String,
}

impl Lua {
    fn new(source: &'static str) -> Self {
        Self { source, hash: Script::new(source).get_hash().into() }
    }
}

static COMMIT: LazyLock<Lua> = LazyLock::new(|| Lua::new(include_str!("commit.lua")));
static SPLICE: LazyLock<Lua> = LazyLock::new(|| Lua::new(include_str!("splice.lua")));

/// A script with its keys and arguments. Keys are given without the prefix.
#[derive(Clone, Copy)]
pub enum Call<'a> {
    Commit(&'a Commit),
    Splices(&'a [Splice]),
}

impl Call<'_> {
    /// Sends the script's hash, and its source if that server has not seen it.
    pub async fn send(
        self,
        prefix: &str,
        quirks: &Quirks,
        mut send: impl AsyncFnMut(Cmd) -> RedisResult<Value>,
    ) -> RedisResult<Value> {
        let lua: &Lua = match self {
            Self::Commit(_) => &COMMIT,
            Self::Splices(_) => &SPLICE,
        };
        if !quirks.refuses_evalsha.is_known() {
            match send(self.command("EVALSHA", &lua.hash, prefix)).await {
                Err(error) if error.kind() == ErrorKind::Server(ServerErrorKind::NoScript) => {}
                // An error from inside the script does not name the command that ran it.
                Err(error) if is_refusal(&error) && error.to_string().to_uppercase().contains("EVALSHA") => {
                    if quirks.refuses_evalsha.learn() {
                        tracing::warn!(
                            "Redis refuses EVALSHA; sending each script whole, which costs it more"
                        );
                    }
                }
                answer => return answer,
            }
        }
        send(self.command("EVAL", lua.source, prefix)).await
    }

    fn command(self, verb: &str, script: &str, prefix: &str) -> Cmd {
        let count = match self {
            Self::Commit(commit) => commit.ops.len(),
            Self::Splices(splices) => splices.len(),
        };
        let mut command = Cmd::with_capacity(3 + 5 * count, 64 + 96 * count);
        command.arg(verb).arg(script).arg(count);
        match self {
            Self::Commit(commit) => {
                for (key, _) in &commit.ops {
                    command.arg([prefix, &key.0].concat());
                }
                for (_, op) in &commit.ops {
                    match op {
                        Op::Expect(value) => command.arg("expect").arg(value).arg(""),
                        Op::ExpectField(field, value) => command.arg("expect_field").arg(field).arg(value),
                        Op::Set { value, lifetime_ms: None } => command.arg("SET").arg(value).arg(""),
                        Op::Set { value, lifetime_ms: Some(ms) } => command.arg("set_for").arg(value).arg(ms),
                        Op::Delete => command.arg("DEL").arg("").arg(""),
                        Op::SetField(field, value) => command.arg("HSET").arg(field).arg(value),
                        Op::DeleteField(field) => command.arg("HDEL").arg(field).arg(""),
                        Op::Add(member, score) => command.arg("ZADD").arg(score).arg(member),
                        Op::Remove(member) => command.arg("ZREM").arg(member).arg(""),
                    };
                }
            }
            Self::Splices(splices) => {
                for splice in splices {
                    command.arg([prefix, &splice.key.0].concat());
                }
                for splice in splices {
                    command
                        .arg(splice.offset)
                        .arg(&splice.expected)
                        .arg(&splice.replacement)
                        .arg(splice.seal);
                }
            }
        }
        command
    }
}
