//! Seats two tickets that the matchmaker has paired, and clears away a ticket that stood in the way.

use std::rc::Rc;

use super::{
    Queue,
    seating::{self, Seated, Seater},
};
use crate::{
    cluster::{Clock, Messenger, NodeMessage},
    lifecycle::Right,
    metrics::METRICS,
    model::{NodeId, Ticket},
    store::{Priority, Result},
};

pub struct RankedSeater {
    clock: Rc<Clock>,
    messenger: Rc<Messenger>,
    queue: Rc<Queue>,
    seater: Rc<Seater>,
}

impl RankedSeater {
    pub(super) fn new(
        clock: Rc<Clock>,
        messenger: Rc<Messenger>,
        queue: Rc<Queue>,
        seater: Rc<Seater>,
    ) -> Self {
        Self { clock, messenger, queue, seater }
    }

    /// Seats the pair, and replies to the matchmaker at `from`.
    pub async fn on_form(self: Rc<Self>, from: NodeId, id: u64, tickets: [Ticket; 2]) {
        let yes = Priority::Seating.run(self.seat(tickets)).await.unwrap_or(false);
        self.messenger.send(from, NodeMessage::Reply { id, yes });
    }

    pub(super) async fn seat(&self, tickets: [Ticket; 2]) -> Result<bool> {
        let pairing = seating::in_random_order(tickets.map(|ticket| (ticket.player, Right::Ticket(ticket))));
        let seated = self.seater.seat(pairing).await?;
        for ticket in &tickets {
            match &seated {
                Seated::Both => {
                    METRICS.queue_wait.observe(self.clock.now().saturating_sub(ticket.since) as f64 / 1000.0);
                }
                Seated::Absent(absent) if absent.contains(&ticket.player) => {
                    self.queue.end_ticket(ticket).await?
                }
                Seated::Absent(_) => {}
                // The matchmaker had older terms than these, or none.
                Seated::Barred => self.queue.list(ticket).await?,
                Seated::Nobody => drop(self.queue.remove_if_stale(ticket).await?),
            }
        }
        if seated == Seated::Both {
            METRICS.pairing_gap.observe(tickets[0].rating.abs_diff(tickets[1].rating).into());
        }
        Ok(seated == Seated::Both)
    }
}
