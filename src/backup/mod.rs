//! `barricade export` and `barricade import`: all accounts and finished matches, as JSON Lines.

mod amendments;
mod audit;
mod confirm;
mod connection;
mod date;
mod dump;
mod entry;
mod export;
mod import;
mod input;
mod lines;
mod prepare;
mod progress;
mod replay;
mod restore;
mod rotation;
mod snapshot;
mod stdio;
mod unique_names;

pub use connection::{Target, check_no_loss, connect_as_node};
pub use export::{Destination, export};
pub use import::{ImportOptions, import};
