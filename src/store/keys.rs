//! Every key. Braces are Redis Cluster hash tags: keys that change together share one.
//! No key holds text that a user chose.

use data_encoding::BASE64URL_NOPAD;
use sha2::{Digest, Sha256};

use super::Key;
use crate::model::{InviteId, MatchId, PlayerId};

/// A value: the [`Format`](super::Format).
pub fn format() -> Key {
    Key("format".into())
}

/// A map from node to its [`Lease`](super::Lease).
pub fn nodes() -> Key {
    Key("nodes".into())
}

/// A map from the shape of a name to the player who holds it.
pub fn names() -> Key {
    Key("{accounts}:names".into())
}

/// A sorted set of all players, scored by the top of their ids.
pub fn accounts() -> Key {
    Key("{accounts}:all".into())
}

/// A sorted set of players who have lately had a token ended, scored by when.
pub fn revocations() -> Key {
    Key("{accounts}:revoked".into())
}

/// A value: the player's record.
pub fn player(id: PlayerId) -> Key {
    Key(format!("p:{{{id}}}"))
}

/// A sorted set of the player's finished matches, scored by when they ended.
pub fn history(id: PlayerId) -> Key {
    Key(format!("p:{{{id}}}:history"))
}

/// A map whose fields are the nodes on which the player has a socket.
pub fn presence(id: PlayerId) -> Key {
    Key(format!("p:{{{id}}}:presence"))
}

/// A log: the match's record.
pub fn record(id: MatchId) -> Key {
    Key(format!("m:{{{id}}}"))
}

/// A sorted set of match and node, scored by node: the work that is left if that node dies.
pub fn duties() -> Key {
    Key("{live}:duties".into())
}

/// A sorted set of live matches, scored by the sum of their ratings.
pub fn showcase() -> Key {
    Key("{live}:showcase".into())
}

/// A sorted set of tickets, scored by when they were taken.
pub fn queue(bracket: u32) -> Key {
    Key(format!("{{queue}}:{bracket}"))
}

/// A sorted set of players, scored by rating.
pub fn rating_ladder() -> Key {
    Key("{ladder}:rating".into())
}

/// A sorted set of players, scored by trophies.
pub fn trophy_ladder() -> Key {
    Key("{ladder}:trophies".into())
}

/// A map from player to the revision of their record that the ladders show.
pub fn ladder_revisions() -> Key {
    Key("{ladder}:revisions".into())
}

/// An expiring value: the [`Session`](super::Session).
pub fn session(token_hash: &[u8; 32]) -> Key {
    Key(format!("token:{}", BASE64URL_NOPAD.encode(token_hash)))
}

/// An expiring value: the [`Invite`](super::Invite).
pub fn invite(id: InviteId) -> Key {
    Key(format!("invite:{id}"))
}

/// An expiring value: a count of attempts. The subject may hold a name, so it is hashed.
pub fn tally(subject: &str) -> Key {
    Key(format!("tally:{}", BASE64URL_NOPAD.encode(&Sha256::digest(subject)[..16])))
}
