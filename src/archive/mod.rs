//! The PostgreSQL database that holds finished matches, and the deletions and bans that a restore must keep.
//! It knows nothing of Redis: [`Store`](crate::store::Store) decides which of the two to ask.

mod database;
mod error;
mod matches;
mod pool;
mod results;
mod row;
mod schema;
mod statuses;
mod target;
mod timestamp;

pub use database::{Archive, Found};
pub use error::ArchiveError;
pub use results::Results;
pub use row::ArchivedMatch;
