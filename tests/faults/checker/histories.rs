//! Promises 1 and 2: what was told is stored, and what is stored was played.

use std::collections::{HashMap, HashSet};

use barricade_engine::Position;

use super::{
    Breach, Verdict, Violation,
    evidence::{Entry, Event, Evidence, Match, Message, Outcome},
};

pub fn check(evidence: &Evidence, verdict: &mut Verdict) {
    let mut requests = Requests::default();
    for (player, record) in &evidence.records {
        told_is_stored(evidence, player, record, verdict);
        versions_have_no_gaps(player, record, verdict);
        for message in record.iter().filter_map(Entry::message) {
            match message {
                Message::Act { id, version, action } => {
                    requests.acts.insert((player.clone(), id, version, action))
                }
                Message::Resign { id } => requests.resignations.insert((player.clone(), id)),
                _ => continue,
            };
        }
    }
    for stored in evidence.store.matches.values() {
        if let Err(detail) = stored_was_played(stored, &requests) {
            verdict.report(Breach::Forked, format!("match {}: {detail}", stored.id));
        }
    }
}

/// What the players asked for, each starting with the player and the match.
#[derive(Default)]
struct Requests {
    acts: HashSet<(String, String, usize, String)>,
    resignations: HashSet<(String, String)>,
}

/// One message's claim about a match: these actions from this index on, and perhaps a result.
struct Claim {
    id: String,
    from: usize,
    actions: Vec<String>,
    result: Option<Outcome>,
}

impl Claim {
    fn of(message: Message) -> Option<Self> {
        let (id, from, actions, result) = match message {
            Message::State(state) => (state.id, 0, state.actions, state.result),
            Message::Acted { id, version, action } => (id, version - 1, vec![action], None),
            Message::Ended { id, result } => (id, 0, vec![], Some(result)),
            _ => return None,
        };
        Some(Self { id, from, actions, result })
    }

    fn contradiction(&self, stored: Option<&Match>) -> Option<(Breach, String)> {
        let Some(stored) = stored else { return Some((Breach::Lost, "the store has no such match".into())) };
        for (index, told) in (self.from..).zip(&self.actions) {
            match stored.actions.get(index) {
                None => return Some((Breach::Lost, format!("action {}, {told}, is not stored", index + 1))),
                Some(kept) if kept != told => {
                    return Some((Breach::Forked, format!("action {} was {told}, now {kept}", index + 1)));
                }
                Some(_) => {}
            }
        }
        match (&self.result, &stored.result) {
            (Some(told), None) => Some((Breach::Lost, format!("{told:?} is not stored"))),
            (Some(told), Some(kept)) if stored.is_voided && *told == kept.voided() => None,
            (Some(told), Some(kept)) if told != kept => {
                Some((Breach::Forked, format!("the result was {told:?}, now {kept:?}")))
            }
            _ => None,
        }
    }
}

fn told_is_stored(evidence: &Evidence, player: &str, record: &[Entry], verdict: &mut Verdict) {
    for entry in record {
        let Some(claim) = entry.message().and_then(Claim::of) else { continue };
        let Some((breach, why)) = claim.contradiction(evidence.store.matches.get(&claim.id)) else {
            continue;
        };
        let detail = format!("match {}, as told to {player} at {}: {why}", claim.id, entry.at);
        let excused = evidence.faults.iter().any(|f| f.excused && (f.from..=f.to).contains(&entry.at));
        if excused { &mut verdict.excused } else { &mut verdict.violations }
            .push(Violation { breach, detail });
    }
}

fn versions_have_no_gaps(player: &str, record: &[Entry], verdict: &mut Verdict) {
    let mut seen = HashMap::new();
    for entry in record {
        if entry.event == Event::Opened {
            seen.clear();
        }
        match entry.message() {
            Some(Message::State(state)) => {
                seen.insert(state.id, state.actions.len());
            }
            Some(Message::Acted { id, version, .. }) => {
                let before = seen.insert(id.clone(), version);
                if before != Some(version - 1) {
                    let detail =
                        format!("match {id}: {player} heard {version} after {before:?} at {}", entry.at);
                    verdict.report(Breach::Disordered, detail);
                }
            }
            _ => {}
        }
    }
}

fn stored_was_played(stored: &Match, requests: &Requests) -> Result<(), String> {
    let player = |seat: usize| stored.players[seat].id.clone();
    let mut position = Position::default();
    for (index, action) in stored.actions.iter().enumerate() {
        if !requests.acts.contains(&(player(index % 2), stored.id.clone(), index, action.clone())) {
            return Err(format!("its player never sent action {}, {action}", index + 1));
        }
        let parsed = action.parse().map_err(|error| format!("{action}: {error}"))?;
        position = position.play(parsed).map_err(|rule| format!("{action}: {rule}"))?;
    }
    let Some(result) = &stored.result else { return Ok(()) };
    let at_goal = position.winner().map(|seat| seat.index());
    if at_goal != (result.reason == "goal").then_some(result.winner) {
        return Err(format!("{result:?}, but the seat at its goal is {at_goal:?}"));
    }
    let resigned = requests.resignations.contains(&(player(1 - result.winner), stored.id.clone()));
    if result.reason == "resignation" && !resigned && !stored.is_uncounted("stalling") {
        return Err("the loser never resigned".into());
    }
    Ok(())
}
