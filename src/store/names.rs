//! Who holds which name. A living account keeps a name for good, unless it has a hold on it, which ends.
//!
//! The first release knows no holds, and so takes a held name for one that is kept for good.

use super::{Commit, Durability, PlayerRecords, Result, Store, accounts::account_score, codec, keys};
use crate::model::{EarlierName, Millis, Name, Player, PlayerId};

/// What is stored for one shape of a name.
struct Entry {
    shape: String,
    holder: Option<PlayerId>,
    held_until: Option<Millis>,
}

impl Entry {
    /// Makes `commit` give the shape to `id`, if nothing has changed since this was read.
    fn give(&self, commit: Commit, id: PlayerId, until: Option<Millis>) -> Commit {
        let (names, holds, shape) = (keys::names(), keys::name_holds(), &*self.shape);
        let mut commit = commit.expect_field(&names, shape, self.holder.map(|id| id.to_bytes().into()));
        if self.holder.is_some() {
            commit = commit.expect_field(&holds, shape, self.held_until.as_ref().map(codec::to_json));
        }
        let commit = commit.set_field(&names, shape, id.to_bytes());
        match until {
            Some(until) => commit.set_field(&holds, shape, codec::to_json(&until)),
            None => commit.delete_field(&holds, shape),
        }
    }
}

impl Store {
    /// Lists the account, and reserves the name for it, beside any that it holds. False if another holds that name,
    /// or one that looks like it.
    pub(crate) async fn claim_name(&self, id: PlayerId, name: Option<&Name>) -> Result<bool> {
        self.compare_and_set(async || {
            let Some(entries) = self.free_entries(name, Some(id)).await? else { return Ok((false, None)) };
            let give = |commit, entry: &Entry| entry.give(commit, id, None);
            let commit = entries.iter().fold(Commit::new(Durability::Replicated), give);
            Ok((true, Some(commit.add(&keys::accounts(), id.to_bytes(), account_score(id)))))
        })
        .await
    }

    /// Holds the name for the account until then at least. False as for [`Store::claim_name`].
    pub(crate) async fn hold_name(&self, id: PlayerId, held: &EarlierName) -> Result<bool> {
        self.compare_and_set(async || {
            let Some(entries) = self.free_entries(Some(&held.name), Some(id)).await? else {
                return Ok((false, None));
            };
            let give = |commit, entry: &Entry| {
                let own = entry.held_until.filter(|_| entry.holder == Some(id));
                entry.give(commit, id, own.max(Some(held.held_until)))
            };
            Ok((true, Some(entries.iter().fold(Commit::new(Durability::Replicated), give))))
        })
        .await
    }

    /// Whether [`Store::claim_name`] would refuse it now.
    pub(crate) async fn is_name_taken(&self, name: &Name, own: Option<PlayerId>) -> Result<bool> {
        Ok(self.free_entries(Some(name), own).await?.is_none())
    }

    /// `None` if any of the name's shapes is another's.
    async fn free_entries(&self, name: Option<&Name>, own: Option<PlayerId>) -> Result<Option<Vec<Entry>>> {
        let (mut shapes, mut entries) = (name.map_or_else(Vec::new, |name| name.shapes().into()), Vec::new());
        shapes.dedup();
        for shape in shapes {
            let entry = self.entry(shape).await?;
            if entry.holder != own && self.is_kept(&entry).await? {
                return Ok(None);
            }
            entries.push(entry);
        }
        Ok(Some(entries))
    }

    async fn entry(&self, shape: String) -> Result<Entry> {
        let (holder, key) = (self.holder(&shape).await?, keys::name_holds());
        let hold = match holder {
            Some(_) => self.backend.field(&key, shape.as_bytes()).await?,
            None => None,
        };
        let held_until = hold.map(|bytes| codec::from_json(&bytes, &key)).transpose()?;
        Ok(Entry { shape, holder, held_until })
    }

    async fn is_kept(&self, entry: &Entry) -> Result<bool> {
        let Some(id) = entry.holder else { return Ok(false) };
        // A deletion that was cut short may have left its name behind.
        let Some(own) = self.player(id).await?.and_then(|player| player.name) else { return Ok(false) };
        let has_shape = |name: &Name| name.shapes().contains(&entry.shape);
        let Some(until) = entry.held_until.filter(|_| !has_shape(&own)) else { return Ok(true) };
        Ok(until > self.now().await? || self.moderation(id).await?.former_names.iter().any(has_shape))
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

    /// False for the records of a sign-up that was cut short.
    pub(super) async fn holds_own_name(&self, player: &Player) -> Result<bool> {
        let Some(name) = &player.name else { return Ok(false) };
        Ok(self.holder(&name.shapes()[0]).await? == Some(player.id))
    }

    pub async fn release_name(&self, name: &Name, holder: PlayerId) -> Result<()> {
        self.release_shapes(name.shapes(), holder).await
    }

    /// As [`Store::release_name`], but for what the name shares with those in the holder's records.
    pub(crate) async fn release_unused_name(&self, name: &Name, holder: &PlayerRecords) -> Result<()> {
        let used: Vec<_> = holder.names().flat_map(Name::shapes).collect();
        let unused = name.shapes().into_iter().filter(|shape| !used.contains(shape));
        self.release_shapes(unused, holder.player.id).await
    }

    async fn release_shapes(&self, shapes: impl IntoIterator<Item = String>, holder: PlayerId) -> Result<()> {
        for shape in shapes {
            let commit = Commit::default()
                .expect_field(&keys::names(), &*shape, Some(holder.to_bytes().into()))
                .delete_field(&keys::names(), &*shape)
                .delete_field(&keys::name_holds(), shape);
            self.backend.commit(commit).await?;
        }
        Ok(())
    }
}
