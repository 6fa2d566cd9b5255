//! What players do about each other and say of themselves: blocks, reports and declared bots.

mod blocks;
mod bots;
mod reports;

pub use blocks::Blocks;
pub use bots::Bots;
pub use reports::{Complaint, Reports};
