//! Promise 5: every match whose player stays away ends, and no fault of the service ends one.

use super::{
    Breach, Verdict,
    evidence::{Event, Evidence},
};

/// How far a player's note of a moment may be from the service's: a return may cross the forfeit.
const SLACK_MS: u64 = 1000;

pub fn check(evidence: &Evidence, verdict: &mut Verdict) {
    for stored in evidence.store.matches.values() {
        let (Some(result), Some(ended)) = (&stored.result, stored.ended_at) else {
            verdict.report(Breach::Unfinished, format!("match {} never ended", stored.id));
            continue;
        };
        if !matches!(&*result.reason, "goal" | "resignation") {
            let loser = &stored.players[1 - result.winner].id;
            if let Err(why) = stayed_away(evidence, loser, ended) {
                let detail = format!("match {}: {loser} forfeited at {ended}, but {why}", stored.id);
                verdict.report(Breach::WrongfulForfeit, detail);
            }
        }
    }
    for leftover in &evidence.store.leftovers {
        verdict.report(Breach::Unfinished, leftover.clone());
    }
}

/// Only a player's own choice counts as away: one who lost their socket to a fault is not.
fn stayed_away(evidence: &Evidence, player: &str, ended: u64) -> Result<(), String> {
    let countdown = ended - evidence.abandon_ms + SLACK_MS..ended - SLACK_MS;
    let mut before = evidence.records[player].iter().rev().filter(|entry| entry.at < countdown.end);
    match before.find(|entry| matches!(entry.event, Event::Left | Event::Heard(_))) {
        Some(last) if last.event != Event::Left => return Err(format!("was there at {}", last.at)),
        Some(last) if last.at > countdown.start => return Err(format!("left only at {}", last.at)),
        Some(_) => {}
        None => return Err("had never connected".into()),
    }
    match evidence.faults.iter().find(|fault| fault.outage && countdown.contains(&fault.to)) {
        Some(fault) => Err(format!("was owed a new countdown after {} at {}", fault.name, fault.to)),
        None => Ok(()),
    }
}
