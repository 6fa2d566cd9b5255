//! A copy of the ladders' order in memory. The file's tree keeps no counts, so finding a rank or a deep page there
//! would walk every row before it.

use indexset::BTreeSet;

use crate::store::{Span, keys};

type Row = (u64, Box<[u8]>);

/// What a write does to the ladders, once it is on disk.
pub enum Edit {
    Insert(usize, Row),
    Remove(usize, Row),
    Clear,
}

#[derive(Default)]
pub struct Ladders([BTreeSet<Row>; keys::LADDERS.len()]);

/// Which ladder the key names, if any.
pub fn ladder_at(key: &str) -> Option<usize> {
    keys::LADDERS.iter().position(|&ladder| ladder == key)
}

impl Ladders {
    pub fn apply(&mut self, edit: Edit) {
        match edit {
            Edit::Insert(ladder, row) => _ = self.0[ladder].insert(row),
            Edit::Remove(ladder, row) => _ = self.0[ladder].remove(&row),
            Edit::Clear => *self = Self::default(),
        }
    }

    fn rows_below(&self, ladder: usize, score: u64) -> usize {
        self.0[ladder].rank(&(score, Box::default()))
    }

    pub fn count(&self, ladder: usize, least: u64) -> u64 {
        (self.0[ladder].len() - self.rows_below(ladder, least)) as u64
    }

    pub fn range(&self, ladder: usize, span: Span) -> Vec<(Vec<u8>, u64)> {
        let (start, end) = (self.rows_below(ladder, span.least), self.rows_below(ladder, span.most + 1));
        let places = (span.offset..end.saturating_sub(start)).take(span.limit);
        let index = |place| if span.descending { end - 1 - place } else { start + place };
        let rows = places.filter_map(|place| self.0[ladder].get_index(index(place)));
        rows.map(|(score, member)| (member.to_vec(), *score)).collect()
    }
}
