//! Accounts, their passwords and tokens, and the limits on guessing.

mod attempts;
mod fair_limiter;
mod name_filter;
mod network;
mod passwords;
mod service;
mod sign_in;
mod tokens;

pub use attempts::Source;
pub(crate) use fair_limiter::{FairLimiter, Slot};
pub use network::Network;
pub(crate) use passwords::check as check_password;
pub use service::{Accounts, SignedIn};
pub(crate) use service::{name_taken, parse_name};
pub(crate) use tokens::{Tokens, looks_like_token, new_token};
pub use tokens::{device_proof, hash_token};
