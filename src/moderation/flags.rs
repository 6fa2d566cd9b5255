//! Patterns in a player's latest matches that are worth a look. Nothing acts on a flag but a person.

use std::collections::BTreeMap;

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;

use crate::{
    model::{MatchRecord, PlayerId},
    store::{HistoryEntry, Result, Store},
};

const MATCHES_READ: usize = 100;
const READS_AT_ONCE: usize = 16;
/// With at least this many counted results, of which at most one in ten went the other way.
const LOPSIDED_FROM: usize = 5;
const LOPSIDED_SHARE: usize = 10;
/// The quickest win at the goal takes 14 actions.
const SHORT_ACTIONS: u64 = 10;
const SHORT_FROM: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FlagKind {
    Lopsided,
    Short,
    SameNetwork,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Flag {
    pub kind: FlagKind,
    pub opponent_id: PlayerId,
    #[serde(flatten)]
    pub results: Results,
}

/// The player's counted results against one opponent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Results {
    wins: usize,
    losses: usize,
    short: usize,
}

impl Results {
    fn flags(self) -> impl Iterator<Item = FlagKind> {
        let all = self.wins + self.losses;
        let is_lopsided = all >= LOPSIDED_FROM && self.wins.min(self.losses) * LOPSIDED_SHARE <= all;
        let is_short = self.short >= SHORT_FROM;
        is_lopsided.then_some(FlagKind::Lopsided).into_iter().chain(is_short.then_some(FlagKind::Short))
    }
}

/// The player's latest finished matches that are not void, newest first.
pub(super) async fn latest_matches(store: &Store, player: PlayerId) -> Result<Vec<MatchRecord>> {
    let read = async |entry: HistoryEntry| {
        let id = entry.cursor.match_id;
        let (record, is_voided) = match entry.archived {
            Some(whole) => (Some(whole.record), store.is_archived_void(id, &whole.notes).await?),
            None => tokio::try_join!(store.find_record(id), async { Ok(store.voided(id).await?.is_some()) })?,
        };
        Result::<_>::Ok(record.filter(|record| record.finished().is_some() && !is_voided))
    };
    let entries = stream::iter(store.whole_history(player, None, MATCHES_READ).await?);
    let found: Vec<_> = entries.map(read).buffered(READS_AT_ONCE).try_collect().await?;
    Ok(found.into_iter().flatten().collect())
}

fn by_opponent(player: PlayerId, matches: &[MatchRecord]) -> BTreeMap<PlayerId, Results> {
    let mut all = BTreeMap::<PlayerId, Results>::new();
    for record in matches.iter().filter(|record| record.counts()) {
        let Some((seat, end)) = record.setup.seat_of(player).zip(record.finished()) else { continue };
        let results = all.entry(record.setup.entrants[seat.other()].id).or_default();
        *(if end.outcome.winner == seat { &mut results.wins } else { &mut results.losses }) += 1;
        results.short += usize::from(record.version() <= SHORT_ACTIONS);
    }
    all
}

pub async fn find_flags(store: &Store, player: PlayerId) -> Result<Vec<Flag>> {
    let (matches, own) = tokio::try_join!(latest_matches(store, player), store.sightings(player))?;
    let judge = async |(opponent_id, results): (PlayerId, Results)| {
        let theirs = if own.is_empty() { Vec::new() } else { store.sightings(opponent_id).await? };
        let is_shared = theirs.iter().any(|their| own.iter().any(|our| our.network == their.network));
        let kinds = results.flags().chain(is_shared.then_some(FlagKind::SameNetwork));
        Result::<_>::Ok(kinds.map(|kind| Flag { kind, opponent_id, results }).collect::<Vec<_>>())
    };
    let mut opponents: Vec<_> = by_opponent(player, &matches).into_iter().collect();
    opponents.sort_by_key(|(_, results)| std::cmp::Reverse(results.wins + results.losses));
    stream::iter(opponents).map(judge).buffered(READS_AT_ONCE / 4).try_concat().await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_are_flagged_from_five_one_way_or_three_short() {
        let flags = |wins, losses, short| Results { wins, losses, short }.flags().collect::<Vec<_>>();
        assert_eq!([flags(4, 0, 2), flags(8, 1, 0)], [[]; 2]);
        assert_eq!([flags(5, 0, 0), flags(1, 9, 0)], [[FlagKind::Lopsided]; 2]);
        assert_eq!(flags(2, 1, 3), [FlagKind::Short]);
    }
}
