//! This node's sockets: who holds them, what they ask for, and what each has been told.
//! The bytes on the wire are handled by `http::socket`.

mod costs;
mod delivery;
mod feed;
mod gateway;
mod heal;
mod liveness;
mod match_client;
mod outage;
mod outbox;
mod parts;
mod player_sync;
mod presence;
mod readers;
mod registry;
mod requests;
mod socket;
mod spectators;
#[cfg(test)]
mod testing;
mod vanished;
mod visitors;

pub use feed::MatchFeed;
pub use gateway::{Attached, Gateway};
pub use liveness::Prober;
pub use match_client::MatchClient;
pub use outbox::{Closing, Outgoing, Shortcut};
pub use parts::SocketParts;
pub use player_sync::PlayerSync;
pub use registry::SocketRegistry;
