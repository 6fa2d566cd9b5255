//! Promise 10: a match's timeline agrees with it, and says so if it lacks anything.

use super::{
    Breach, Verdict,
    evidence::{Happening, Match, Snapshot},
};

pub fn check(store: &Snapshot, verdict: &mut Verdict) {
    for played in store.matches.values().filter(|played| played.result.is_some()) {
        if let Err(detail) = explains(&store.timelines[&played.id], played) {
            verdict.report(Breach::Unexplained, format!("match {}: {detail}", played.id));
        }
    }
}

fn explains(events: &[Happening], played: &Match) -> Result<(), &'static str> {
    let has = |kind: &str| events.iter().any(|event| event.kind == kind);
    if !events.iter().filter_map(|event| event.action.as_ref()).eq(&played.actions) {
        return Err("its timeline has other actions");
    }
    if !has("seated") || !has("ended") || has("voided") != played.is_voided {
        return Err("its timeline has another beginning or end");
    }
    if has("gap") {
        return Ok(());
    }
    if events.iter().any(|event| event.time_lost) {
        return Err("its timeline lacks a time, and has no gap");
    }
    let Some(seat) = played.forfeited_by().and_then(|loser| played.seat_of(loser)) else { return Ok(()) };
    let is_open = |opening: &str, closings: &[&str]| {
        let is_about_it = |event: &&Happening| event.kind == opening || closings.contains(&&*event.kind);
        let last = events.iter().filter(|event| event.seat == Some(seat)).rfind(is_about_it);
        last.is_some_and(|event| event.kind == opening)
    };
    if is_open("left", &["returned"]) || is_open("nudged", &["answered", "acted"]) {
        return Ok(());
    }
    Err("its loser forfeited, yet its timeline has them neither away nor nudged")
}
