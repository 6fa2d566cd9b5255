//! Promise 5: every match whose player stays away ends, and no fault of the service ends one.

use super::{
    Breach, Verdict,
    countdown::{SLACK_MS, earliest_forfeit, latest_forfeit},
    evidence::{Event, Evidence, Match},
    stalls,
    timeline::{Absence, Span, Timeline, absences},
};

pub fn check(evidence: &Evidence, timeline: &Timeline, verdict: &mut Verdict) {
    for stored in evidence.store.matches.values() {
        if stored.result.is_none() || stored.ended_at.is_none() {
            verdict.report(Breach::Unfinished, format!("match {} never ended", stored.id));
        } else if let Some(loser) = stored.forfeited_by()
            && let Err(why) = stayed_away(evidence, loser, timeline.span(stored))
            && let Err(and) = stalls::ignored_a_nudge(evidence, stored, timeline.span(stored))
        {
            verdict.report(
                Breach::WrongfulForfeit,
                format!("match {}: {loser} forfeited, but {why}, and {and}", stored.id),
            );
        } else if stored.is_uncounted("stalling") {
            if let Err(why) = stalls::walked_away(evidence, stored, timeline.span(stored)) {
                verdict.report(Breach::WrongfulWalkAway, format!("match {}: {why}", stored.id));
            }
        } else if let Some(result) = stored.result.as_ref().filter(|result| result.uncounted.is_some())
            && !left_together(evidence, stored, timeline.span(stored))
        {
            let detail = format!("match {}: {result:?}, but its players did not both leave", stored.id);
            verdict.report(Breach::LeaverSpared, detail);
        }
    }
    for (player, record) in &evidence.records {
        let matches = timeline.matches_of(&evidence.store, player);
        for Absence { left, tried, .. } in absences(record) {
            let due = latest_forfeit(evidence, left);
            if due < tried
                && let Some(stored) = matches.iter().rfind(|stored| timeline.span(stored).began <= left)
                && went_on_after(evidence, stored, timeline.span(stored), due)
            {
                let detail =
                    format!("match {}: {player} left at {left}, yet it went on past {due}", stored.id);
                verdict.report(Breach::LeaverSpared, detail);
            }
        }
    }
    for leftover in &evidence.store.leftovers {
        verdict.report(Breach::Unfinished, leftover.clone());
    }
}

fn stayed_away(evidence: &Evidence, player: &str, span: Span) -> Result<(), String> {
    let could_end_it = |away: &Absence| away.left <= span.known_over && away.back >= span.last_live;
    let Some(Absence { left, back, .. }) = absences(&evidence.records[player]).find(could_end_it) else {
        return Err(format!("never chose to be away after {}", span.last_live));
    };
    match (earliest_forfeit(evidence, left), back.min(span.known_over)) {
        (due, until) if until < due => Err(format!("left at {left}, and had until {due}, not {until}")),
        _ => Ok(()),
    }
}

/// A fault can hide which of them left first, so this asks only that both stayed away to the end.
fn left_together(evidence: &Evidence, stored: &Match, span: Span) -> bool {
    let to_the_end = |away: Absence| away.left < span.known_over && away.back >= span.last_live;
    stored.players.iter().all(|seated| absences(&evidence.records[&seated.id]).any(to_the_end))
}

/// Whether the match took a request after `moment`, or a player who was there still waited for its result.
fn went_on_after(evidence: &Evidence, stored: &Match, span: Span, moment: u64) -> bool {
    let waiting = moment..span.known_over.saturating_sub(SLACK_MS);
    let mut notes = stored.players.iter().flat_map(|seated| &evidence.records[&seated.id]);
    span.last_live > moment
        || notes.any(|entry| matches!(entry.event, Event::Heard(_)) && waiting.contains(&entry.at))
}
