//! The list of accounts, the tokens in use, and counts of attempts.

use serde::{Deserialize, Serialize};

use super::{Commit, Durability, PlayerRecords, Result, Span, Store, codec, keys};
use crate::model::{FairPlay, Millis, Player, PlayerId};

/// Longer than a password waits in a full queue for its hash.
const JUDGED_WITHIN_MS: u64 = 10_000;

/// The SHA-256 of a token, which is all that the store ever sees of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TokenHash(pub [u8; 32]);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub player: PlayerId,
    pub generation: u32,
    pub used_at: Millis,
}

/// The attempts of one window.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Tally {
    count: u32,
    /// Those that are known to count. The others are still being judged.
    #[serde(default)]
    confirmed: u32,
    #[serde(default)]
    counted_at: Millis,
    pub until: Millis,
}

impl Tally {
    /// Whether some of its attempts may yet be taken back. One whose request or node died never is.
    pub fn may_shrink(&self, now: Millis) -> bool {
        self.confirmed < self.count && now < self.counted_at + JUDGED_WITHIN_MS
    }
}

pub(super) fn account_score(id: PlayerId) -> u64 {
    id.0 >> 11
}

impl Store {
    /// Stores a new player. False if their name, or one that looks like it, is taken.
    pub async fn create_player(&self, player: &Player) -> Result<bool> {
        self.create_account(&PlayerRecords::new(player.clone(), FairPlay::default())).await
    }

    /// As [`Store::create_player`], with their other records.
    pub(crate) async fn create_account(&self, records: &PlayerRecords) -> Result<bool> {
        self.confirm_absence(&keys::names()).await?;
        // The records go first: if the node dies now, nothing points to them, and the name is free.
        self.create_records(records).await?;
        let is_free = self.claim_name(records.player.id, records.player.name.as_ref()).await?;
        if !is_free {
            self.delete_records(records.player.id).await?;
        }
        Ok(is_free)
    }

    /// Up to `limit` players after `after`, in the order of their ids, deleted ones included.
    pub async fn player_ids(&self, after: Option<PlayerId>, limit: usize) -> Result<Vec<PlayerId>> {
        let span = Span { least: after.map_or(0, account_score), ..Span::lowest(limit) };
        let page = self.page_after(&keys::accounts(), span, after.map(PlayerId::to_bytes)).await?;
        Ok(page.into_iter().map(|(id, _)| PlayerId(u64::from_be_bytes(id))).collect())
    }

    /// How many accounts were ever made.
    pub async fn player_count(&self) -> Result<u64> {
        self.backend.count(&keys::accounts(), 0).await
    }

    pub async fn session(&self, token: TokenHash) -> Result<Option<Session>> {
        let key = keys::session(&token.0);
        self.unless_lost(&key, self.get_json(&key).await?).await
    }

    /// Stores `session` if the token's session is `from`, so that a late use cannot undo a sign-out.
    pub async fn put_session(
        &self,
        token: TokenHash,
        from: Option<&Session>,
        session: &Session,
        lifetime_ms: u64,
    ) -> Result<bool> {
        let key = keys::session(&token.0);
        let commit = Commit::new(Durability::Replicated).expect(&key, from.map(codec::to_json));
        self.backend.commit(commit.set_for(&key, codec::to_json(session), lifetime_ms)).await
    }

    pub async fn end_session(&self, token: TokenHash) -> Result<()> {
        self.backend.write(Commit::new(Durability::Replicated).delete(&keys::session(&token.0))).await
    }

    /// Counts an attempt. If `most` were already made in this window, returns their tally instead.
    pub async fn count_attempt(
        &self,
        subject: &str,
        most: u32,
        window_ms: u64,
        now: Millis,
    ) -> Result<Option<Tally>> {
        let mut full = None;
        self.update_tally(subject, now, |tally| {
            let tally =
                tally.unwrap_or(Tally { count: 0, confirmed: 0, counted_at: now, until: now + window_ms });
            full = (tally.count >= most).then_some(tally);
            full.is_none().then(|| Tally { count: tally.count + 1, counted_at: now, ..tally })
        })
        .await?;
        Ok(full)
    }

    /// Confirms an attempt that turned out to count, or takes back one that did not.
    pub async fn judge_attempt(&self, subject: &str, counts: bool, now: Millis) -> Result<()> {
        self.update_tally(subject, now, |tally| {
            tally.map(|tally| match counts {
                true => Tally { confirmed: tally.confirmed + 1, ..tally },
                false => Tally { count: tally.count.saturating_sub(1), ..tally },
            })
        })
        .await
    }

    async fn update_tally(
        &self,
        subject: &str,
        now: Millis,
        mut change: impl FnMut(Option<Tally>) -> Option<Tally>,
    ) -> Result<()> {
        // Without the lock, many sign-ups from one address would keep failing each other's compare-and-set.
        let key = keys::tally(subject);
        let _lock = self.tally_locks[usize::from(key.0.as_bytes()[key.0.len() - 2]) % 16].lock().await;
        self.compare_and_set(async || {
            let bytes = self.backend.get(&key).await?;
            let held = bytes.as_ref().map(|bytes| codec::from_json::<Tally>(bytes, &key)).transpose()?;
            let Some(tally) = change(held.filter(|tally| tally.until > now)) else { return Ok(((), None)) };
            let commit = Commit::default().expect(&key, bytes);
            Ok(((), Some(commit.set_for(&key, codec::to_json(&tally), tally.until - now))))
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_fresh_attempt_that_is_not_judged_may_be_taken_back() {
        let tally = Tally { count: 10, confirmed: 9, counted_at: 5000, until: 900_000 };
        assert!(tally.may_shrink(14_999));
        assert!(!tally.may_shrink(15_000));
        assert!(!Tally { confirmed: 10, ..tally }.may_shrink(5000));
    }
}
