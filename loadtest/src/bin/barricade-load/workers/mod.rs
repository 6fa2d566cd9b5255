//! Spreads a run over several processes. Workers hold the sockets, and send what they observe to one leader,
//! which records it as if the players were its own.

mod admission;
mod clock;
mod layout;
mod leader;
mod link;
mod merge;
mod wire;
mod worker;

pub use self::layout::{HostOptions, Layout};
pub use self::leader::Workers;
pub use self::worker::{WorkerOptions, work};
