//! Who holds which name, the tokens in use, and counts of attempts.

use serde::{Deserialize, Serialize};

use super::{Commit, Durability, Result, Span, Store, codec, keys};
use crate::model::{Millis, Name, Player, PlayerId};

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

fn account_score(id: PlayerId) -> u64 {
    id.0 >> 11
}

impl Store {
    /// Stores a new player. False if their name, or one that looks like it, is taken.
    pub async fn create_player(&self, player: &Player) -> Result<bool> {
        self.confirm_absence(&keys::names()).await?;
        // The record goes first: if the node dies now, nothing points to it, and the name is free.
        let key = keys::player(player.id);
        let record = Commit::new(Durability::Replicated).expect(&key, None).set(&key, codec::to_json(player));
        self.backend.commit(record).await?;
        let is_free = self.claim_name(player.id, player.name.as_ref()).await?;
        if !is_free {
            self.backend.write(Commit::default().delete(&key)).await?;
        }
        Ok(is_free)
    }

    /// Lists the account, and reserves the name for it, beside any that it holds. False if another holds that name,
    /// or one that looks like it.
    pub(crate) async fn claim_name(&self, id: PlayerId, name: Option<&Name>) -> Result<bool> {
        let shapes = name.map_or_else(Vec::new, |name| name.shapes().into());
        self.compare_and_set(async || {
            let mut commit = Commit::new(Durability::Replicated);
            for shape in &shapes {
                let holder = self.holder(shape).await?;
                if self.is_another(holder, Some(id)).await? {
                    return Ok((false, None));
                }
                commit = commit.expect_field(&keys::names(), &**shape, holder.map(|id| id.to_bytes().into()));
            }
            for shape in &shapes {
                commit = commit.set_field(&keys::names(), &**shape, id.to_bytes());
            }
            Ok((true, Some(commit.add(&keys::accounts(), id.to_bytes(), account_score(id)))))
        })
        .await
    }

    /// Whether [`Store::claim_name`] would refuse it now.
    pub(crate) async fn is_name_taken(&self, name: &Name, own: Option<PlayerId>) -> Result<bool> {
        let [first, second] =
            name.shapes().map(async |shape| self.is_another(self.holder(&shape).await?, own).await);
        tokio::try_join!(first, second).map(|(first, second)| first || second)
    }

    /// A deletion that was cut short may have left its name behind.
    async fn is_another(&self, holder: Option<PlayerId>, own: Option<PlayerId>) -> Result<bool> {
        let Some(other) = holder.filter(|_| holder != own) else { return Ok(false) };
        Ok(self.player(other).await?.is_some_and(|other| other.name.is_some()))
    }

    async fn holder(&self, shape: &str) -> Result<Option<PlayerId>> {
        let holder = self.backend.field(&keys::names(), shape.as_bytes()).await?;
        holder.map(|id| PlayerId::from_bytes(&id).map_err(|_| codec::damaged(&keys::names()))).transpose()
    }

    /// The player of this name, in any case. A name that only looks like theirs finds nobody.
    pub async fn player_named(&self, name: &Name) -> Result<Option<Player>> {
        let is_theirs =
            |player: &Player| player.name.as_ref().is_some_and(|own| own.folded() == name.folded());
        Ok(self.name_holder(name).await?.filter(is_theirs))
    }

    /// The player who has this name, had it before a rename, or has one that looks like it.
    pub(crate) async fn name_holder(&self, name: &Name) -> Result<Option<Player>> {
        let holder = self.holder(&name.shapes()[0]).await?;
        let Some(id) = self.unless_lost(&keys::names(), holder).await? else { return Ok(None) };
        Ok(self.player(id).await?.filter(|player| player.name.is_some()))
    }

    pub async fn release_name(&self, name: &Name, holder: PlayerId) -> Result<()> {
        for shape in name.shapes() {
            let held =
                Commit::default().expect_field(&keys::names(), &*shape, Some(holder.to_bytes().into()));
            self.backend.commit(held.delete_field(&keys::names(), shape)).await?;
        }
        Ok(())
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
