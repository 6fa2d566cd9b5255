//! A simulated Barricade player, shared by the load generator and the chaos test.
//!
//! ```no_run
//! # async fn example() -> anyhow::Result<()> {
//! use std::sync::Arc;
//! use barricade_load::{Account, Event, Nodes, Phase, Plan, Player, Registrar};
//!
//! let url = "http://127.0.0.1:8080".parse()?;
//! let account = Registrar::sign_up(&url)?.create("ada", 1200).await?;
//! let (_phase_sender, phase) = tokio::sync::watch::channel(Phase::Play);
//! let plan = Plan { matches: Some(3), ..Plan::default() };
//! let observer = Arc::new(|who: &Account, _, event: Event<'_>| println!("{}: {event:?}", who.name));
//! Player { account, nodes: Nodes::new([url]), plan, observer, phase }.run().await?;
//! # Ok(()) }
//! ```

mod accounts;
mod event;
mod messages;
mod nodes;
mod player;
// Hidden items are for the `barricade-load` command and the chaos test, and may change.
#[doc(hidden)]
pub mod retry_hint;
pub mod socket;
pub mod strategy;

pub use accounts::{Account, EnrolError, Registrar, http_client};
pub use event::{Event, Observer, Parting, Violation};
pub use messages::{ClientMessage, MatchResult, MatchState, Seated, ServerMessage};
pub use nodes::{BadUrl, NodeUrl, Nodes};
#[doc(hidden)]
pub use player::{Extras, Stalling};
pub use player::{Habits, Pace, Phase, Plan, Player, TokenRejected};
