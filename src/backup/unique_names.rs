//! Keeps a name from standing twice in a backup, which could then not be imported. It would, if an account that
//! has been written is deleted during the export, and one that is yet to be read takes its name.

use std::hash::BuildHasher;

use foldhash::{HashSet, quality::RandomState};

use super::entry::WholePlayer;
use crate::model::{Millis, Name};

pub struct UniqueNames {
    taken_at: Millis,
    hasher: RandomState,
    /// Hashes of the shapes so far, since the names of a million accounts would take far more room.
    written: HashSet<u64>,
}

impl UniqueNames {
    pub fn new(taken_at: Millis) -> Self {
        Self { taken_at, hasher: RandomState::default(), written: HashSet::default() }
    }

    fn hashes(&self, name: &Name) -> [u64; 2] {
        name.shapes().map(|shape| self.hasher.hash_one(shape))
    }

    /// If its name has been written, the account gets back the one that it had before, and that is returned.
    pub fn admit(&mut self, WholePlayer { player, notes }: &mut WholePlayer) -> Option<Name> {
        let is_written = self.hashes(player.name.as_ref()?).iter().any(|hash| self.written.contains(hash));
        let mut before = None;
        if is_written {
            let given_up = notes.access.earlier_names.pop().map(|earlier| earlier.name);
            before = given_up.or_else(|| notes.moderation.former_names.pop());
            player.name = before.clone().or(player.name.take());
            notes.access.renamed_at = None;
        }
        let held = notes.access.held_names(self.taken_at).map(|it| &it.name);
        for name in player.name.iter().chain(held).chain(&notes.moderation.former_names) {
            self.written.extend(self.hashes(name));
        }
        before
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        backup::entry::PlayerNotes,
        model::{EarlierName, Player},
    };

    fn renamed(from: &str, to: &str, held_until: u64) -> WholePlayer {
        let mut notes = PlayerNotes::default();
        notes.access.earlier_names.push(EarlierName { name: from.parse().unwrap(), held_until });
        WholePlayer { player: Player::new(to.parse().unwrap(), None, 1200, 1), notes }
    }

    #[test]
    fn whoever_took_a_name_that_is_in_the_backup_keeps_the_one_they_had() {
        let mut names = UniqueNames::new(5);
        let accounts = [("lapsed", "ada", 5), ("bob", "ADA", 9), ("held", "lapsed", 9), ("eve", "held", 9)];
        let written = accounts.map(|(from, to, until)| {
            let mut whole = renamed(from, to, until);
            names.admit(&mut whole);
            whole.player.name.unwrap().to_string()
        });
        assert_eq!(written, ["ada", "bob", "lapsed", "eve"]);
    }
}
