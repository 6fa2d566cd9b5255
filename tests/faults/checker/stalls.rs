//! Fair play: a nudge forfeits only a player who let it run out, and a player walks away only from a long turn.

use super::{
    countdown::{SLACK_MS, countdown_end, earliest_forfeit},
    evidence::{Effect, Entry, Evidence, Match, Message},
    timeline::{Span, absences},
};

/// When the player sent or heard the messages that are `wanted`, from the start of the match's last turn on.
fn times(evidence: &Evidence, player: &str, span: Span, wanted: impl Fn(&Message) -> bool) -> Vec<u64> {
    let is_wanted = |entry: &&Entry| {
        (span.last_live..=span.known_over).contains(&entry.at) && entry.message().is_some_and(|m| wanted(&m))
    };
    evidence.records[player].iter().filter(is_wanted).map(|entry| entry.at).collect()
}

/// Whether the loser was to move, knew of a nudge or chose to be away, and sent nothing for a whole countdown.
pub fn ignored_a_nudge(evidence: &Evidence, stored: &Match, span: Span) -> Result<(), String> {
    let mover = stored.actions.len() % 2;
    let [loser, winner] = [mover, 1 - mover].map(|seat| &stored.players[seat].id);
    let nudges = times(evidence, winner, span, |m| matches!(m, Message::Nudge { id } if *id == stored.id));
    if stored.forfeited_by() != Some(loser) || nudges.is_empty() {
        return Err("was never nudged".into());
    }
    let is_prompt =
        |m: &Message| matches!(m, Message::Nudged { id, forfeit_in_ms: Some(_) } if *id == stored.id);
    let chose_to_be_away = absences(&evidence.records[loser])
        .any(|away| away.left + SLACK_MS <= span.known_over && away.back >= span.last_live);
    if times(evidence, loser, span, is_prompt).is_empty() && !chose_to_be_away {
        return Err("never heard of the nudge".into());
    }
    let answers = times(evidence, loser, span, |m| match m {
        Message::Here { id } => *id == stored.id,
        Message::Act { id, version, .. } => *id == stored.id && *version == stored.actions.len(),
        _ => false,
    });
    let ran_out = |sent: u64| {
        let due = earliest_forfeit(evidence, sent.max(span.last_live + evidence.nudge_after_ms));
        due <= span.known_over && !answers.iter().any(|at| (sent..due).contains(at))
    };
    if nudges.into_iter().any(ran_out) {
        Ok(())
    } else {
        Err("no nudge went unanswered for a whole countdown".into())
    }
}

/// Whether the loser was waiting, asked to walk away, and had waited for long enough.
pub fn walked_away(evidence: &Evidence, stored: &Match, span: Span) -> Result<(), String> {
    let waiter = 1 - stored.actions.len() % 2;
    let asks = |m: &Message| matches!(m, Message::WalkAway { id } if *id == stored.id);
    if stored.result.as_ref().is_none_or(|result| result.winner == waiter || result.reason != "resignation") {
        return Err("it is not the waiting seat's resignation".into());
    }
    if times(evidence, &stored.players[waiter].id, span, asks).is_empty() {
        return Err("nobody asked to walk away".into());
    }
    let stalls = evidence.faults.iter().filter(|fault| fault.at_least == Effect::Pause);
    let pauses = stalls.map(|fault| (Effect::Pause, fault.from + SLACK_MS, fault.to));
    match countdown_end(span.last_live, evidence.walk_away_after_ms - SLACK_MS, pauses) {
        due if span.known_over < due => Err(format!("the turn had until {due}, not {}", span.known_over)),
        _ => Ok(()),
    }
}
