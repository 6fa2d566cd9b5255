//! What a store must be able to do: values, maps, sorted sets and logs, each changed atomically.

use std::fmt;

use async_trait::async_trait;
use futures_util::stream::LocalBoxStream;

use super::Result;
use crate::model::{Millis, NodeId};

/// The name of one value, map, sorted set or log. It holds a Redis Cluster hash tag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key(pub String);

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Scores are whole numbers up to this, which Redis's doubles hold exactly.
pub const MAX_SCORE: u64 = (1 << 53) - 1;

/// Part of a sorted set. Equal scores are in the order of their members.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub least: u64,
    pub most: u64,
    pub descending: bool,
    pub offset: usize,
    pub limit: usize,
}

impl Span {
    pub fn lowest(limit: usize) -> Self {
        Self { least: 0, most: MAX_SCORE, descending: false, offset: 0, limit }
    }

    pub fn highest(limit: usize) -> Self {
        Self { descending: true, ..Self::lowest(limit) }
    }

    pub fn all() -> Self {
        Self::lowest(u32::MAX as usize)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Durability {
    #[default]
    Primary,
    /// Also waits for a replica, if there is one.
    Replicated,
}

#[derive(Clone, Debug)]
pub(super) enum Op {
    /// The value must be this, where empty means absent.
    Expect(Vec<u8>),
    ExpectField(Vec<u8>, Vec<u8>),
    Set {
        value: Vec<u8>,
        lifetime_ms: Option<u64>,
    },
    Delete,
    SetField(Vec<u8>, Vec<u8>),
    DeleteField(Vec<u8>),
    Add(Vec<u8>, u64),
    Remove(Vec<u8>),
}

/// Writes that are made together, and only if every expectation holds. On Redis Cluster the keys must share one
/// hash tag.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Commit {
    pub(super) ops: Vec<(Key, Op)>,
    pub(super) durability: Durability,
}

impl Commit {
    pub fn new(durability: Durability) -> Self {
        Self { ops: Vec::new(), durability }
    }

    fn with(mut self, key: &Key, op: Op) -> Self {
        self.ops.push((key.clone(), op));
        self
    }

    /// The stores work through the operations in order, and cannot take a write back.
    fn before_the_writes(mut self, key: &Key, op: Op) -> Self {
        let at = self.ops.partition_point(|(_, op)| matches!(op, Op::Expect(_) | Op::ExpectField(..)));
        self.ops.insert(at, (key.clone(), op));
        self
    }

    pub fn expect(self, key: &Key, value: Option<Vec<u8>>) -> Self {
        self.before_the_writes(key, Op::Expect(value.unwrap_or_default()))
    }

    pub fn expect_field(self, key: &Key, field: impl Into<Vec<u8>>, value: Option<Vec<u8>>) -> Self {
        self.before_the_writes(key, Op::ExpectField(field.into(), value.unwrap_or_default()))
    }

    pub fn set(self, key: &Key, value: Vec<u8>) -> Self {
        self.with(key, Op::Set { value, lifetime_ms: None })
    }

    pub fn set_for(self, key: &Key, value: Vec<u8>, lifetime_ms: u64) -> Self {
        self.with(key, Op::Set { value, lifetime_ms: Some(lifetime_ms.max(1)) })
    }

    /// Deletes a value or a log.
    pub fn delete(self, key: &Key) -> Self {
        self.with(key, Op::Delete)
    }

    pub fn set_field(self, key: &Key, field: impl Into<Vec<u8>>, value: impl Into<Vec<u8>>) -> Self {
        self.with(key, Op::SetField(field.into(), value.into()))
    }

    pub fn delete_field(self, key: &Key, field: impl Into<Vec<u8>>) -> Self {
        self.with(key, Op::DeleteField(field.into()))
    }

    pub fn add(self, key: &Key, member: impl Into<Vec<u8>>, score: u64) -> Self {
        self.with(key, Op::Add(member.into(), score))
    }

    pub fn remove(self, key: &Key, member: impl Into<Vec<u8>>) -> Self {
        self.with(key, Op::Remove(member.into()))
    }
}

/// Replaces the end of a log, if from `offset` on it is exactly `expected`. It costs the same
/// however long the log is. If the end is already `replacement`, that counts as success.
#[derive(Clone, Debug)]
pub struct Splice {
    pub key: Key,
    pub offset: usize,
    /// Empty, with offset 0, to create the log.
    pub expected: Vec<u8>,
    pub replacement: Vec<u8>,
    /// The log will not grow again, so it need keep no spare room.
    pub seal: bool,
    pub durability: Durability,
}

#[async_trait(?Send)]
pub trait Backend {
    /// Waits for the next attempt to connect, if there is no connection.
    async fn reach(&self) -> Result<()>;

    /// Whether no other process can be using this store.
    fn is_exclusive(&self) -> bool;

    /// Grows whenever the store may have gone back in time, or missed a write.
    fn interruptions(&self) -> u64;

    /// False while a part of the store is known not to answer, even one that this node has no call for.
    fn is_whole(&self) -> bool;

    async fn now(&self) -> Result<Millis>;

    async fn get(&self, key: &Key) -> Result<Option<Vec<u8>>>;

    async fn field(&self, key: &Key, field: &[u8]) -> Result<Option<Vec<u8>>>;

    async fn fields(&self, key: &Key) -> Result<Vec<(Vec<u8>, Vec<u8>)>>;

    /// Members with their scores.
    async fn range(&self, key: &Key, span: Span) -> Result<Vec<(Vec<u8>, u64)>>;

    /// How many members score `least` or more.
    async fn count(&self, key: &Key, least: u64) -> Result<u64>;

    /// False if an expectation failed, which it may have because this very commit ran twice.
    async fn commit(&self, commit: Commit) -> Result<bool>;

    async fn log(&self, key: &Key) -> Result<Option<Vec<u8>>>;

    async fn splice(&self, splice: Splice) -> Result<bool>;
}

/// Carries bytes to a node's inbox, in order, and may drop any of them.
#[async_trait(?Send)]
pub trait Bus {
    async fn publish(&self, to: NodeId, batch: Vec<u8>) -> Result<()>;

    /// The stream may end, or fall silent, at any time.
    async fn subscribe(&self, node: NodeId) -> Result<LocalBoxStream<'static, Vec<u8>>>;
}
