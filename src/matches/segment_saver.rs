//! Stores this owner's segment of a match's timeline, after looking up why its seats left.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Duration,
};

use barricade_engine::{BySeat, Seat};
use tokio::{sync::Mutex, time::sleep};

use super::context::MatchContext;
use crate::{
    incidents::Incident,
    model::{CloseCause, Departure, MatchId, MatchRecord, Millis, NodeId, PlayerId, Segment, SegmentEnd},
    store::{Priority, Result},
};

/// A save that fails is tried again after each of these. A timeline is not worth adding to an overload.
const RETRY_AFTER_MS: [u64; 4] = [500, 2000, 8000, 30_000];
/// How long before the match's node learns of it a seat can have left, from a node that it was not known to be on.
const NOTICED_WITHIN_MS: u64 = 2000;
/// A node lives for about this long after its last renewal.
const OUTLIVES_RENEWAL_MS: u64 = 1000;

/// The nodes that a seat's presence named when it left.
pub struct Suspects {
    /// One that is known to have died with its socket.
    pub died: Option<NodeId>,
    /// These may have died long before.
    pub dead: Vec<NodeId>,
    /// Where it was known to be. Empty at an owner's first read.
    pub before: Vec<NodeId>,
}

pub struct SegmentSaver {
    context: Rc<MatchContext>,
    match_id: MatchId,
    players: BySeat<PlayerId>,
    started_at: Millis,
    /// Of the store, when the match started here. It is not written into another.
    replacements: u64,
    stepped_ms: i64,
    segment: RefCell<Segment>,
    unexplained: RefCell<Vec<(Seat, Rc<Suspects>)>>,
    close_causes: Cell<BySeat<Option<CloseCause>>>,
    is_unsaved: Cell<bool>,
    is_save_due: Cell<bool>,
    /// Held during a save in the background.
    saving: Mutex<()>,
}

impl SegmentSaver {
    pub fn new(context: Rc<MatchContext>, record: &MatchRecord, segment: Segment) -> Rc<Self> {
        Rc::new(Self {
            replacements: context.store.loss_guard().replacements(),
            stepped_ms: context.clock.stepped(),
            context,
            match_id: record.id,
            players: record.setup.players(),
            started_at: record.setup.started_at,
            segment: RefCell::new(segment),
            unexplained: RefCell::default(),
            close_causes: Cell::default(),
            is_unsaved: Cell::new(true),
            is_save_due: Cell::new(false),
            saving: Mutex::new(()),
        })
    }

    pub fn now(&self) -> Millis {
        self.without_steps(self.store_time())
    }

    pub fn store_time(&self) -> Millis {
        self.context.clock.now()
    }

    /// The time as it would be had the store's clock not stepped since the segment began, so that lengths stay true.
    pub fn without_steps(&self, time: Millis) -> Millis {
        time.saturating_add_signed(self.stepped_ms - self.context.clock.stepped())
    }

    pub fn change(&self, change: impl FnOnce(&mut Segment)) {
        let mut segment = self.segment.borrow_mut();
        // The match goes on after a handover that failed.
        if segment.end == SegmentEnd::HandedOver {
            segment.end = SegmentEnd::Open;
        }
        change(&mut segment);
        self.is_unsaved.set(true);
    }

    pub fn close(&self, end: SegmentEnd) {
        if self.segment.borrow().end != end {
            self.change(|segment| segment.end = end);
        }
    }

    /// Has the next save find out why the seat has just left.
    pub fn explain(&self, seat: Seat, suspects: Suspects) {
        let mut unexplained = self.unexplained.borrow_mut();
        unexplained.retain(|(other, _)| *other != seat);
        unexplained.push((seat, Rc::new(suspects)));
    }

    /// Why the seat last left, under any owner, as of the last save.
    pub fn close_cause(&self, seat: Seat) -> Option<CloseCause> {
        self.close_causes.get()[seat]
    }

