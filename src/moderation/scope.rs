//! Finds the matches that an undo is about. It only reads.

use std::cmp::Reverse;

use backon::Retryable;
use barricade_engine::BySeat;
use foldhash::HashSet;
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::{
    model::{MatchId, MatchRecord, Millis, PlayerId, UndoScope, WholeMatch},
    retry,
    store::{Priority, Result, Store, StoreError},
};

const ACCOUNTS_PER_PAGE: usize = 1000;
const READS_AT_ONCE: usize = 64;
const RETRIES: usize = 5;

#[derive(Clone, Copy)]
pub struct Target {
    pub id: MatchId,
    pub players: BySeat<PlayerId>,
    pub ended_at: Millis,
    /// Its result went into its players' scores.
    pub counts: bool,
    pub is_voided: bool,
}

impl Target {
    fn of(record: &MatchRecord, is_voided: bool) -> Self {
        let (players, ended_at) = (record.setup.players(), record.ended_at().unwrap_or_default());
        Self { id: record.id, players, ended_at, counts: record.counts(), is_voided }
    }
}

/// The matches of a scope, newest first, so that the floors are met in the reverse of the order that they were.
#[derive(Default)]
pub struct Plan(pub Vec<Target>);

fn is_within(scope: UndoScope, record: &MatchRecord) -> bool {
    record.finished().is_some_and(|end| match scope {
        UndoScope::Match(_) => true,
        UndoScope::Span { from, to, ended_by } => {
            (from..=to).contains(&end.ended_at) && ended_by.is_none_or(|reason| reason == end.outcome.reason)
        }
        UndoScope::Wins { player, from, to } => {
            (from..=to).contains(&end.ended_at)
                && record.counts()
                && record.setup.seat_of(player) == Some(end.outcome.winner)
        }
    })
}

/// One slow read must not end a search of a million histories.
async fn patiently<T, F: Future<Output = Result<T>>>(read: impl Fn() -> F) -> Result<T> {
    let is_passing = |error: &StoreError| matches!(error, StoreError::Unavailable(_));
    (|| Priority::Read.run(read())).retry(retry::POLICY.with_max_times(RETRIES)).when(is_passing).await
}

impl Plan {
    /// `None` if there are more than `most` matches to look at.
    pub async fn of(store: &Store, scope: UndoScope, most: usize) -> Result<Option<Self>> {
        let rewinds = store.rewinds();
        let ids = match scope {
            UndoScope::Match(id) => [id].into_iter().collect(),
            UndoScope::Span { from, to, .. } => match ended_between(store, from, to, most).await? {
                Some(ids) => ids,
                None => return Ok(None),
            },
            UndoScope::Wins { player, from, to } => {
                // Its result may be yet to reach the history.
                let current = store.player(player).await?.and_then(|player| player.seated_in());
                let stored = store.history_between(player, from, to).await?;
                let archived = store.archived_history_between(player, from, to).await?;
                stored.into_iter().chain(archived.iter().map(|entry| entry.match_id)).chain(current).collect()
            }
        };
        let read_once = async |id| {
            let Some(record) = store.find_record(id).await?.filter(|record| is_within(scope, record)) else {
                return Ok(None);
            };
            Result::<_>::Ok(Some(Target::of(&record, store.voided(id).await?.is_some())))
        };
        let read = |&id| patiently(move || read_once(id));
        let found: Vec<_> =
            stream::iter(&ids).map(read).buffer_unordered(READS_AT_ONCE).try_collect().await?;
        let mut targets: Vec<_> = found.into_iter().flatten().collect();
        let Some(archived) = archived_in(store, scope, &ids, most.saturating_sub(targets.len())).await?
        else {
            return Ok(None);
        };
        targets.extend(archived);
        if store.rewinds() != rewinds {
            return Err(StoreError::Unavailable("the store has restarted or failed over".into()));
        }
        targets.sort_unstable_by_key(|target| Reverse((target.ended_at, target.id)));
        Ok(Some(Self(targets)))
    }

    /// Those that are not void yet.
    pub fn standing(&self) -> impl Iterator<Item = &Target> + Clone {
        self.0.iter().filter(|target| !target.is_voided)
    }

    /// Runs of matches that share no player, and so can be voided side by side.
    pub(super) fn waves(&self, most: usize) -> Vec<&[Target]> {
        let (mut waves, mut start, mut players) = (Vec::new(), 0, HashSet::default());
        for (index, target) in self.0.iter().enumerate() {
            if index - start == most || target.players.0.iter().any(|player| players.contains(player)) {
                waves.push(&self.0[std::mem::replace(&mut start, index)..index]);
                players.clear();
            }
            players.extend(target.players.0);
        }
        waves.push(&self.0[start..]);
        waves
    }
}

/// Walks the histories, so that a match needs no index for this alone. Some of those that it returns are live.
async fn ended_between(
    store: &Store,
    from: Millis,
    to: Millis,
    most: usize,
) -> Result<Option<HashSet<MatchId>>> {
    // A result that is yet to reach the histories is still in the live index, which is therefore read first.
    let unsettled = store.showcase(u32::MAX as usize).await?;
    let (mut ids, mut players) = (HashSet::default(), store.player_ids(None, ACCOUNTS_PER_PAGE).await?);
    while let Some(&last) = players.last() {
        let read = |player| patiently(move || store.history_between(player, from, to));
        let mut histories = stream::iter(players).map(read).buffer_unordered(READS_AT_ONCE);
        while let Some(history) = histories.try_next().await? {
            ids.extend(history);
            if ids.len() > most {
                return Ok(None);
            }
        }
        players = patiently(|| store.player_ids(Some(last), ACCOUNTS_PER_PAGE)).await?;
    }
    ids.extend(unsettled);
    Ok(Some(ids))
}

/// The archived matches of a span, but for those `seen` in the store. `None` if there are more than `most` to look at.
async fn archived_in(
    store: &Store,
    scope: UndoScope,
    seen: &HashSet<MatchId>,
    most: usize,
) -> Result<Option<Vec<Target>>> {
    let (mut targets, mut last, mut count) = (Vec::new(), None, 0);
    let UndoScope::Span { from, to, .. } = scope else { return Ok(Some(targets)) };
    loop {
        let mut page = patiently(|| store.archived_between(from, to, last.as_ref())).await?;
        let Some(end) = page.last() else { return Ok(Some(targets)) };
        last = Some(end.record.clone());
        page.retain(|whole| !seen.contains(&whole.record.id));
        count += page.len();
        if count > most {
            return Ok(None);
        }
        let read = async |WholeMatch { record, notes }: &WholeMatch| {
            let is_voided = patiently(|| store.is_archived_void(record.id, notes)).await?;
            Result::<_>::Ok(Target::of(record, is_voided))
        };
        let within = stream::iter(page.iter().filter(|whole| is_within(scope, &whole.record)));
        targets.extend(within.map(read).buffer_unordered(READS_AT_ONCE).try_collect::<Vec<_>>().await?);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_player_is_twice_in_a_wave_and_the_order_is_kept() {
        let target = |players: [u64; 2]| Target {
            id: MatchId(0),
            players: BySeat(players.map(PlayerId)),
            ended_at: 0,
            counts: true,
            is_voided: false,
        };
        let plan = Plan([[1, 2], [3, 4], [4, 5], [1, 2], [6, 7], [8, 9]].map(target).into());
        assert_eq!(plan.waves(3).iter().map(|wave| wave.len()).collect::<Vec<_>>(), [2, 3, 1]);
    }
}
