//! What a node keeps in mind for a while after it is done with it, in case a failover undoes a write.

use std::{
    hash::Hash,
    time::{Duration, Instant},
};

use hashlink::LinkedHashMap;

/// Longer than a failover takes.
const KEPT_FOR: Duration = Duration::from_secs(60);

/// The latest value of each key, oldest first.
pub struct Recent<K, V>(LinkedHashMap<K, (Instant, V)>);

impl<K: Hash + Eq, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(LinkedHashMap::new())
    }
}

impl<K: Hash + Eq + Copy, V> Recent<K, V> {
    pub fn insert(&mut self, key: K, value: V, now: Instant) {
        while self.0.front().is_some_and(|(_, (at, _))| now - *at > KEPT_FOR) {
            self.0.pop_front();
        }
        self.0.insert(key, (now, value));
    }

    pub fn get(&self, key: K, now: Instant) -> Option<&V> {
        self.0.get(&key).filter(|(at, _)| now - *at <= KEPT_FOR).map(|(_, value)| value)
    }

    pub fn keys(&self, now: Instant) -> Vec<K> {
        self.0.iter().filter(|(_, (at, _))| now - *at <= KEPT_FOR).map(|(&key, _)| key).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_held_once_and_for_a_minute_from_its_latest_value() {
        let (start, mut recent) = (Instant::now(), Recent::default());
        let at = |secs| start + Duration::from_secs(secs);
        recent.insert('a', 1, at(0));
        recent.insert('b', 2, at(10));
        recent.insert('a', 3, at(20));
        assert_eq!(recent.keys(at(70)), ['b', 'a']);
        assert_eq!(recent.keys(at(71)), ['a']);
        assert_eq!((recent.get('a', at(71)), recent.get('b', at(71))), (Some(&3), None));

        recent.insert('c', 4, at(71));
        assert_eq!(recent.0.len(), 2, "what is forgotten takes no memory");
    }
}
