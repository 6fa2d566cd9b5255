//! The settings. `config/default.toml` holds their defaults and says what each one means.

mod error;
mod layers;
mod live;
mod near_miss;
mod providers;
mod ranges;
mod secret;
mod sections;
mod site;
mod values;

pub use error::SettingsError;
pub use layers::Sources;
pub(crate) use live::{FromLimits, LiveLimits};
pub(crate) use ranges::REPAIR_WINDOW_SECS;
pub use secret::Secret;
pub use sections::{
    Accounts, Archive, Cluster, Drain, FairPlay, Limits, Log, Match, Matchmaking, Ops, Provider, Server,
    Settings, Site, Socket, Store,
};
pub(crate) use values::Values;
