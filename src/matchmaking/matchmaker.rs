//! The matchmaker: on the leader, it pairs the queue in waves and has a node seat each pair.

use std::{
    rc::Rc,
    time::{Duration, Instant},
};

use tokio::time::{sleep, timeout};

use super::{
    Matchmaking,
    pairing::{self, Candidate, Window},
    seating::{self, Seated},
};
use crate::{
    cluster::NodeMessage,
    lifecycle::Right,
    metrics::METRICS,
    model::{NodeId, Ticket},
    store::{BRACKETS, Result, bracket_of},
};

/// Pairings being seated at a time. More would only queue in front of live matches' actions.
pub(super) const AT_ONCE: usize = 128;
const MOST_PER_BRACKET: usize = 20_000;
/// With an empty queue, the matchmaker looks only this often, unless it hears of a ticket.
const IDLE_WAVE: Duration = Duration::from_secs(2);
const AUDIT_EVERY: Duration = Duration::from_secs(5);
/// The time that a host has for seating, beyond confirming the sockets.
const SEATING_TAKES: Duration = Duration::from_secs(3);

impl Matchmaking {
    pub fn note_new_ticket(&self) {
        self.new_ticket.notify_one();
    }

    pub async fn run(self: Rc<Self>) {
        let mut audited = Instant::now();
        loop {
            let is_leader = self.cluster.is_leader();
            METRICS.matchmaker_leader.set(is_leader.into());
            let mut is_idle = true;
            if !is_leader {
                report_depth(&[]);
            } else if self.paired.borrow().len() > 4 * AT_ONCE {
                // A surge is still being seated, and new pairs would only wait behind it.
                is_idle = false;
            } else if let Ok(unpaired) = self.wave().await {
                METRICS.matchmaker_waves.inc();
                is_idle = unpaired.is_none();
                if audited.elapsed() > AUDIT_EVERY {
                    audited = Instant::now();
                    actix::spawn(self.clone().audit(unpaired.unwrap_or_default()));
                }
            }
            sleep(Duration::from_millis(self.settings.wave_ms)).await;
            if is_idle {
                timeout(IDLE_WAVE, self.new_ticket.notified()).await.ok();
            }
        }
    }

    /// Returns the tickets that found no partner, or `None` if the queue is empty.
    async fn wave(self: &Rc<Self>) -> Result<Option<Vec<Ticket>>> {
        // Taken before the read, which may still show tickets that are seated by the time it returns.
        let paired = self.paired.borrow().clone();
        let mut tickets = self.store().tickets(MOST_PER_BRACKET).await?;
        report_depth(&tickets);
        if tickets.is_empty() {
            return Ok(None);
        }
        tickets.retain(|ticket| !paired.contains(&ticket.id));
        let now = self.cluster.now();
        let candidates: Vec<_> = tickets
            .iter()
            .map(|ticket| Candidate {
                player: ticket.player.0,
                rating: ticket.rating,
                waited_ms: now.saturating_sub(ticket.since),
                last_opponent: ticket.last_opponent.map(|opponent| opponent.0),
            })
            .collect();
        let window = Window { start: self.settings.window, per_sec: self.settings.window_per_sec };
        let pairs = tokio::task::spawn_blocking(move || pairing::pair(&candidates, window)).await;
        for (older, newer) in pairs.unwrap_or_default() {
            let pair = [tickets[older], tickets[newer]];
            self.paired.borrow_mut().extend(pair.map(|ticket| ticket.id));
            actix::spawn(self.clone().have_seated(pair));
        }
        tickets.retain(|ticket| !self.paired.borrow().contains(&ticket.id));
        Ok(Some(tickets))
    }

    /// The match starts where one of its players queued, so that half its traffic stays on one node.
    async fn have_seated(self: Rc<Self>, tickets: [Ticket; 2]) {
        let _turn = self.formations.acquire().await;
        let hosts = self.cluster.hosts();
        let host = tickets.iter().map(|ticket| ticket.node).find(|node| hosts.contains(node));
        let patience = Duration::from_secs(self.settings.confirm_secs) + SEATING_TAKES;
        let form = |id| NodeMessage::Form { id, tickets: Box::new(tickets) };
        self.cluster.ask(host.unwrap_or(self.cluster.id), patience, form).await;
        for ticket in tickets {
            self.paired.borrow_mut().remove(&ticket.id);
        }
    }

    /// Seats a pair for the matchmaker at `from`.
    pub async fn host(self: Rc<Self>, from: NodeId, id: u64, tickets: [Ticket; 2]) {
        let yes = self.seat_tickets(tickets).await.unwrap_or(false);
        self.cluster.send(from, NodeMessage::Reply { id, yes });
    }

    async fn seat_tickets(&self, tickets: [Ticket; 2]) -> Result<bool> {
        let seated =
            self.seat(seating::by_lot(tickets.map(|ticket| (ticket.player, Right::Ticket(ticket))))).await?;
        for ticket in &tickets {
            match &seated {
                Seated::Both => {
                    METRICS
                        .queue_wait
                        .observe(self.cluster.now().saturating_sub(ticket.since) as f64 / 1000.0);
                }
                Seated::Absent(absent) if absent.contains(&ticket.player) => self.end_ticket(ticket).await?,
                Seated::Absent(_) => {}
                Seated::Nobody => drop(self.check_ticket(ticket).await?),
            }
        }
        if seated == Seated::Both {
            METRICS.pairing_gap.observe(tickets[0].rating.abs_diff(tickets[1].rating).into());
        }
        Ok(seated == Seated::Both)
    }

    /// Pairing weeds out stale tickets and those of dead nodes. This does it for the unpaired.
    async fn audit(self: Rc<Self>, unpaired: Vec<Ticket>) -> Result<()> {
        for ticket in unpaired.iter().take(AT_ONCE) {
            if self.check_ticket(ticket).await? && self.cluster.nodes_of(ticket.player).await?.is_empty() {
                self.end_ticket(ticket).await?;
            }
        }
        Ok(())
    }
}

fn report_depth(tickets: &[Ticket]) {
    for bracket in BRACKETS {
        let depth = tickets.iter().filter(|ticket| bracket_of(ticket.rating) == bracket).count();
        METRICS.queue_depth.with_label_values(&[bracket.to_string()]).set(depth as i64);
    }
}
