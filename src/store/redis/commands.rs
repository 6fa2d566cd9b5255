//! Turns a commit's operations into as few Redis commands as have the same effect.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::store::{Commit, backend::Op};

/// Well below what Lua can unpack.
const MAX_ARGS: usize = 512;

/// As `commit.lua` takes it.
pub struct Command<'a> {
    pub name: &'static str,
    pub keys: Vec<&'a str>,
    pub args: Vec<Cow<'a, [u8]>>,
}

impl Command<'_> {
    pub fn is_expectation(&self) -> bool {
        matches!(self.name, "MGET" | "HMGET")
    }
}

fn command_of(op: &Op) -> (&'static str, Vec<Cow<'_, [u8]>>) {
    let number = |number: &u64| Cow::Owned(number.to_string().into_bytes());
    match op {
        Op::Expect(value) => ("MGET", vec![value.into()]),
        Op::ExpectField(field, value) => ("HMGET", vec![field.into(), value.into()]),
        Op::Set { value, lifetime_ms: None } => ("MSET", vec![value.into()]),
        Op::Set { value, lifetime_ms: Some(ms) } => ("SET", vec![value.into(), b"PX".into(), number(ms)]),
        Op::Delete => ("DEL", Vec::new()),
        Op::SetField(field, value) => ("HSET", vec![field.into(), value.into()]),
        Op::DeleteField(field) => ("HDEL", vec![field.into()]),
        Op::Add(member, score) => ("ZADD", vec![number(score), member.into()]),
        Op::Remove(member) => ("ZREM", vec![member.into()]),
    }
}

/// An operation joins an earlier command of its kind, unless it would then overtake another on its key.
pub fn commands(commit: &Commit) -> Vec<Command<'_>> {
    let mut commands: Vec<Command> = Vec::new();
    let (mut last_on_key, mut last_named) = (HashMap::default(), HashMap::default());
    for (key, op) in &commit.ops {
        let (key, (name, args)) = (key.0.as_str(), command_of(op));
        let (on_key, has_many_keys) = (last_on_key.get(key).copied(), matches!(name, "MGET" | "MSET"));
        let earlier = match name {
            "SET" | "DEL" => None,
            _ if has_many_keys => last_named.get(name).copied().filter(|&index| Some(index) >= on_key),
            _ => on_key.filter(|&index: &usize| commands[index].name == name),
        };
        let index = earlier.filter(|&index| commands[index].args.len() < MAX_ARGS).unwrap_or_else(|| {
            commands.push(Command { name, keys: Vec::new(), args: Vec::new() });
            commands.len() - 1
        });
        let command = &mut commands[index];
        command.keys.extend((has_many_keys || command.keys.is_empty()).then_some(key));
        command.args.extend(args);
        last_on_key.insert(key, index);
        last_named.insert(name, index);
    }
    commands
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Key;

    fn outline(commit: Commit) -> Vec<String> {
        let line =
            |command: &Command| format!("{} {} {}", command.name, command.keys.join(","), command.args.len());
        commands(&commit).iter().map(line).collect()
    }

    #[test]
    fn operations_share_a_command_only_where_their_order_on_a_key_stays() {
        let [a, b, z] = ["a", "b", "z"].map(|name| Key(name.into()));
        let shared = Commit::default().set(&a, vec![1]).add(&z, "x", 1).set(&b, vec![2]).add(&z, "y", 2);
        assert_eq!(
            outline(shared.expect(&a, None).expect(&b, None)),
            ["MGET a,b 2", "MSET a,b 2", "ZADD z 4"]
        );
        let set_again = Commit::default().set(&a, vec![1]).delete(&b).set(&b, vec![2]);
        assert_eq!(outline(set_again), ["MSET a 1", "DEL b 0", "MSET b 1"]);
        let added_again = Commit::default().add(&z, "x", 1).remove(&z, "x").add(&z, "x", 2);
        assert_eq!(outline(added_again), ["ZADD z 2", "ZREM z 1", "ZADD z 2"]);
    }
}
