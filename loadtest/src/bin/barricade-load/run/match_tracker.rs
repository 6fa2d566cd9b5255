//! Tracks each match across its two seats, to time each action and to compare their histories.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant};

use crate::distribution::Distribution;
use crate::observation::History;

/// An action on its way to the opponent.
pub struct Sent {
    by: usize,
    version: usize,
    pub due: Instant,
    pub at: Instant,
}

struct Entry {
    /// False if a seat belongs to someone else, such as a second generator.
    both_ours: bool,
    /// True if it is some seat's first.
    is_first: bool,
    in_flight: Option<Sent>,
    /// The version that a seat learnt of last.
    heard: usize,
    /// When the match's schedule has its next action.
    next_due: Option<Instant>,
    first_view: Option<History>,
}

#[derive(Default)]
pub struct MatchTracker {
    ours: HashSet<String>,
    open: HashMap<String, Entry>,
    /// The time between the actions of a match, if they follow a schedule.
    period: Option<Duration>,
    pub started: u64,
    pub against_strangers: u64,
    pub compared: u64,
    pub ended: BTreeMap<String, u64>,
    /// The actions of those that reached a goal, and that were neither seat's first.
    pub lengths: Distribution,
    /// How many finished matches are kept, to be read back from the store at the end.
    pub sample_size: usize,
    pub sample: Vec<(String, History)>,
}

impl MatchTracker {
    pub fn new(player_ids: impl Iterator<Item = String>) -> Self {
        Self { ours: player_ids.collect(), ..Self::default() }
    }

    /// Matches whose end some seat of ours has not seen.
    pub fn open(&self) -> usize {
        self.open.len()
    }

    pub fn live(&self) -> u64 {
        self.started.saturating_sub(self.ended.values().sum())
    }

    /// Returns whether the match is new.
    pub fn seated(&mut self, id: String, players: &[String; 2], is_first: bool) -> bool {
        if let Some(entry) = self.open.get_mut(&id) {
            entry.is_first |= is_first;
            return false;
        }
        let both_ours = players.iter().all(|player| self.ours.contains(player));
        self.open.insert(
            id,
            Entry { both_ours, is_first, in_flight: None, heard: 0, next_due: None, first_view: None },
        );
        self.started += 1;
        self.against_strangers += u64::from(!both_ours);
        true
    }

    pub fn in_flight(&self) -> impl Iterator<Item = &Sent> {
        self.open.values().filter_map(|entry| entry.in_flight.as_ref())
    }

    /// Starts a new schedule in every match.
    pub fn set_period(&mut self, period: Duration) {
        self.period = Some(period);
        self.open.values_mut().for_each(|entry| entry.next_due = None);
    }

    /// A seat that was told of its match late starts its schedule late. Its opponent would then seem to wait that
    /// long on every turn, so the later schedule counts. The wait itself is in the time to be seated.
    ///
    /// Returns the action if it has arrived already, as it can seem to by the clocks of two hosts.
    pub fn sent(
        &mut self,
        id: &str,
        by: usize,
        version: usize,
        intended: Instant,
        at: Instant,
    ) -> Option<Sent> {
        let entry = self.open.get_mut(id)?;
        let scheduled = entry.next_due.map_or(intended, |due| due.max(intended));
        entry.next_due = self.period.map(|period| scheduled + period);
        entry.in_flight = Some(Sent { by, version, due: scheduled.min(at), at });
        entry.in_flight.take_if(|_| entry.heard == version)
    }

    /// If `player` has just learnt of its opponent's action, that action.
    /// If the opponent is not ours, the server's answer to the sender is timed instead.
    pub fn received(&mut self, id: &str, player: usize, version: usize) -> Option<Sent> {
        let Entry { both_ours, in_flight, heard, .. } = self.open.get_mut(id)?;
        *heard = version;
        let arrived = |sent: &mut Sent| (sent.by != player || !*both_ours) && sent.version <= version;
        in_flight.take_if(arrived)
    }

    /// Records one seat's view of the end. Fails if the other seat saw something else.
    pub fn finished(&mut self, id: &str, view: History) -> Result<(), String> {
        let Some(entry) = self.open.get_mut(id) else { return Err(format!("match {id} ended twice")) };
        let first_view = entry.first_view.take();
        if first_view.is_none() {
            *self.ended.entry(view.result.reason.clone()).or_default() += 1;
            if !entry.is_first && view.result.reason == "goal" {
                self.lengths.record(view.actions.len() as f64);
            }
            if entry.both_ours {
                entry.first_view = Some(view);
                return Ok(());
            }
        }
        self.open.remove(id);
        self.compared += u64::from(first_view.is_some());
        if let Some(first) = first_view.filter(|first| *first != view) {
            return Err(format!("the seats of match {id} disagree: one saw {first}, the other {view}"));
        }
        // Reservoir sampling, so that the sample spans the whole run.
        let place = rand::random_range(0..self.ended.values().sum::<u64>()) as usize;
        if self.sample.len() < self.sample_size {
            self.sample.push((id.into(), view));
        } else if place < self.sample_size {
            self.sample[place] = (id.into(), view);
        }
        Ok(())
    }
}
