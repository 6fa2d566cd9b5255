//! This node among the others: who is alive, how healthy the store is, what time it is, and getting a
//! message to any node.

mod batch;
mod clock;
mod disturbance;
mod exchange;
mod health;
mod inbox;
mod lease;
mod loss_watch;
mod membership;
mod message;
mod messenger;
mod notice_board;
mod parts;
mod roster;
pub(crate) mod store_gauges;
#[cfg(test)]
pub(crate) mod testing;
mod tracker;

pub(crate) use clock::Clock;
pub(crate) use disturbance::{Disturbance, Disturbances};
pub(crate) use health::Health;
pub(crate) use lease::Load;
pub(crate) use loss_watch::LossWatch;
pub(crate) use membership::{
    ARCHIVE, BOTH_LEFT, BUILDS, FAIR_PLAY, GUESTS, MODERATION, Membership, ROSTER_FRESH_FOR,
};
pub use message::{Answer, Command, Event, News, NodeMessage, Request, Snapshot};
pub(crate) use messenger::{Inbox, Messenger};
pub(crate) use notice_board::NoticeBoard;
pub(crate) use parts::ClusterParts;
pub(crate) use tracker::Tracker;

#[allow(deprecated)]
pub use crate::deprecated::Cluster;
