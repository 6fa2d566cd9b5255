//! Counts by key, and keeps no entry for a key whose count is zero.

use std::hash::Hash;

use foldhash::HashMap;

pub struct KeyedCount<K>(HashMap<K, usize>);

impl<K> Default for KeyedCount<K> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: Hash + Eq> KeyedCount<K> {
    pub fn get(&self, key: K) -> usize {
        self.0.get(&key).copied().unwrap_or(0)
    }

    pub fn increment(&mut self, key: K) {
        *self.0.entry(key).or_default() += 1;
    }

    pub fn decrement(&mut self, key: K) {
        match self.0.get_mut(&key) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.0.remove(&key)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_returns_to_zero_takes_no_memory() {
        let mut counts = KeyedCount::default();
        "aab".chars().for_each(|key| counts.increment(key));
        "ab".chars().for_each(|key| counts.decrement(key));
        assert_eq!((counts.get('a'), counts.get('b'), counts.0.len()), (1, 0, 1));
    }
}
