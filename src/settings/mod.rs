//! The settings. `config/default.toml` holds their defaults and says what each one means.

mod error;
mod layers;
mod ranges;
mod secret;
mod sections;

pub use error::SettingsError;
pub use layers::Sources;
pub use secret::Secret;
pub use sections::{
    Accounts, Cluster, Drain, Limits, Log, Match, Matchmaking, Ops, Server, Settings, Socket, Store,
};
