//! What the rules of fair play keep about a player, beside their own record.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{AccountState, MatchId, Millis, Player, PlayerId, ScoreChange};

pub const DAY_MS: u64 = 86_400_000;
pub const MAX_BLOCKS: usize = 100;
/// The strike of a day that first closes the queue.
const FIRST_COOL_DOWN_AT: usize = 3;
const LONGEST_COOL_DOWN_MS: u64 = 2 * 3_600_000;
/// Enough to double a cool-down of one second up to the longest.
const MAX_STRIKES: usize = 16;
/// The most that `fair_play.ranked_per_pair` can be.
const MAX_RANKED: usize = 1000;
const MAX_FLOORED: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FairPlay {
    /// It decides which rules apply, and costs no read here: queueing, seating and settling read this record anyway.
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<AccountState>,
    /// The account is a declared program, for good.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub bot: bool,
    /// Oldest first, as are the next two.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<PlayerId>,
    /// Those of the day up to the last one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    strikes: Vec<Strike>,
    /// The opponent and the end of each ranked match of the day up to the last one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ranked: Vec<(PlayerId, Millis)>,
    /// Results of which a floor let less be applied than they say, since another was voided during the match.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    floored: Vec<(MatchId, ScoreChange)>,
    /// What a later release has added.
    #[serde(flatten)]
    unknown: BTreeMap<String, serde_json::Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Strike {
    pub match_id: MatchId,
    pub at: Millis,
    pub cause: StrikeCause,
}

/// More causes may come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StrikeCause {
    /// The player forfeited a ranked match by leaving it.
    Abandonment,
    /// Their opponent walked away from one.
    Stalling,
}

/// A player's strikes of the last 24 hours, and what follows from them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
pub struct Strikes {
    pub count: usize,
    pub last: StrikeCause,
    /// For how long the queue stays closed; 0 if it is open.
    pub cool_down_ms: u64,
    /// For how long one more strike would close it.
    pub next_cool_down_ms: u64,
}

/// What the matchmaker must know of a ticket's player. Most have nothing to say.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct QueueTerms {
    pub bot: bool,
    pub blocks: Vec<PlayerId>,
    /// Those with whom they have had the day's ranked matches.
    pub at_pair_limit: Vec<PlayerId>,
}

fn is_within_a_day(at: Millis, now: Millis) -> bool {
    now.saturating_sub(at) < DAY_MS
}

pub(super) fn push_bounded<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(most));
}

/// What the `nth` strike of a day costs.
fn cool_down_ms(nth: usize, first_ms: u64) -> u64 {
    let doubled = nth.checked_sub(FIRST_COOL_DOWN_AT).map_or(0, |times| first_ms << times.min(MAX_STRIKES));
    doubled.min(LONGEST_COOL_DOWN_MS.max(first_ms))
}

impl From<AccountState> for FairPlay {
    fn from(state: AccountState) -> Self {
        Self { state: Some(state), ..Self::default() }
    }
}

impl FairPlay {
    pub fn state_of(&self, player: &Player) -> AccountState {
        AccountState::of(player, self.state)
    }

    pub fn set_state(&mut self, state: AccountState) {
        self.state = Some(state);
    }

    pub fn is_guest(&self, player: &Player) -> bool {
        self.state_of(player) == AccountState::Guest
    }

    /// For a label, without the player's own record. It misses a change by the first release.
    pub fn is_recorded_guest(&self) -> bool {
        self.state == Some(AccountState::Guest)
    }

    pub fn is_for_load_tests(&self, player: &Player) -> bool {
        self.state_of(player) == AccountState::LoadTest
    }

    pub fn is_barred_from_ladders(&self, player: &Player) -> bool {
        self.bot || self.is_guest(player)
    }

    pub fn has_blocked(&self, other: PlayerId) -> bool {
        self.blocks.contains(&other)
    }

    pub fn add_strike(&mut self, strike: Strike) {
        self.strikes.retain(|earlier| is_within_a_day(earlier.at, strike.at));
        push_bounded(&mut self.strikes, strike, MAX_STRIKES);
    }

    pub fn stored_strikes(&self) -> &[Strike] {
        &self.strikes
    }

    /// `None` with no strike in the last 24 hours, or if the first cool-down is 0.
    pub fn strikes(&self, first_cool_down_ms: u64, now: Millis) -> Option<Strikes> {
        let last =
            self.strikes.last().filter(|last| first_cool_down_ms > 0 && is_within_a_day(last.at, now))?;
        let count = self.strikes.iter().filter(|strike| is_within_a_day(strike.at, now)).count();
        let served_ms = now.saturating_sub(last.at);
        Some(Strikes {
            count,
            last: last.cause,
            cool_down_ms: cool_down_ms(self.strikes.len(), first_cool_down_ms).saturating_sub(served_ms),
            next_cool_down_ms: cool_down_ms(count + 1, first_cool_down_ms),
        })
    }

