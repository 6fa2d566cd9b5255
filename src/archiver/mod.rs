//! Moves finished matches from Redis to the archive. One node does it at a time, and every step can be repeated, so
//! it is harmless if that node dies, or if two take themselves for it.

mod backlog;
mod batch;
mod clearance;
mod mover;
mod parts;
mod trouble;
mod walk;
mod watch;

pub use parts::{BULK_TIMEOUT, start};
