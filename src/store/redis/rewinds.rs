//! Tells a Redis that was only out of reach from one that may have gone back in time. A server takes a
//! new replication id when it starts and when it is promoted.

use std::cell::{Cell, RefCell};

/// One primary, as a survey found it.
pub struct Sighting {
    pub address: String,
    /// `None` where INFO is forbidden, or the server has never answered.
    pub replication_id: Option<String>,
}

#[derive(Default)]
pub struct Rewinds {
    known: RefCell<Vec<Sighting>>,
    count: Cell<u64>,
    /// Failures so far that may have hidden a rewind, and how many of them a survey has followed.
    doubts: Cell<u64>,
    settled: Cell<u64>,
}

impl Rewinds {
    pub fn count(&self) -> u64 {
        self.count.get()
    }

    pub fn doubt(&self) {
        self.doubts.update(|doubts| doubts + 1);
    }

    pub fn doubts(&self) -> u64 {
        self.doubts.get()
    }

    pub fn is_confirmed(&self) -> bool {
        self.settled.get() == self.doubts.get()
    }

    /// `doubts` is their number when the survey began, or `None` if some primary did not answer it.
    pub fn compare(&self, mut found: Vec<Sighting>, doubts: Option<u64>) {
        let settles = doubts.is_some_and(|doubts| doubts > self.settled.get());
        let known = self.known.take();
        // A shard that is silent may yet come back as the process that it was.
        for primary in found.iter_mut().filter(|primary| primary.replication_id.is_none() && doubts.is_none())
        {
            let known = known.iter().find(|known| known.address == primary.address);
            primary.replication_id = known.and_then(|known| known.replication_id.clone());
        }
        let is_same = |primary: &Sighting| match known.iter().find(|known| known.address == primary.address) {
            Some(known) if primary.replication_id.is_some() => known.replication_id == primary.replication_id,
            Some(_) => !settles,
            None => known.is_empty(),
        };
        // A primary that has gone may have taken its data with it.
        if found.len() < known.len() || !found.iter().all(is_same) {
            self.count.update(|count| count + 1);
        }
        self.known.replace(found);
        match doubts {
            Some(doubts) => self.settled.update(|settled| settled.max(doubts)),
            None => self.doubt(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rewinds counted when a survey finds `before`, a call fails, and two surveys find `after`.
    fn counted(before: (&str, Option<&str>), after: (&str, Option<&str>)) -> u64 {
        let rewinds = Rewinds::default();
        let survey = |(address, id): (&str, Option<&str>)| {
            let found = Sighting { address: address.into(), replication_id: id.map(Into::into) };
            rewinds.compare(vec![found], Some(rewinds.doubts()));
        };
        survey(before);
        rewinds.doubt();
        assert!(!rewinds.is_confirmed());
        survey(after);
        survey(after);
        assert!(rewinds.is_confirmed());
        rewinds.count()
    }

    #[test]
    fn only_the_same_process_is_no_rewind() {
        assert_eq!(counted(("a:1", Some("x")), ("a:1", Some("x"))), 0);
        assert_eq!(counted(("a:1", Some("x")), ("a:1", Some("y"))), 1);
        assert_eq!(counted(("a:1", Some("x")), ("b:1", Some("x"))), 1);
    }

    #[test]
    fn a_server_that_does_not_say_who_it_is_is_trusted_only_without_a_break() {
        assert_eq!(counted(("a:1", None), ("a:1", None)), 1);
    }
}
