//! What a match's actor is told, and why it stops.

use tokio::time::Instant;

use crate::{
    cluster::{Disturbance, Request},
    model::NodeId,
};

#[derive(Clone, Copy, Debug)]
pub enum Input {
    Command {
        from: NodeId,
        request: Request,
        arrived: Instant,
    },
    Unwatch {
        from: NodeId,
    },
    /// The match has just started here, or a timer fired.
    Wake,
    Disturbed(Disturbance),
    /// This node is leaving.
    HandOver,
    /// This node is about to exit, and nobody has taken the match.
    Stop,
}

/// Why a runner's work is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Settled,
    HandedOver,
    /// Another node has the match, or another store has taken the place of the one that held it.
    OwnershipLost,
    Panicked,
}
