//! The one unit for points in time.

/// Milliseconds since the Unix epoch, on the store's clock.
pub type Millis = u64;
