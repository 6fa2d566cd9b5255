//! `barricade export` and `barricade import`: all accounts and finished matches, as JSON Lines.

mod audit;
mod connection;
mod entry;
mod export;
mod import;
mod lines;
mod progress;
mod restore;
mod snapshot;
mod stdio;

pub use connection::{check_no_loss, connect_as_node};
pub use export::export;
pub use import::import;