    /// Saves in the background. Changes that come before it starts share one save.
    pub fn save_soon(self: &Rc<Self>) {
        if self.is_save_due.replace(true) {
            return;
        }
        let saver = self.clone();
        actix::spawn(async move {
            let _saving = saver.saving.lock().await;
            saver.is_save_due.set(false);
            for pause in RETRY_AFTER_MS.map(Some).into_iter().chain([None]) {
                let has_failed = Priority::Read.run(saver.save()).await.is_err();
                let Some(pause) = pause.filter(|_| has_failed) else { return };
                sleep(Duration::from_millis(rand::random_range(pause..2 * pause))).await;
            }
        });
    }

    /// Saves as a job of its own, whose failure is not the caller's, and leaves a retry to the background.
    pub async fn save_now(self: &Rc<Self>) {
        if Priority::Settlement.run(Box::pin(self.save_anyway())).await.is_err() {
            self.save_soon();
        }
    }

    /// A save in the background may be under way, and yet not be done when the caller needs it.
    async fn save_anyway(&self) -> Result<()> {
        self.is_unsaved.update(|is_unsaved| is_unsaved || self.saving.try_lock().is_err());
        self.save().await
    }

    async fn save(&self) -> Result<()> {
        let store = &self.context.store;
        if !self.is_unsaved.get() || self.replacements != store.loss_guard().replacements() {
            return Ok(());
        }
        let unexplained = self.unexplained.borrow().clone();
        for (seat, suspects) in unexplained {
            self.find_cause(seat, &suspects).await?;
        }
        self.segment.borrow_mut().revision += 1;
        self.is_unsaved.set(false);
        let segment = self.segment.borrow().clone();
        let timeline =
            store.save_segment(self.match_id, &segment).await.inspect_err(|_| self.is_unsaved.set(true))?;
        self.close_causes.set(BySeat::from_fn(|seat| timeline.last_close_cause(seat)));
        Ok(())
    }

    async fn find_cause(&self, seat: Seat, suspects: &Rc<Suspects>) -> Result<()> {
        let found = match suspects.died {
            Some(node) => Some((node, CloseCause::NodeDied)),
            None => self.judge(self.context.store.departure(self.players[seat]).await?, suspects),
        };
        // Another save may have found it meanwhile, or the seat may have left again.
        let position = self.unexplained.borrow().iter().position(|(_, other)| Rc::ptr_eq(other, suspects));
        let Some(position) = position else { return Ok(()) };
        self.unexplained.borrow_mut().remove(position);
        if let Some((node, cause)) = found {
            self.segment.borrow_mut().explain_departure(seat, node, cause);
        }
        if let Some(event) = Incident::Departure.admit() {
            let node = found.map(|(node, _)| tracing::field::display(node));
            let (player, cause) = (self.players[seat], found.map_or("unknown", |(_, cause)| cause.into()));
            tracing::info!(event, "match" = %self.match_id, %player, seat = seat.index(), node, cause, "a seat left");
        }
        Ok(())
    }

    pub fn last_renewal(&self, node: NodeId) -> Option<Millis> {
        let mut leases = self.context.membership.leases().into_iter();
        leases.find(|&(other, _)| other == node).map(|(_, lease)| lease.renewed_at)
    }

    /// The later of the player's stored departure and the death of a node that they were on.
    fn judge(
        &self,
        stored: Option<Departure>,
        Suspects { dead, before, .. }: &Suspects,
    ) -> Option<(NodeId, CloseCause)> {
        let death = |&node: &NodeId| {
            Some(Departure {
                at: self.last_renewal(node)? + OUTLIVES_RENEWAL_MS,
                node,
                cause: CloseCause::NodeDied,
            })
        };
        let latest = dead.iter().filter_map(death).chain(stored).max_by_key(|departure| departure.at)?;
        // It may be an earlier one, since nodes of the first release store none.
        let is_this_one = match before.is_empty() {
            true => latest.at + NOTICED_WITHIN_MS >= self.started_at,
            false => {
                before.contains(&latest.node)
                    || latest.at >= self.started_at.max(self.store_time().saturating_sub(NOTICED_WITHIN_MS))
            }
        };
        is_this_one.then_some((latest.node, latest.cause))
    }
}
