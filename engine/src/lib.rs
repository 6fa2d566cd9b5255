//! The rules of Quoridor, its notation and a bot. No I/O, so it also runs as WebAssembly.
//!
//! ```
//! use barricade_engine::{Illegal, Position, Seat};
//!
//! let position = Position::default().play("e3h".parse()?)?;
//! assert_eq!(position.distance(Seat::First), 9);
//! assert_eq!(position.check("e3v".parse()?), Err(Illegal::Crosses));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod action;
mod barricade;
pub mod bot;
mod game;
mod illegal;
pub mod line;
mod maze;
mod opening;
mod position;
pub mod record;
mod seat;
#[cfg(feature = "serde")]
mod serde_impls;
mod square;

pub use action::{Action, BadAddress};
pub use barricade::{Barricade, Barricades, Orientation};
pub use game::Game;
pub use illegal::Illegal;
pub use opening::Opening;
pub use position::Position;
pub use seat::{BySeat, Seat};
pub use square::{Square, Squares};
