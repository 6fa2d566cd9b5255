//! Turns a match's record and its stored timeline into one list of events, which says what it lacks.

use barricade_engine::{Action, Seat};
use serde::Serialize;

use crate::model::{
    AdoptionCause, Happening, MAX_TIMED_ACTIONS, MatchRecord, Millis, NodeId, Segment, SegmentEnd, Timeline,
    Uncounted, Voided,
};

#[derive(Serialize)]
pub struct Explanation {
    /// Oldest first.
    events: Vec<Event>,
    /// False if it has a `gap`.
    complete: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
struct Event {
    at: Millis,
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    seat: Option<Seat>,
    #[serde(skip_serializing_if = "Option::is_none")]
    node: Option<NodeId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<&'static str>,
    #[serde(flatten)]
    more: Option<More>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
enum More {
    /// With `time_lost`, the event's `at` is only the earliest that it can have been.
    Acted {
        version: u64,
        action: Action,
        took_ms: Option<u64>,
        time_lost: bool,
    },
    Adopted {
        from: Option<NodeId>,
    },
    Ended {
        winner: Seat,
        uncounted: Option<Uncounted>,
        detail: Option<&'static str>,
    },
}

fn event(at: Millis, kind: &'static str) -> Event {
    Event { at, kind, ..Event::default() }
}

fn gap(at: Millis, cause: &'static str, node: Option<NodeId>) -> Event {
    Event { node, cause: Some(cause), ..event(at, "gap") }
}

fn describe(at: Millis, happening: Happening, segment: &Segment, before: Option<&Segment>) -> Option<Event> {
    let about = |kind, seat| Event { seat: Some(seat), ..event(at, kind) };
    Some(match happening {
        Happening::Adopted { cause, from } => {
            let has_stopped =
                before.is_some_and(|it| it.end == SegmentEnd::Stopped && it.is_continued_by(segment));
            let cause = if has_stopped { AdoptionCause::Drain } else { cause };
            let handed_by = before.filter(|before| before.is_continued_by(segment));
            let more = Some(More::Adopted { from: from.or(handed_by.map(|it| it.node)) });
            Event { node: Some(segment.node), cause: Some(cause.into()), more, ..event(at, "adopted") }
        }
        Happening::Left { seat, node, cause } => {
            Event { node, cause: Some(cause.map_or("unknown", Into::into)), ..about("left", seat) }
        }
        Happening::Returned { seat, node } => Event { node: Some(node), ..about("returned", seat) },
        Happening::Nudged(seat) => about("nudged", seat),
        Happening::Answered(seat) => about("answered", seat),
        Happening::Held(seat) => Event { cause: Some("outage"), ..about("held", seat) },
        Happening::Released(seat) => about("released", seat),
        Happening::Restarted => event(at, "countdowns_restarted"),
        Happening::Paused => event(at, "countdowns_paused"),
        Happening::Ending(_) => return None,
    })
}

/// What an owner noted, each after so many actions. `until` is where the next owner went on from.
fn of_segment(segment: &Segment, before: Option<&Segment>, until: u64) -> Vec<(u64, Event)> {
    let place = |((at, happening), version): (_, u64)| {
        Some((version.min(until), describe(at, happening, segment, before)?))
    };
    let mut events: Vec<_> = segment.events().zip(segment.event_versions()).filter_map(place).collect();
    if let Some((index, at)) = segment.left_out().filter(|&(index, _)| index <= events.len()) {
        events.insert(index, (events[index - 1].0, gap(at, "too_many_events", None)));
    }
    events
}

/// All but the actions and the end. `is_current` says whether a live match's owner has just stored all that it has.
fn between_actions(
    record: &MatchRecord,
    Timeline(segments): &Timeline,
    is_current: bool,
) -> Vec<(u64, Event)> {
    let (started_at, first) = (record.setup.started_at, segments.first().filter(|first| first.epoch == 1));
    let seated =
        |seat| Event { seat: Some(seat), node: first.map(|first| first.node), ..event(started_at, "seated") };
    let mut events: Vec<_> = Seat::BOTH.map(|seat| (0, seated(seat))).into();
    events.extend(first.is_none().then(|| (0, gap(started_at, "lost", None))));
    for (index, segment) in segments.iter().enumerate() {
        let later = &segments[index + 1..];
        // A failover may have taken back some of its actions.
        let until = later.iter().map(|next| next.first_version).fold(record.version(), u64::min);
        events.extend(of_segment(segment, segments[..index].last(), until));
        let is_whole = match (later.first(), record.live()) {
            (Some(next), _) => segment.is_continued_by(next),
            (None, Some(live)) => is_current && segment.epoch >= live.epoch,
            (None, None) => segment.end == SegmentEnd::Finished,
        };
        let lost =
            || (segment.end_version().min(until), gap(segment.last_time(), "lost", Some(segment.node)));
        events.extend((!is_whole).then(lost));
    }
    if record.version() > MAX_TIMED_ACTIONS {
        events.push((MAX_TIMED_ACTIONS, gap(started_at, "too_many_actions", None)));
    }
    events
}

fn actions(record: &MatchRecord, timeline: &Timeline) -> Vec<(u64, Event)> {
    let times = timeline.action_times(record).into_iter().zip(timeline.action_ms(record));
    let acted = |(version, (&action, (at, took_ms))): (u64, (_, (Option<Millis>, _)))| {
        let more = Some(More::Acted { version, action, took_ms, time_lost: at.is_none() });
        let seat = Some(Seat::BOTH[(version as usize - 1) % 2]);
        (version, Event { seat, more, ..event(at.unwrap_or_default(), "acted") })
    };
    (1..).zip(record.actions.iter().zip(times)).map(acted).collect()
}

fn ending(record: &MatchRecord, Timeline(segments): &Timeline) -> Option<Event> {
    let (end, last) = (record.finished()?, segments.last().filter(|last| last.end == SegmentEnd::Finished));
    let detail = last.into_iter().flat_map(Segment::events).find_map(|(_, happening)| match happening {
        Happening::Ending(cause) => Some(cause.into()),
        _ => None,
    });
    Some(Event {
        seat: Some(end.outcome.winner.other()),
        node: last.map(|last| last.node),
        cause: Some(end.outcome.reason.as_str()),
        more: Some(More::Ended { winner: end.outcome.winner, uncounted: end.outcome.uncounted, detail }),
        ..event(end.ended_at, "ended")
    })
}

pub fn explain(
    record: &MatchRecord,
    timeline: &Timeline,
    voided: Option<Voided>,
    is_current: bool,
) -> Explanation {
    // The order comes from the actions and the owners, since the store's clock can step back.
    let mut placed = [actions(record, timeline), between_actions(record, timeline, is_current)].concat();
    placed.sort_by_key(|&(version, _)| version);
    let (mut at, ended_at) =
        (record.setup.started_at, record.finished().map_or(Millis::MAX, |end| end.ended_at));
    let in_order = |(_, event): (u64, Event)| {
        at = at.max(event.at.min(ended_at));
        Event { at, ..event }
    };
    let mut events: Vec<_> = placed.into_iter().map(in_order).collect();
    events.extend(ending(record, timeline));
    events.extend(voided.map(|voided| event(voided.at.max(ended_at), "voided")));
    Explanation { complete: events.iter().all(|event| event.kind != "gap"), events }
}

#[cfg(test)]
mod tests {
    use barricade_engine::BySeat;

