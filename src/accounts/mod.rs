//! Accounts and guests: their names, passwords, recovery codes and tokens, and the limits on guessing.

mod admission;
mod attempts;
mod confirmation;
mod fair_limiter;
mod guest_removal;
mod guests;
mod name_filter;
mod network;
mod parts;
mod passwords;
mod recovery;
mod recovery_code;
mod renames;
mod service;
mod sign_in;
mod tokens;
mod verifier;

pub(crate) use admission::{name_taken, parse_name};
pub use attempts::Source;
pub(crate) use confirmation::Confirmations;
pub(crate) use fair_limiter::{FairLimiter, Slot};
pub(crate) use guests::Guests;
pub use network::Network;
pub(crate) use parts::AccountParts;
pub(crate) use passwords::check as check_password;
pub(crate) use recovery::Recovery;
pub(crate) use recovery_code::RecoveryCode;
pub(crate) use renames::Renames;
pub use service::{Accounts, SignedIn};
pub(crate) use tokens::{Tokens, looks_like_token, new_token};
pub use tokens::{device_proof, hash_token};
pub(crate) use verifier::credentials_changed;
