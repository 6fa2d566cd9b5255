//! Barricade's server: online 1v1 Quoridor on one node, or on many that share a Redis.

pub mod accounts;
mod backup;
pub mod cli;
pub mod cluster;
mod cost;
mod deprecated;
mod failpoint;
mod fair_play;
mod http;
mod incidents;
mod keyed_count;
mod lifecycle;
pub mod matches;
pub mod matchmaking;
pub mod metrics;
pub mod model;
mod moderation;
mod node;
mod ops;
pub mod protocol;
mod recent;
mod retry;
pub mod settings;
mod sockets;
pub mod store;
mod supervisor;
