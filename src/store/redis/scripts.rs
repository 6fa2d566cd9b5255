//! The Lua scripts, and how commits and splices become calls to them.

use std::sync::LazyLock;

use redis::{Arg, Cmd, ErrorKind, RedisResult, Script, ServerErrorKind, Value, cmd};

use super::{
    commands::Command,
    quirks::{Quirks, is_refusal},
};
use crate::store::Splice;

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

/// Whether this is a call that splices several logs, each of which could go alone.
pub fn is_batch(command: &Cmd) -> bool {
    let mut args = command.args_iter().skip(1);
    let (Some(Arg::Simple(script)), Some(Arg::Simple(keys))) = (args.next(), args.next()) else {
        return false;
    };
    [SPLICE.hash.as_bytes(), SPLICE.source.as_bytes()].contains(&script) && keys != b"1"
}

/// A script with its keys and arguments. Keys are given without the prefix.
#[derive(Clone, Copy)]
pub enum Call<'a> {
    Commit(&'a [Command<'a>]),
    Splices(&'a [Splice]),
}

impl Call<'_> {
    /// Sends the script's hash, and its source if that server has not seen it. A commit that one plain command can
    /// make needs neither, and is answered as the script would.
    pub async fn send(
        self,
        prefix: &str,
        quirks: &Quirks,
        mut send: impl AsyncFnMut(Cmd) -> RedisResult<Value>,
    ) -> RedisResult<Value> {
        if let Some(command) = self.plain(prefix) {
            return Ok(Value::Int((send(command).await? != Value::Nil).into()));
        }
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

    fn plain(self, prefix: &str) -> Option<Cmd> {
        let (name, write, condition) = match self {
            Self::Commit([write]) if write.keys.len() == 1 && !write.is_expectation() => {
                (write.name, write, None)
            }
            Self::Commit([read, write])
                if (read.name, write.name, write.keys.len()) == ("MGET", "MSET", 1)
                    && read.keys == write.keys
                    && read.args[0].is_empty() =>
            {
                ("SET", write, Some("NX"))
            }
            _ => return None,
        };
        let mut command = cmd(name);
        command.arg([prefix, write.keys[0]].concat());
        write.args.iter().for_each(|arg| _ = command.arg(&**arg));
        command.arg(condition);
        Some(command)
    }

    fn command(self, verb: &str, script: &str, prefix: &str) -> Cmd {
        let keys: Vec<&str> = match self {
            Self::Commit(commands) => commands.iter().flat_map(|command| &command.keys).copied().collect(),
            Self::Splices(splices) => splices.iter().map(|splice| splice.key.0.as_str()).collect(),
        };
        let (mut call, mut name) =
            (Cmd::with_capacity(3 + 5 * keys.len(), 64 + 96 * keys.len()), String::new());
        call.arg(verb).arg(script).arg(keys.len());
        for key in keys {
            name.clear();
            name.extend([prefix, key]);
            call.arg(&name);
        }
        match self {
            Self::Commit(commands) => {
                for command in commands {
                    call.arg(command.name).arg(command.keys.len()).arg(command.args.len());
                    command.args.iter().for_each(|arg| _ = call.arg(&**arg));
                }
            }
            Self::Splices(splices) => {
                for Splice { offset, expected, replacement, .. } in splices {
                    call.arg(offset).arg(expected).arg(replacement);
                }
                for (splice, number) in splices.iter().zip(1usize..) {
                    call.arg(
                        (splice.seal || splice.replacement.len() < splice.expected.len()).then_some(number),
                    );
                }
            }
        }
        call
    }
}
