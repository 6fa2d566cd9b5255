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

/// Reads `FAILPOINTS`.
pub fn arm() {
    // Dropping the scenario would disarm it.
    #[cfg(feature = "failpoints")]
    std::mem::forget(fail::FailScenario::setup());
}