    use super::*;
    use crate::model::{Entrant, Finished, MatchId, PlayerId, Reason, Setup, Status};

    #[test]
    fn events_keep_their_order_though_the_clock_stepped_back_before_the_match_began() {
        let entrant = Entrant { id: PlayerId(1), rating: 1200, trophies: 0, provisional: false };
        let setup = Setup { ranked: true, started_at: 9000, entrants: BySeat([entrant; 2]) };
        let end = Finished { outcome: setup.outcome(Seat::First, Reason::Resignation), ended_at: 9000 };
        let actions = ["e2", "e8"].map(|action| action.parse().unwrap()).into();
        let record = MatchRecord { id: MatchId(1), setup, actions, status: Status::Finished(end) };
        let mut adopted = Segment::new(2, NodeId(2), 100, 1);
        adopted.add_event(100, Happening::Adopted { cause: AdoptionCause::NodeDied, from: None });
        adopted.add_action(0);
        adopted.end = SegmentEnd::Finished;

        let Explanation { events, complete } = explain(&record, &Timeline(vec![adopted]), None, false);
        let kinds: Vec<_> = events.iter().map(|event| event.kind).collect();
        assert_eq!(kinds, ["seated", "seated", "gap", "acted", "adopted", "acted", "ended"]);
        assert!(!complete && events.iter().all(|event| event.at == 9000));
    }
}
