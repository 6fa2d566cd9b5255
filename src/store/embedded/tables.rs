//! Values, maps, sorted sets and logs as redb tables.

use std::time::{SystemTime, UNIX_EPOCH};

use redb::{Error, ReadTransaction, ReadableTable, Table, TableDefinition, WriteTransaction};

use super::ladders::{Edit, Ladders, ladder_at};
use crate::{
    model::Millis,
    store::{
        Commit, Span, Splice,
        backend::Op,
        keys::{self, is_data},
    },
};

type Bytes = &'static [u8];
type Name = &'static str;
type Pair = (Vec<u8>, Vec<u8>);

/// Key → when it expires, and the value.
pub const VALUES: TableDefinition<Name, (u64, Bytes)> = TableDefinition::new("values");
const EXPIRIES: TableDefinition<(u64, Name), ()> = TableDefinition::new("expiries");
pub const FIELDS: TableDefinition<(Name, Bytes), Bytes> = TableDefinition::new("fields");
const SCORES: TableDefinition<(Name, Bytes), u64> = TableDefinition::new("scores");
const ORDER: TableDefinition<(Name, u64, Bytes), ()> = TableDefinition::new("order");
/// A log is cut into chunks, so that changing its end does not rewrite its start.
pub const LOGS: TableDefinition<(Name, u64), Bytes> = TableDefinition::new("logs");

const CHUNK: usize = 256;
const NEVER: u64 = u64::MAX;
const NOTHING: &[u8] = &[];

pub fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as Millis)
}

pub fn value(values: &impl ReadableTable<Name, (u64, Bytes)>, key: &str) -> Result<Option<Vec<u8>>, Error> {
    Ok(values.get(key)?.filter(|entry| entry.value().0 > now()).map(|entry| entry.value().1.to_vec()))
}

pub fn field(
    fields: &impl ReadableTable<(Name, Bytes), Bytes>,
    key: &str,
    field: &[u8],
) -> Result<Option<Vec<u8>>, Error> {
    Ok(fields.get((key, field))?.map(|entry| entry.value().to_vec()))
}

pub fn fields(read: &ReadTransaction, key: &str) -> Result<Vec<Pair>, Error> {
    let (table, next_key) = (read.open_table(FIELDS)?, format!("{key}\0"));
    let entries = table.range((key, NOTHING)..(next_key.as_str(), NOTHING))?;
    Ok(entries
        .map(|entry| entry.map(|(k, v)| (k.value().1.to_vec(), v.value().to_vec())))
        .collect::<Result<_, _>>()?)
}

pub fn range(read: &ReadTransaction, key: &str, span: Span) -> Result<Vec<(Vec<u8>, u64)>, Error> {
    let table = read.open_table(ORDER)?;
    let mut entries = table.range((key, span.least, NOTHING)..(key, span.most + 1, NOTHING))?;
    let in_order = std::iter::from_fn(|| if span.descending { entries.next_back() } else { entries.next() });
    let page = in_order.skip(span.offset).take(span.limit);
    Ok(page.map(|entry| entry.map(|(k, _)| (k.value().2.to_vec(), k.value().1))).collect::<Result<_, _>>()?)
}

pub fn count(read: &ReadTransaction, key: &str, least: u64) -> Result<u64, Error> {
    let table = read.open_table(ORDER)?;
    let mut entries = table.range((key, least, NOTHING)..(key, u64::MAX, NOTHING))?;
    Ok(entries.try_fold(0, |count, entry| entry.map(|_| count + 1))?)
}

pub fn ladders(read: &ReadTransaction) -> Result<Ladders, Error> {
    let (table, mut ladders) = (read.open_table(ORDER)?, Ladders::default());
    for (ladder, key) in keys::LADDERS.into_iter().enumerate() {
        for entry in table.range((key, 0, NOTHING)..(key, u64::MAX, NOTHING))? {
            let (row, _) = entry?;
            let (_, score, member) = row.value();
            ladders.apply(Edit::Insert(ladder, (score, member.into())));
        }
    }
    Ok(ladders)
}

/// The log from the start of chunk `first`.
pub fn log_from(
    logs: &impl ReadableTable<(Name, u64), Bytes>,
    key: &str,
    first: u64,
) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    for chunk in logs.range((key, first)..(key, u64::MAX))? {
        bytes.extend_from_slice(chunk?.1.value());
    }
    Ok(bytes)
}

/// All tables, open for writing.
pub struct Tables<'a> {
    values: Table<'a, Name, (u64, Bytes)>,
    expiries: Table<'a, (u64, Name), ()>,
    fields: Table<'a, (Name, Bytes), Bytes>,
    scores: Table<'a, (Name, Bytes), u64>,
    order: Table<'a, (Name, u64, Bytes), ()>,
    logs: Table<'a, (Name, u64), Bytes>,
    ladder_edits: Vec<Edit>,
}

