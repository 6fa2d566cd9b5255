//! What goes over HTTP and the WebSocket.

mod client_message;
pub mod json;
mod refusal;
mod server_message;
mod views;

pub use client_message::{Act, ClientMessage};
pub use refusal::{Code, Refusal};
pub use server_message::{Acted, ServerMessage, WithdrawalReason};
pub use views::{MatchView, PlayerView, SeatView, Waiting};
