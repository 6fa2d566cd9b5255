//! When each match was live and each player away, by the players' own notes. The store's clock may
//! step, so `started_at` and `ended_at` cannot order one match against another.

use std::collections::HashMap;

use super::evidence::{Entry, Event, Evidence, Id, Match, Message, Snapshot};

/// Each node carries the store's clock forward by itself, so two nodes' stamps can differ this much.
const SKEW_MS: u64 = 250;

/// What never happened is at `u64::MAX`.
#[derive(Clone, Copy)]
pub struct Span {
    /// When either player first heard of the match.
    pub began: u64,
    /// The match ended no earlier: a request that it took was first sent then.
    pub last_live: u64,
    /// The match ended no later: either player first heard its result then.
    pub known_over: u64,
}

/// Of every stored match.
pub struct Timeline(HashMap<Id, Span>);

/// The first time of each thing that was noted of one match.
#[derive(Default)]
struct Firsts {
    state: Option<u64>,
    result: Option<u64>,
    acts: HashMap<(usize, String), u64>,
    resignations: HashMap<Id, u64>,
}

impl Timeline {
    pub fn from_notes(evidence: &Evidence) -> Self {
        let mut notes: Vec<_> = (evidence.records.iter())
            .flat_map(|(player, record)| record.iter().map(move |entry| (player, entry)))
            .collect();
        notes.sort_by_key(|(_, entry)| entry.at);
        let mut firsts = HashMap::<Id, Firsts>::new();
        for (player, entry) in notes {
            let at = entry.at;
            match entry.message() {
                Some(Message::State(state)) => {
                    let first = firsts.entry(state.id).or_default();
                    first.state.get_or_insert(at);
                    first.result = first.result.or(state.result.map(|_| at));
                }
                Some(Message::Ended { id, .. }) => _ = firsts.entry(id).or_default().result.get_or_insert(at),
                Some(Message::Act { id, version, action }) => {
                    firsts.entry(id).or_default().acts.entry((version, action)).or_insert(at);
                }
                Some(Message::Resign { id }) => {
                    firsts.entry(id).or_default().resignations.entry(player.clone()).or_insert(at);
                }
                _ => {}
            }
        }
        Self::of(&evidence.store, |stored| firsts.remove(&stored.id).unwrap_or_default().span(stored))
    }

    /// For a test whose players keep no notes, and in which the clock does not step between matches.
    pub fn from_stamps(store: &Snapshot) -> Self {
        Self::of(store, |stored| {
            let ended = stored.ended_at.unwrap_or(u64::MAX) - SKEW_MS;
            Span { began: stored.started_at, last_live: ended, known_over: ended }
        })
    }

    fn of(store: &Snapshot, mut span: impl FnMut(&Match) -> Span) -> Self {
        Self(store.matches.values().map(|stored| (stored.id.clone(), span(stored))).collect())
    }

    pub fn span(&self, stored: &Match) -> Span {
        self.0[&stored.id]
    }

    /// In the order in which they began.
    pub fn matches_of<'a>(&self, store: &'a Snapshot, player: &str) -> Vec<&'a Match> {
        let mut matches: Vec<_> = store.matches.values().filter(|m| m.seat_of(player).is_some()).collect();
        matches.sort_by_key(|stored| self.span(stored).began);
        matches
    }
}

impl Firsts {
    fn span(&self, stored: &Match) -> Span {
        let began = self.state.unwrap_or(u64::MAX);
        let acts = stored.actions.iter().cloned().enumerate().filter_map(|act| self.acts.get(&act));
        let resignation = (stored.result.iter())
            .filter(|result| result.reason == "resignation")
            .filter_map(|result| self.resignations.get(&stored.players[1 - result.winner].id));
        let last_live = acts.chain(resignation).copied().fold(began, u64::max);
        Span { began, last_live, known_over: self.result.unwrap_or(u64::MAX) }
    }
}

/// A time away by the player's own choice. One who lost their socket to a fault is not away.
pub struct Absence {
    pub left: u64,
    /// Their first attempt to come back.
    pub tried: u64,
    /// The first message that they heard again.
    pub back: u64,
}

pub fn absences(record: &[Entry]) -> impl Iterator<Item = Absence> {
    record.iter().enumerate().filter(|(_, entry)| entry.event == Event::Left).map(|(index, entry)| {
        let next = |wanted: fn(&Event) -> bool| {
            record[index..].iter().find(|later| wanted(&later.event)).map_or(u64::MAX, |later| later.at)
        };
        Absence {
            left: entry.at,
            tried: next(|event| *event != Event::Left),
            back: next(|event| matches!(event, Event::Heard(_))),
        }
    })
}
