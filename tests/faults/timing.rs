//! The lease and the countdown that tests run with, and the figures that they report.
//!
//! Tests shorten both, and assert no upper limit on a time. With `FAULTS_AT_DEFAULTS` set they run
//! with the product's defaults instead, so that the figures are the ones that players would see, and are
//! held to their targets.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use barricade_testkit::Setup;

pub fn at_defaults() -> bool {
    std::env::var_os("FAULTS_AT_DEFAULTS").is_some()
}

pub fn lease() -> Duration {
    Duration::from_millis(if at_defaults() { 5000 } else { 1500 })
}

pub fn countdown() -> Duration {
    Duration::from_secs(if at_defaults() { 90 } else { 8 })
}

/// A short lease, and the default countdown, which no test outlasts.
pub fn brisk() -> Setup {
    Setup::default().set("cluster.lease_ms", lease().as_millis())
}

/// A short lease and a short countdown.
pub fn impatient() -> Setup {
    brisk().set("match.abandon_secs", countdown().as_secs())
}

pub fn figure(what: &str, since: Instant) {
    println!("figure: {what}: {:.2} s", since.elapsed().as_secs_f64());
}

pub fn target(what: &str, took: Duration, most_secs: u64) {
    println!("figure: {what}: {:.2} s (target {most_secs} s)", took.as_secs_f64());
    assert!(!at_defaults() || took <= Duration::from_secs(most_secs), "{what} took {took:?}");
}

/// How many matches a node holds when it is stopped.
pub fn matches_on_a_node() -> usize {
    if at_defaults() { 100 } else { 4 }
}

pub fn unix_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64
}
