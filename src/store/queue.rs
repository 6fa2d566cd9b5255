//! The queue: a sorted set of tickets for each Elo bracket. It is an index of the players' records,
//! so an entry is only a reason to look at one.

use futures_util::future::try_join_all;

use super::{Commit, Result, Span, Store, codec, keys};
use crate::model::Ticket;

const WIDTH: u32 = 200;
/// The lowest rating of each bracket. The last has no upper end.
pub const BRACKETS: [u32; 16] = {
    let (mut brackets, mut i) = ([0; 16], 0);
    while i < brackets.len() {
        brackets[i] = i as u32 * WIDTH;
        i += 1;
    }
    brackets
};

pub fn bracket_of(rating: u32) -> u32 {
    (rating / WIDTH * WIDTH).min(BRACKETS[BRACKETS.len() - 1])
}

impl Store {
    pub async fn enqueue(&self, ticket: &Ticket) -> Result<()> {
        let key = keys::queue(bracket_of(ticket.rating));
        self.backend.write(Commit::default().add(&key, codec::to_binary(ticket), ticket.since)).await
    }

    pub async fn dequeue(&self, tickets: &[Ticket]) -> Result<()> {
        if tickets.is_empty() {
            return Ok(());
        }
        let remove = |commit: Commit, ticket: &Ticket| {
            commit.remove(&keys::queue(bracket_of(ticket.rating)), codec::to_binary(ticket))
        };
        self.backend.write(tickets.iter().fold(Commit::default(), remove)).await
    }

    /// The longest-waiting tickets, up to `per_bracket` from each bracket.
    pub async fn tickets(&self, per_bracket: usize) -> Result<Vec<Ticket>> {
        let read = async |bracket| self.backend.range(&keys::queue(bracket), Span::lowest(per_bracket)).await;
        let brackets = try_join_all(BRACKETS.map(read)).await?;
        // One entry that cannot be read must not stop everybody's matchmaking.
        Ok(brackets.iter().flatten().filter_map(|(member, _)| postcard::from_bytes(member).ok()).collect())
    }

    /// How many tickets each of [`BRACKETS`] holds.
    pub async fn queue_depths(&self) -> Result<Vec<u64>> {
        try_join_all(BRACKETS.map(async |bracket| self.backend.count(&keys::queue(bracket), 0).await)).await
    }
}
