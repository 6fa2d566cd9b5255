//! Accounts, their passwords and tokens, and the limits on guessing.

mod attempts;
mod fair_limiter;
mod name_filter;
mod network;
mod passwords;
mod service;
mod tokens;

pub use attempts::Source;
pub(crate) use fair_limiter::{FairLimiter, Slot};
pub use network::Network;
pub use service::{Accounts, SignedIn};
pub(crate) use tokens::{Tokens, looks_like_token};
pub use tokens::{device_proof, hash_token};
