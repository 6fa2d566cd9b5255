//! Players as they stood at one moment, read from a store in which play goes on.
//!
//! Results since that moment are taken back out of their scores, and results from before it that
//! are not settled yet are put in. So scores and histories agree, for both players of every match.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
};

use super::connection::BATCH;
use crate::{
    model::{MatchId, MatchRecord, Millis, Player, PlayerId, ScoreChange},
    store::{HistoryCursor, Result, Store},
};

pub struct Standing {
    pub player: Player,
    /// Their finished matches that are out of the scores again, by id.
    pub taken_back: Vec<(MatchId, ScoreChange)>,
}

pub struct Snapshot<'a> {
    store: &'a Store,
    moment: Millis,
    /// Matches that were unfinished when one player was read. They are left out for the other player
    /// too, even if their result is dated before `moment`.
    unfinished: RefCell<HashSet<MatchId>>,
    /// Results that were put in, and may still be missing from their player's history.
    unsettled: RefCell<HashMap<PlayerId, MatchId>>,
    oldest_stored: Cell<Millis>,
}

impl<'a> Snapshot<'a> {
    pub fn new(store: &'a Store, now: Millis) -> Self {
        // No other process can write to an exclusive store, so include everything: a cut-off would only
        // lose data if the clock was set back.
        let moment = if store.backend().is_exclusive() { Millis::MAX } else { now };
        Self {
            store,
            moment,
            unfinished: RefCell::default(),
            unsettled: RefCell::default(),
            oldest_stored: Cell::new(now),
        }
    }

    pub fn moment(&self) -> Millis {
        self.moment
    }

    /// When the oldest match ended that is in the store's histories, among the players read so far.
    pub fn oldest_stored(&self) -> Millis {
        self.oldest_stored.get()
    }

    /// `None` if the account was made later.
    pub async fn player(&self, id: PlayerId) -> Result<Option<Standing>> {
        let Some((Standing { mut player, mut taken_back }, history)) = self.player_with_history(id).await?
        else {
            return Ok(None);
        };
        if player.created_at > self.moment {
            return Ok(None);
        }
        let (counted, later): (Vec<_>, Vec<_>) =
            history.into_iter().partition(|entry| self.includes(entry.match_id, entry.ended_at));
        for HistoryCursor { match_id, .. } in later {
            if let Ok(index) = taken_back.binary_search_by_key(&match_id, |&(id, _)| id) {
                taken_back.remove(index);
            } else if let Some(record) = self.store.find_record(match_id).await? {
                count_result(&mut player, &record, -1);
            }
        }
        if let Some(seat) =
            player.seated_in().filter(|&seat| counted.iter().all(|entry| entry.match_id != seat))
            && let Some(record) = self.store.record(seat).await?
        {
            match record.finished() {
                Some(end) if self.includes(seat, end.ended_at) => {
                    count_result(&mut player, &record, 1);
                    self.unsettled.borrow_mut().insert(id, seat);
                }
                _ => _ = self.unfinished.borrow_mut().insert(seat),
            }
        }
        Ok(Some(Standing { player, taken_back }))
    }

    /// The player's finished matches that are not archived. Call it once every player has been read.
    pub async fn matches(&self, id: PlayerId) -> Result<Vec<MatchId>> {
        let unsettled = self.unsettled.borrow().get(&id).copied();
        let history = self.stored_history(id).await?.into_iter();
        let settled =
            history.filter(|it| Some(it.match_id) != unsettled && self.includes(it.match_id, it.ended_at));
        Ok(unsettled.into_iter().chain(settled.map(|entry| entry.match_id)).collect())
    }

    async fn stored_history(&self, id: PlayerId) -> Result<Vec<HistoryCursor>> {
        let mut history: Vec<HistoryCursor> = Vec::new();
        loop {
            let page = self.store.history(id, history.last().copied(), BATCH).await?;
            history.extend(&page);
            if page.len() < BATCH {
                history.last().inspect(|last| self.oldest_stored.update(|oldest| oldest.min(last.ended_at)));
                return Ok(history);
            }
        }
    }

    pub fn includes(&self, id: MatchId, ended_at: Millis) -> bool {
        ended_at <= self.moment && !self.unfinished.borrow().contains(&id)
    }

    /// Retries if a ranked result arrived, or was taken back, between reading the player and reading the history.
    async fn player_with_history(&self, id: PlayerId) -> Result<Option<(Standing, Vec<HistoryCursor>)>> {
        let mut latest = self.store.player(id).await?;
        while let Some(player) = latest {
            let mut history = self.stored_history(id).await?;
            // During a long export, results since its moment may leave for the archive.
            let mut left =
                self.store.archived_history_between(id, self.moment.saturating_add(1), Millis::MAX).await?;
            left.retain(|entry| !history.contains(entry));
            history.extend(left);
            let taken_back = self.store.taken_back(id).await?;
            latest = self.store.player(id).await?;
            if latest.as_ref().is_some_and(|latest| latest.revision == player.revision) {
                return Ok(Some((Standing { player, taken_back }, history)));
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
