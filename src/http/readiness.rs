//! Whether the node takes requests: not before it has joined the cluster, and not for long once it drains.

use std::cell::Cell;

use crate::metrics::METRICS;

#[derive(Default)]
pub struct Readiness {
    has_joined: Cell<bool>,
    is_draining: Cell<bool>,
}

impl Readiness {
    pub fn has_joined(&self) -> bool {
        self.has_joined.get()
    }

    pub fn set_joined(&self) {
        self.has_joined.set(true);
    }

    pub fn set_draining(&self) {
        self.is_draining.set(true);
        METRICS.draining.set(1);
    }

    /// `None` while a load balancer may send requests here.
    pub fn why_not_ready(&self) -> Option<&'static str> {
        if self.is_draining.get() {
            Some("draining")
        } else {
            (!self.has_joined()).then_some("waiting for the store")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_is_ready_from_joining_until_its_own_drain() {
        let (node, other) = (Readiness::default(), Readiness::default());
        assert_eq!(node.why_not_ready(), Some("waiting for the store"));
        node.set_joined();
        other.set_draining();
        assert_eq!(node.why_not_ready(), None, "the gauge, which both share, must not decide");
        node.set_draining();
        assert_eq!(node.why_not_ready(), Some("draining"));
    }
}
