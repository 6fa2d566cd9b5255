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
        Happening::Adopted(cause) => {
            let has_stopped =
                before.is_some_and(|it| it.end == SegmentEnd::Stopped && it.is_continued_by(segment));
            let cause = if has_stopped { AdoptionCause::Drain } else { cause };
            let more = Some(More::Adopted { from: before.map(|before| before.node) });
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

/// `is_current` says whether a live match's owner has just stored all that it has.
fn gaps(record: &MatchRecord, Timeline(segments): &Timeline, is_current: bool) -> Vec<Event> {
    let Some((first, last)) = segments.first().zip(segments.last()) else {
        return vec![gap(record.setup.started_at, "lost", None)];
    };
    let after = |segment: &Segment| gap(segment.last_time(), "lost", Some(segment.node));
    let has_end = match record.live() {
        Some(live) => is_current && last.epoch >= live.epoch,
        None => last.end == SegmentEnd::Finished,
    };
    let mut gaps: Vec<_> =
        (first.epoch != 1).then(|| gap(record.setup.started_at, "lost", None)).into_iter().collect();
    gaps.extend(
        segments.windows(2).filter(|pair| !pair[0].is_continued_by(&pair[1])).map(|pair| after(&pair[0])),
    );
    gaps.extend((!has_end).then(|| after(last)));
    gaps.extend(
        segments.iter().filter_map(|segment| Some(gap(segment.left_out_at()?, "too_many_events", None))),
    );
    gaps
}

fn actions(record: &MatchRecord, timeline: &Timeline) -> Vec<Event> {
    let (mut at, mut events) = (record.setup.started_at, Vec::new());
    let times = timeline.action_times(record).into_iter().zip(timeline.action_ms(record));
    for (version, (&action, (known, took_ms))) in (1..).zip(record.actions.iter().zip(times)) {
        if version == MAX_TIMED_ACTIONS + 1 {
            events.push(gap(at, "too_many_actions", None));
        }
        let owner = timeline.0.iter().rfind(|segment| segment.first_version < version);
        at = at.max(known.or(owner.map(Segment::last_time)).unwrap_or(at));
        let more = Some(More::Acted { version, action, took_ms, time_lost: known.is_none() });
        events.push(Event { seat: Some(Seat::BOTH[(version as usize - 1) % 2]), more, ..event(at, "acted") });
    }
    events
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
    let (started_at, segments) = (record.setup.started_at, &timeline.0);
    let host = segments.first().filter(|first| first.epoch == 1).map(|first| first.node);
    let mut events: Vec<_> =
        Seat::BOTH.map(|seat| Event { seat: Some(seat), node: host, ..event(started_at, "seated") }).into();
    events.extend(gaps(record, timeline, is_current));
    events.extend(actions(record, timeline));
    for (index, segment) in segments.iter().enumerate() {
        let before = segments[..index].last();
        events
            .extend(segment.events().filter_map(|(at, happening)| describe(at, happening, segment, before)));
    }
    // Nodes' clocks differ a little.
    let ended_at = record.finished().map_or(Millis::MAX, |end| end.ended_at).max(started_at);
    events.iter_mut().for_each(|event| event.at = event.at.clamp(started_at, ended_at));
    // A gap stands after the last thing that is known, and before the actions whose times it took.
    let rank = |event: &Event| match event.more {
        Some(More::Acted { time_lost: true, .. }) => 2,
        _ => u8::from(event.kind == "gap"),
    };
    events.sort_by_key(|event| (event.at, rank(event)));
    events.extend(ending(record, timeline));
    events.extend(voided.map(|voided| event(voided.at.max(ended_at), "voided")));
    Explanation { complete: events.iter().all(|event| event.kind != "gap"), events }
}
