//! Named points at which a test can kill, pause or panic a node. Without the `failpoints` feature
//! they compile to nothing.

/// Acts on `FAILPOINTS="name=return(kill)"`, `return(stop)` or `panic`.
#[cfg(feature = "failpoints")]
pub fn reach(name: &str) {
    fail::eval(name, |action| {
        let signal = if action.as_deref() == Some("stop") { libc::SIGSTOP } else { libc::SIGKILL };
        tracing::warn!("fail point {name}");
        // SAFETY: raising a signal touches no memory, and these two have no handler.
        unsafe { libc::raise(signal) };
    });
}

#[cfg(not(feature = "failpoints"))]
#[inline(always)]
pub fn reach(_name: &str) {}

/// The number in `FAILPOINTS="name=return(number)"`, which shortens a wait that no setting may.
#[cfg(feature = "failpoints")]
pub fn number(name: &str) -> Option<u64> {
    fail::eval(name, |text| text?.parse().ok()).flatten()
}

#[cfg(not(feature = "failpoints"))]
pub fn number(_name: &str) -> Option<u64> {
    None
}

/// Reads `FAILPOINTS`.
pub fn arm() {
    // Dropping the scenario would disarm it.
    #[cfg(feature = "failpoints")]
    std::mem::forget(fail::FailScenario::setup());
}
