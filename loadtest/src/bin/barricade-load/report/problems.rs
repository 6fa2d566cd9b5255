//! Bounded counts of what went wrong in a run.

use std::collections::BTreeMap;

use serde::Serialize;

const MAX_EXAMPLES: usize = 10;
const MAX_CAUSES: usize = 50;

/// Counts by cause.
#[derive(Clone, Default, Serialize)]
pub struct Causes(pub BTreeMap<String, u64>);

impl Causes {
    pub fn add(&mut self, cause: String) {
        let known = self.0.len() < MAX_CAUSES || self.0.contains_key(&cause);
        *self.0.entry(if known { cause } else { "other causes".into() }).or_default() += 1;
    }

    pub fn total(&self) -> u64 {
        self.0.values().sum()
    }

    pub fn most_common(&self) -> Option<&str> {
        self.0.iter().max_by_key(|&(_, count)| count).map(|(cause, _)| cause.as_str())
    }
}

/// The failures of one check: their count, and the first few in full.
#[derive(Clone, Default, Serialize)]
pub struct Failures {
    pub count: u64,
    pub examples: Vec<String>,
}

impl Failures {
    pub fn add(&mut self, example: String) {
        self.count += 1;
        if self.examples.len() < MAX_EXAMPLES {
            self.examples.push(example);
        }
    }
}