    pub fn add_ranked(&mut self, opponent: PlayerId, ended_at: Millis) {
        self.ranked.retain(|&(_, at)| is_within_a_day(at, ended_at));
        push_bounded(&mut self.ranked, (opponent, ended_at), MAX_RANKED);
    }

    pub fn add_floored(&mut self, id: MatchId, applied: ScoreChange) {
        push_bounded(&mut self.floored, (id, applied), MAX_FLOORED);
    }

    /// Drops a voided match's strike and its place in the pair limit. Returns what was applied of it, if a floor
    /// cut that short.
    pub fn forget_match(&mut self, id: MatchId, opponent: PlayerId, ended_at: Millis) -> Option<ScoreChange> {
        self.strikes.retain(|strike| strike.match_id != id);
        self.ranked.retain(|&entry| entry != (opponent, ended_at));
        let index = self.floored.iter().position(|&(other, _)| other == id)?;
        Some(self.floored.remove(index).1)
    }

    /// The opponents of `limit` or more ranked matches in the last 24 hours. A limit of 0 is none.
    pub fn at_pair_limit(&self, limit: usize, now: Millis) -> Vec<PlayerId> {
        let mut counts = BTreeMap::<PlayerId, usize>::new();
        for &(opponent, _) in self.ranked.iter().filter(|&&(_, at)| limit > 0 && is_within_a_day(at, now)) {
            *counts.entry(opponent).or_default() += 1;
        }
        counts.into_iter().filter(|&(_, count)| count >= limit).map(|(opponent, _)| opponent).collect()
    }

    pub fn queue_terms(&self, pair_limit: usize, now: Millis) -> QueueTerms {
        let at_pair_limit = self.at_pair_limit(pair_limit, now);
        QueueTerms { bot: self.bot, blocks: self.blocks.clone(), at_pair_limit }
    }

    /// What stays of a deleted account, whose old matches still show the label.
    pub fn erased(&self) -> Self {
        Self { bot: self.bot, ..AccountState::Deleted.into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: u64 = 60_000;

    fn with_strikes(times: &[Millis]) -> FairPlay {
        let mut record = FairPlay::default();
        for &at in times {
            record.add_strike(Strike { match_id: MatchId(at), at, cause: StrikeCause::Abandonment });
        }
        record
    }

    #[test]
    fn the_second_strike_warns_and_each_from_the_third_doubles_up_to_two_hours() {
        let minutes = [1, 2, 3, 4, 5, 6, 7, 8, 40].map(|count| {
            let strikes = with_strikes(&vec![0; count]).strikes(5 * MINUTE, 0).unwrap();
            (strikes.cool_down_ms / MINUTE, strikes.next_cool_down_ms / MINUTE)
        });
        let expected =
            [(0, 0), (0, 5), (5, 10), (10, 20), (20, 40), (40, 80), (80, 120), (120, 120), (120, 120)];
        assert_eq!(minutes, expected);
        assert_eq!(with_strikes(&[0; 40]).strikes(1000, 0).unwrap().cool_down_ms, 120 * MINUTE);
        assert_eq!(with_strikes(&[0; 3]).strikes(0, 0), None);
    }

    #[test]
    fn a_strike_lasts_a_day_and_a_cool_down_is_served_even_if_one_lapses_meanwhile() {
        let left = |times: &[Millis], now| {
            with_strikes(times).strikes(5 * MINUTE, now).map(|strikes| (strikes.count, strikes.cool_down_ms))
        };
        assert_eq!(left(&[0, 1, DAY_MS], DAY_MS), Some((2, 0)));
        assert_eq!(left(&[0, 1, DAY_MS - 1], DAY_MS - 1 + MINUTE), Some((1, 4 * MINUTE)));
        assert_eq!(left(&[0, 0, 0], DAY_MS), None);
    }

    #[test]
    fn the_pair_limit_counts_each_opponent_over_the_last_day() {
        let (mut record, [often, once]) = (FairPlay::default(), [1, 2].map(PlayerId));
        for (opponent, at) in [(often, 0), (once, 1), (often, 2)] {
            record.add_ranked(opponent, at);
        }
        assert_eq!(record.at_pair_limit(2, DAY_MS - 1), [often]);
        assert_eq!((record.at_pair_limit(2, DAY_MS), record.at_pair_limit(0, 2)), (vec![], vec![]));
    }

    #[test]
    fn fields_of_a_later_release_are_kept() {
        let text = r#"{"bot":true,"later":[1]}"#;
        assert_eq!(serde_json::to_string(&serde_json::from_str::<FairPlay>(text).unwrap()).unwrap(), text);
    }
}
