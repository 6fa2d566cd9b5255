//! The matchmaker: on the leader, it pairs the queue in waves and has a node seat each pair.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::{Duration, Instant},
};

use foldhash::{HashMap, HashSet};
use tokio::{
    sync::{Notify, Semaphore},
    time::{sleep, timeout},
};

use super::{
    Queue,
    pairing::{Candidate, Window},
    wave,
};
use crate::{
    cluster::{Clock, ClusterParts, Membership, Messenger, NodeMessage, NoticeBoard},
    metrics::METRICS,
    model::{Ticket, TicketId},
    settings,
    store::{BRACKETS, Priority, Result, Store, bracket_of},
};

/// Pairings being seated at a time. More would only queue in front of live matches' actions.
const MAX_CONCURRENT: usize = 128;
const MAX_PER_BRACKET: usize = 20_000;
/// With an empty queue, the matchmaker looks only this often, unless it hears of a ticket.
const IDLE_WAVE: Duration = Duration::from_secs(2);
const AUDIT_EVERY: Duration = Duration::from_secs(5);
/// The time that a host has for seating, beyond confirming the sockets.
const SEATING_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Matchmaker {
    store: Store,
    clock: Rc<Clock>,
    membership: Rc<Membership>,
    messenger: Rc<Messenger>,
    notices: Rc<NoticeBoard>,
    queue: Rc<Queue>,
    settings: settings::Matchmaking,
    /// Tickets that are paired, and whose pairing is not decided.
    paired: RefCell<HashSet<TicketId>>,
    /// When each ticket of the last wave was first seen, and how long it had waited then. From there its
    /// wait is timed here, so that a step of the store's clock does not keep its window from widening.
    waits: RefCell<HashMap<TicketId, (Instant, u64)>>,
    may_have_stray_terms: Cell<bool>,
    seating_permits: Semaphore,
    new_ticket: Notify,
}

impl Matchmaker {
    pub(super) fn new(cluster: &ClusterParts, queue: Rc<Queue>, settings: settings::Matchmaking) -> Self {
        Self {
            store: cluster.store.clone(),
            clock: cluster.clock.clone(),
            membership: cluster.membership.clone(),
            messenger: cluster.messenger.clone(),
            notices: cluster.notices.clone(),
            queue,
            settings,
            paired: RefCell::default(),
            waits: RefCell::default(),
            may_have_stray_terms: Cell::new(false),
            seating_permits: Semaphore::new(MAX_CONCURRENT),
            new_ticket: Notify::new(),
        }
    }

    pub fn on_new_ticket(&self) {
        self.new_ticket.notify_one();
    }

    pub async fn run(self: Rc<Self>) {
        let mut audited = Instant::now();
        loop {
            let is_leader = self.membership.is_leader();
            METRICS.matchmaker_leader.set(is_leader.into());
            let mut is_idle = !is_leader;
            if !is_leader {
                report_depth(&[]);
            } else if self.paired.borrow().len() > 4 * MAX_CONCURRENT {
                // A surge is still being seated, and new pairs would only wait behind it.
            } else if let Ok(unpaired) = Priority::Seating.run(self.wave()).await {
                METRICS.matchmaker_waves.inc();
                is_idle = unpaired.is_none();
                if audited.elapsed() > AUDIT_EVERY {
                    audited = Instant::now();
                    actix::spawn(Priority::Repair.run(self.clone().audit(unpaired.unwrap_or_default())));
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
        let tickets = self.store.tickets(MAX_PER_BRACKET).await?;
        report_depth(&tickets);
        if tickets.is_empty() {
            return Ok(None);
        }
        if self.notices.is_paused() {
            return Ok(Some(tickets));
        }
        // After the tickets, so that none of them lacks its terms.
        let mut terms = self.store.queue_terms().await?;
        let all_terms: Vec<_> = tickets.iter().map(|ticket| terms.remove(&ticket.id)).collect();
        self.may_have_stray_terms.set(!terms.is_empty());
        let unpaired = tickets.into_iter().zip(all_terms).filter(|(ticket, _)| !paired.contains(&ticket.id));
        let (mut tickets, terms): (Vec<_>, Vec<_>) = unpaired.unzip();
        let candidates = self.candidates(&tickets);
        let window = Window { start: self.settings.window, per_sec: self.settings.window_per_sec };
        let pairs = tokio::task::spawn_blocking(move || wave::pair(&candidates, &terms, window)).await;
        for (older, newer) in pairs.unwrap_or_default() {
            let pair = [tickets[older], tickets[newer]];
            self.paired.borrow_mut().extend(pair.map(|ticket| ticket.id));
            actix::spawn(self.clone().request_seating(pair));
        }
        tickets.retain(|ticket| !self.paired.borrow().contains(&ticket.id));
        Ok(Some(tickets))
    }

    fn candidates(&self, tickets: &[Ticket]) -> Vec<Candidate> {
        let (known, now, clock) = (self.waits.take(), Instant::now(), self.clock.now());
        let candidate = |ticket: &Ticket| {
            let first = known.get(&ticket.id).copied().unwrap_or((now, clock.saturating_sub(ticket.since)));
            self.waits.borrow_mut().insert(ticket.id, first);
            Candidate {
                player: ticket.player.0,
                rating: ticket.rating,
                waited_ms: first.1 + (now - first.0).as_millis() as u64,
                last_opponent: ticket.last_opponent.map(|opponent| opponent.0),
            }
        };
        tickets.iter().map(candidate).collect()
    }

    /// The match starts where one of its players queued, so that half its traffic stays on one node.
    async fn request_seating(self: Rc<Self>, tickets: [Ticket; 2]) {
        let _permit = self.seating_permits.acquire().await;
        let hosts = self.membership.hosts();
        let host = tickets.iter().map(|ticket| ticket.node).find(|node| hosts.contains(node));
        let within = Duration::from_secs(self.settings.confirm_secs) + SEATING_TIMEOUT;
        let form = |id| NodeMessage::Form { id, tickets: Box::new(tickets) };
        self.messenger.ask(host.unwrap_or(self.membership.id()), within, form).await;
        for ticket in tickets {
            self.paired.borrow_mut().remove(&ticket.id);
        }
    }

    /// Seating finds stale tickets, and those of dead nodes. This finds them among the unpaired.
    async fn audit(self: Rc<Self>, unpaired: Vec<Ticket>) -> Result<()> {
        for ticket in unpaired.iter().take(MAX_CONCURRENT) {
            self.queue.audit(ticket).await?;
        }
        if self.may_have_stray_terms.take() {
            self.store.drop_stray_terms().await?;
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