impl<'a> Tables<'a> {
    pub fn open(write: &'a WriteTransaction) -> Result<Self, Error> {
        Ok(Self {
            values: write.open_table(VALUES)?,
            expiries: write.open_table(EXPIRIES)?,
            fields: write.open_table(FIELDS)?,
            scores: write.open_table(SCORES)?,
            order: write.open_table(ORDER)?,
            logs: write.open_table(LOGS)?,
            ladder_edits: Vec::new(),
        })
    }

    pub fn close(self) -> Vec<Edit> {
        self.ladder_edits
    }

    pub fn commit(&mut self, commit: &Commit) -> Result<bool, Error> {
        for (key, op) in &commit.ops {
            let key = key.0.as_str();
            match op {
                Op::Expect(expected) => {
                    if value(&self.values, key)?.unwrap_or_default() != *expected {
                        return Ok(false);
                    }
                }
                Op::ExpectField(name, expected) => {
                    if field(&self.fields, key, name)?.unwrap_or_default() != *expected {
                        return Ok(false);
                    }
                }
                Op::Set { value, lifetime_ms } => {
                    self.delete_value(key)?;
                    let expiry = lifetime_ms.map_or(NEVER, |lifetime| now() + lifetime);
                    self.values.insert(key, (expiry, value.as_slice()))?;
                    if expiry != NEVER {
                        self.expiries.insert((expiry, key), ())?;
                    }
                }
                Op::Delete => {
                    self.delete_value(key)?;
                    self.cut_log(key, 0)?;
                }
                Op::SetField(name, value) => {
                    drop(self.fields.insert((key, name.as_slice()), value.as_slice())?)
                }
                Op::DeleteField(name) => drop(self.fields.remove((key, name.as_slice()))?),
                Op::Add(member, score) => {
                    self.remove_member(key, member)?;
                    self.scores.insert((key, member.as_slice()), score)?;
                    self.order.insert((key, *score, member.as_slice()), ())?;
                    let insert = |ladder| Edit::Insert(ladder, (*score, member.as_slice().into()));
                    self.ladder_edits.extend(ladder_at(key).map(insert));
                }
                Op::Remove(member) => self.remove_member(key, member)?,
            }
        }
        Ok(true)
    }

    pub fn splice(&mut self, splice: &Splice) -> Result<bool, Error> {
        let (key, first, within) =
            (splice.key.0.as_str(), (splice.offset / CHUNK) as u64, splice.offset % CHUNK);
        let mut bytes = log_from(&self.logs, key, first)?;
        match bytes.get(within..) {
            Some(end) if end == splice.expected => {}
            end => return Ok(end == Some(splice.replacement.as_slice())),
        }
        bytes.truncate(within);
        bytes.extend_from_slice(&splice.replacement);
        for (number, chunk) in (first..).zip(bytes.chunks(CHUNK)) {
            self.logs.insert((key, number), chunk)?;
        }
        self.cut_log(key, first + bytes.len().div_ceil(CHUNK) as u64)?;
        Ok(true)
    }

    pub fn clear(&mut self) -> Result<(), Error> {
        self.ladder_edits.push(Edit::Clear);
        self.values.retain(|key, _| !is_data(key))?;
        self.expiries.retain(|(_, key), _| !is_data(key))?;
        self.fields.retain(|(key, _), _| !is_data(key))?;
        self.scores.retain(|(key, _), _| !is_data(key))?;
        self.order.retain(|(key, ..), _| !is_data(key))?;
        Ok(self.logs.retain(|(key, _), _| !is_data(key))?)
    }

    /// Frees the room of a few expired values, which reads already pass over.
    pub fn expire(&mut self) -> Result<(), Error> {
        let due = self.expiries.range(..(now(), ""))?.take(64);
        let keys: Vec<String> =
            due.map(|entry| entry.map(|(k, _)| k.value().1.into())).collect::<Result<_, _>>()?;
        keys.iter().try_for_each(|key| self.delete_value(key))
    }

    fn delete_value(&mut self, key: &str) -> Result<(), Error> {
        if let Some(old) = self.values.remove(key)? {
            self.expiries.remove((old.value().0, key))?;
        }
        Ok(())
    }

    fn remove_member(&mut self, key: &str, member: &[u8]) -> Result<(), Error> {
        if let Some(score) = self.scores.remove((key, member))? {
            self.order.remove((key, score.value(), member))?;
            let remove = |ladder| Edit::Remove(ladder, (score.value(), member.into()));
            self.ladder_edits.extend(ladder_at(key).map(remove));
        }
        Ok(())
    }

    fn cut_log(&mut self, key: &str, mut from_chunk: u64) -> Result<(), Error> {
        while self.logs.remove((key, from_chunk))?.is_some() {
            from_chunk += 1;
        }
        Ok(())
    }
}
