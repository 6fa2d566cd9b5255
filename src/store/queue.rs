//! The queue: a sorted set of tickets for each Elo bracket. It is an index of the players' records,
//! so an entry is only a reason to look at one.

use foldhash::HashMap;
use futures_util::future::try_join_all;

use super::{Commit, Result, Span, Store, codec, keys};
use crate::model::{QueueTerms, Ticket, TicketId};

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

fn listing(ticket: &Ticket) -> Commit {
    Commit::default().add(&keys::queue(bracket_of(ticket.rating)), codec::to_binary(ticket), ticket.since)
}

impl Store {
    pub async fn enqueue(&self, ticket: &Ticket) -> Result<()> {
        self.enqueue_with_terms(ticket, &QueueTerms::default()).await
    }

    /// As [`Store::enqueue_with_terms`], for a ticket that has no earlier terms to replace.
    pub(crate) async fn enqueue_new(&self, ticket: &Ticket, terms: &QueueTerms) -> Result<()> {
        match *terms == QueueTerms::default() {
            true => self.backend.write(listing(ticket)).await,
            false => self.enqueue_with_terms(ticket, terms).await,
        }
    }

    /// The terms are apart from the ticket, which older nodes compare byte for byte.
    pub(crate) async fn enqueue_with_terms(&self, ticket: &Ticket, terms: &QueueTerms) -> Result<()> {
        let (commit, field) = (listing(ticket), ticket.id.to_bytes());
        let commit = match *terms == QueueTerms::default() {
            true => commit.delete_field(&keys::queue_terms(), field),
            false => commit.set_field(&keys::queue_terms(), field, codec::to_json(terms)),
        };
        self.backend.write(commit).await
    }

    pub(crate) async fn queue_terms(&self) -> Result<HashMap<TicketId, QueueTerms>> {
        let read = |(id, terms): (Vec<u8>, Vec<u8>)| {
            Some((TicketId::from_bytes(&id).ok()?, serde_json::from_slice(&terms).ok()?))
        };
        Ok(self.backend.fields(&keys::queue_terms()).await?.into_iter().filter_map(read).collect())
    }

    /// An older node takes a ticket out of the queue and leaves its terms, and so does a seating that expects none.
    pub(crate) async fn drop_stray_terms(&self) -> Result<()> {
        // In this order, or the terms of a ticket that is listed in between would look stray.
        let mut stray = self.queue_terms().await?;
        for ticket in self.tickets(u32::MAX as usize).await? {
            stray.remove(&ticket.id);
        }
        let delete = |commit: Commit, id: TicketId| commit.delete_field(&keys::queue_terms(), id.to_bytes());
        self.backend.write(stray.into_keys().fold(Commit::default(), delete)).await
    }

    pub async fn dequeue(&self, tickets: &[Ticket]) -> Result<()> {
        self.take_tickets(tickets, true).await
    }

    pub(crate) async fn take_tickets(&self, tickets: &[Ticket], with_terms: bool) -> Result<()> {
        let remove = |commit: Commit, ticket: &Ticket| {
            let commit = commit.remove(&keys::queue(bracket_of(ticket.rating)), codec::to_binary(ticket));
            if with_terms { commit.delete_field(&keys::queue_terms(), ticket.id.to_bytes()) } else { commit }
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
