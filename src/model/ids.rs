//! Random 64-bit ids, written as 13 letters and digits. Each is parsed once, where it enters the node.

use std::{fmt, str::FromStr};

use data_encoding::BASE32_DNSSEC;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The text is not an id that this service gives out.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("not an id")]
pub struct UnknownId;

const TEXT_LEN: usize = 13;

fn with_text<T>(id: u64, read: impl FnOnce(&str) -> T) -> T {
    read(BASE32_DNSSEC.encode_mut_str(&id.to_be_bytes(), &mut [0; TEXT_LEN]))
}

fn parse(text: &str) -> Result<u64, UnknownId> {
    let mut bytes = [0; 8];
    if text.len() != TEXT_LEN {
        return Err(UnknownId);
    }
    BASE32_DNSSEC.decode_mut(text.as_bytes(), &mut bytes).map_err(|_| UnknownId)?;
    Ok(u64::from_be_bytes(bytes))
}

struct Text;

impl de::Visitor<'_> for Text {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an id")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<u64, E> {
        parse(text).map_err(E::custom)
    }
}

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, bits = $bits:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u64);

        #[allow(dead_code, reason = "not every kind of id needs each of these")]
        impl $name {
            pub fn random() -> Self {
                Self(rand::random::<u64>() >> (64 - $bits))
            }

            pub fn to_bytes(self) -> [u8; 8] {
                self.0.to_be_bytes()
            }

            pub fn from_bytes(bytes: &[u8]) -> Result<Self, UnknownId> {
                bytes.try_into().map(|bytes| Self(u64::from_be_bytes(bytes))).map_err(|_| UnknownId)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                with_text(self.0, |text| f.write_str(text))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl FromStr for $name {
            type Err = UnknownId;

            fn from_str(text: &str) -> Result<Self, UnknownId> {
                parse(text).map(Self)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                if to.is_human_readable() {
                    with_text(self.0, |text| to.serialize_str(text))
                } else {
                    self.to_bytes().serialize(to)
                }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                if from.is_human_readable() {
                    from.deserialize_str(Text).map(Self)
                } else {
                    Deserialize::deserialize(from).map(|bytes| Self(u64::from_be_bytes(bytes)))
                }
            }
        }
    };
}

id!(PlayerId, bits = 64);
id!(MatchId, bits = 64);
id!(TicketId, bits = 64);
id!(InviteId, bits = 64);
id!(ReportId, bits = 64);
id!(ArchiveId, bits = 64);
id!(
    /// An entry of the audit log.
    EntryId,
    bits = 64
);
id!(
    /// One run of one process. 48 bits fit exactly in a sorted set's score, which is a double.
    NodeId,
    bits = 48
);

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn an_id_survives_text_and_bytes(number: u64) {
            let id = MatchId(number);
            prop_assert_eq!(id.to_string().parse(), Ok(id));
            prop_assert_eq!(MatchId::from_bytes(&id.to_bytes()), Ok(id));
        }

        #[test]
        fn text_with_key_syntax_is_no_id(text in "[0-9a-v]{12}[{}: *]") {
            prop_assert_eq!(text.parse::<MatchId>(), Err(UnknownId));
        }
    }
}
