//! Signing in through OpenID Connect providers, and the links between their identities and accounts.

mod discovery;
mod failure;
mod flow;
mod links;
mod parts;
mod provider;
mod providers;
mod sign_ups;
mod transport;

pub use flow::{Callback, Flow, Outcome, Purpose};
pub use links::Links;
pub use parts::OidcParts;
pub use providers::Providers;
pub use sign_ups::SignUps;
