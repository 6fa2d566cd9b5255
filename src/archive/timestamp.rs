//! Unix milliseconds as PostgreSQL's `timestamptz`.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use time::{OffsetDateTime, format_description::well_known::Rfc3339};

use crate::model::Millis;

/// The end of the year 9999. A cursor may name a later time.
const LATEST: Millis = 253_402_300_799_999;

pub fn to_sql(at: Millis) -> OffsetDateTime {
    OffsetDateTime::UNIX_EPOCH + std::time::Duration::from_millis(at.min(LATEST))
}

pub fn from_sql(at: OffsetDateTime) -> Millis {
    (at.unix_timestamp_nanos() / 1_000_000).max(0) as Millis
}

/// As it stands in a row's JSON.
#[derive(Clone, Copy)]
pub struct Timestamp(pub Millis);

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&to_sql(self.0).format(&Rfc3339).map_err(ser::Error::custom)?)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let at = OffsetDateTime::parse(&String::deserialize(from)?, &Rfc3339).map_err(de::Error::custom)?;
        Ok(Self(from_sql(at)))
    }
}
