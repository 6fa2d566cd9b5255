//! Bounded counts of what went wrong in a run.

use std::collections::BTreeMap;

use serde::Serialize;

const EXAMPLES: usize = 10;
const CAUSES: usize = 50;

/// Counts by cause.
#[derive(Clone, Default, Serialize)]
pub struct Causes(pub BTreeMap<String, u64>);

impl Causes {
    pub fn add(&mut self, cause: String) {
        let known = self.0.len() < CAUSES || self.0.contains_key(&cause);
        *self.0.entry(if known { cause } else { "other causes".into() }).or_default() += 1;
    }

    pub fn total(&self) -> u64 {
        self.0.values().sum()
    }

    pub fn commonest(&self) -> Option<&str> {
        self.0.iter().max_by_key(|&(_, count)| count).map(|(cause, _)| cause.as_str())
    }
}

/// Breaches of one promise, with the first few spelt out.
#[derive(Clone, Default, Serialize)]
pub struct Breaches {
    pub count: u64,
    pub examples: Vec<String>,
}

impl Breaches {
    pub fn add(&mut self, example: String) {
        self.count += 1;
        if self.examples.len() < EXAMPLES {
            self.examples.push(example);
        }
    }
}
