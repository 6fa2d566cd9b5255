//! Players as they stood at one moment, read from a store in which play goes on.
//!
//! Results since that moment are taken back out of their scores, and results from before it that
//! are not settled yet are put in. So scores and histories agree, for both players of every match.

use std::{cell::RefCell, collections::HashSet};

use super::connection::BATCH;
use crate::{
    model::{MatchId, MatchRecord, Millis, Player, PlayerId, ScoreChange},
    store::{HistoryCursor, Result, Store},
};

pub struct Standing {
    pub player: Player,
    /// Their finished matches.
    pub matches: Vec<MatchId>,
    /// Those of them that are out of the scores again, by id.
    pub taken_back: Vec<(MatchId, ScoreChange)>,
}

pub struct Snapshot<'a> {
    store: &'a Store,
    moment: Millis,
    /// Matches that were unfinished when one player was read. They are left out for the other player
    /// too, even if their result is dated before `moment`.
    unfinished: RefCell<HashSet<MatchId>>,
}

impl<'a> Snapshot<'a> {
    pub fn new(store: &'a Store, now: Millis) -> Self {
        // No other process can write to an exclusive store, so include everything: a cut-off would only
        // lose data if the clock was set back.
        let moment = if store.backend().is_exclusive() { Millis::MAX } else { now };
        Self { store, moment, unfinished: RefCell::default() }
    }

    /// `None` if the account was made later.
    pub async fn player(&self, id: PlayerId) -> Result<Option<Standing>> {
        let Some((Standing { mut player, mut matches, mut taken_back }, history)) =
            self.player_with_history(id).await?
        else {
            return Ok(None);
        };
        if player.created_at > self.moment {
            return Ok(None);
        }
        for HistoryCursor { ended_at, match_id } in history {
            if self.includes(match_id, ended_at) {
                matches.push(match_id);
            } else if let Ok(index) = taken_back.binary_search_by_key(&match_id, |&(id, _)| id) {
                taken_back.remove(index);
            } else if let Some(record) = self.store.record(match_id).await? {
                count_result(&mut player, &record, -1);
            }
        }
        if let Some(seat) = player.seated_in().filter(|seat| !matches.contains(seat))
            && let Some(record) = self.store.record(seat).await?
        {
            match record.finished() {
                Some(end) if self.includes(seat, end.ended_at) => {
                    count_result(&mut player, &record, 1);
                    matches.push(seat);
                }
                _ => _ = self.unfinished.borrow_mut().insert(seat),
            }
        }
        Ok(Some(Standing { player, matches, taken_back }))
    }

    fn includes(&self, id: MatchId, ended_at: Millis) -> bool {
        ended_at <= self.moment && !self.unfinished.borrow().contains(&id)
    }

    /// Retries if a ranked result arrived, or was taken back, between reading the player and reading the history.
    async fn player_with_history(&self, id: PlayerId) -> Result<Option<(Standing, Vec<HistoryCursor>)>> {
        let mut latest = self.store.player(id).await?;
        while let Some(player) = latest {
            let mut history: Vec<HistoryCursor> = Vec::new();
            loop {
                let page = self.store.history(id, history.last().copied(), BATCH).await?;
                history.extend(&page);
                if page.len() < BATCH {
                    break;
                }
            }
            let taken_back = self.store.taken_back(id).await?;
            latest = self.store.player(id).await?;
            if latest.as_ref().is_some_and(|latest| latest.revision == player.revision) {
                return Ok(Some((Standing { player, matches: Vec::new(), taken_back }, history)));
            }
        }
        Ok(None)
    }
}

/// Adds a result to the player's scores (`times` 1), or takes it out (-1).
fn count_result(player: &mut Player, record: &MatchRecord, times: i32) {
    let (Some(end), Some(seat)) = (record.finished(), record.setup.seat_of(player.id)) else { return };
    if record.counts() {
        player.rating = player.rating.saturating_add_signed(times * end.outcome.rating_change[seat]);
        player.trophies = player.trophies.saturating_add_signed(times * end.outcome.trophy_change[seat]);
        let count = if end.outcome.winner == seat { &mut player.wins } else { &mut player.losses };
        *count = count.saturating_add_signed(times);
    }
}
