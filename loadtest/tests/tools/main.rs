//! Runs each load tool briefly, as an operator would, against real nodes. No timing is asserted.
//!
//! The node comes from `cargo build --workspace`, or from `BARRICADE_BIN`.

mod compare;
mod faults;
mod generator;
mod human;
mod k6;
mod local;
mod refusals;
mod scenarios;
mod workers;
