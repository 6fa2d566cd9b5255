//! A part of a report that only some runs have.

/// A heading, and its facts by name.
pub type Section = (String, Vec<(&'static str, String)>);
