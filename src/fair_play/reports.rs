//! Checks a player's report of another, and files it for the moderators.

use std::{rc::Rc, time::Duration};

use crate::{
    cluster::Clock,
    metrics::FairPlayEvent,
    model::{MatchId, MatchRecord, PlayerId, Report, ReportId, ReportReason},
    protocol::{Code, Refusal},
    store::{Filing, Store},
};

const PER_DAY: usize = 10;
const MAX_TEXT_CHARS: usize = 500;

pub struct Complaint<'a> {
    pub player: PlayerId,
    pub match_id: Option<MatchId>,
    pub reason: ReportReason,
    pub text: &'a str,
}

pub struct Reports {
    store: Store,
    clock: Rc<Clock>,
}

impl Reports {
    pub fn new(store: Store, clock: Rc<Clock>) -> Self {
        Self { store, clock }
    }

    pub async fn file(&self, reporter: PlayerId, complaint: Complaint<'_>) -> Result<ReportId, Refusal> {
        let Complaint { player, match_id, reason, text } = complaint;
        let (text, bad) = (text.trim(), |message: String| Err(Refusal::new(Code::BadRequest, message)));
        let length = text.chars().count();
        if length > MAX_TEXT_CHARS {
            return bad(format!("A report's text has {MAX_TEXT_CHARS} characters at most, not {length}."));
        }
        if player == reporter {
            return bad("You cannot report yourself.".into());
        }
        if let Some(id) = match_id {
            let record = self.store.find_record(id).await?.filter(MatchRecord::has_started);
            let Some(record) = record else { return Err(self.store.no_such_match().await) };
            if record.setup.seat_of(player).is_none() {
                return bad("That player has no seat in that match.".into());
            }
        }
        let (id, at, text) = (ReportId::random(), self.clock.now(), (length > 0).then(|| text.to_owned()));
        let report = Report { id, reporter, player, match_id, reason, text, at };
        match self.store.file_report(&report, PER_DAY).await? {
            Filing::Filed => {
                FairPlayEvent::Report.count();
                Ok(id)
            }
            Filing::AlreadyOpen => Err(Refusal::new(
                Code::AlreadyReported,
                "You have reported this player already, and that report is still open.",
            )),
            Filing::TooManyUntil(until) => {
                let refusal =
                    Refusal::new(Code::RateLimited, format!("You can send {PER_DAY} reports a day."));
                Err(refusal.retry_after(Duration::from_millis(until.saturating_sub(at))))
            }
        }
    }
}
