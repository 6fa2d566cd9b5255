//! Players' comings and goings: their networks, their last departure, and who has been active lately.

use futures_util::future::try_join_all;

use super::{
    Commit, Result, Span, Store, codec, keys,
    nodes::{PRESENT, presence_change},
};
use crate::model::{DAY_MS, Departure, Millis, NodeId, PlayerId, Sighting};

/// A player's networks share this many values by their hash, so an arrival needs no read.
const NETWORKS: u64 = 8;
const NETWORK_KEPT_MS: u64 = 90 * DAY_MS;
const BATCH: usize = 500;

impl Store {
    /// As [`Store::set_presence`], in the same call.
    pub(crate) async fn arrive(&self, player: PlayerId, node: NodeId, from: Sighting) -> Result<()> {
        let key = keys::network(player, from.network % NETWORKS);
        let commit = presence_change(player, node, true);
        self.backend.write(commit.set_for(&key, codec::to_binary(&from), NETWORK_KEPT_MS)).await
    }

    /// As [`Store::set_presence`], in the same call.
    pub(crate) async fn depart(&self, player: PlayerId, departure: Departure) -> Result<()> {
        let commit = presence_change(player, departure.node, false)
            // Or it would be written into a store that has just lost its data.
            .expect_field(&keys::presence(player), departure.node.to_string(), Some(PRESENT.into()))
            .set(&keys::departure(player), codec::to_binary(&departure));
        self.backend.commit(commit).await.map(drop)
    }

    /// One that cannot be read counts as none.
    pub(crate) async fn departure(&self, player: PlayerId) -> Result<Option<Departure>> {
        let bytes = self.backend.get(&keys::departure(player)).await?;
        Ok(bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok()))
    }

    pub(crate) async fn sightings(&self, player: PlayerId) -> Result<Vec<Sighting>> {
        let read = async |number| self.backend.get(&keys::network(player, number)).await;
        let found = try_join_all((0..NETWORKS).map(read)).await?;
        Ok(found.iter().flatten().filter_map(|bytes| postcard::from_bytes(bytes).ok()).collect())
    }

    /// A node that dies stores no departure, so this is the later of that and the last arrival.
    pub(crate) async fn last_seen(&self, player: PlayerId) -> Result<Option<Millis>> {
        let (departure, sightings) = tokio::try_join!(self.departure(player), self.sightings(player))?;
        Ok(sightings.iter().map(|sighting| sighting.at).chain(departure.map(|departure| departure.at)).max())
    }

    pub(crate) async fn erase_sightings(&self, player: PlayerId) -> Result<()> {
        let erase = |commit: Commit, number| commit.delete(&keys::network(player, number));
        self.backend.write((0..NETWORKS).fold(Commit::default(), erase)).await
    }

    /// The key that networks are hashed with. The first node to ask draws it.
    pub(crate) async fn network_key(&self) -> Result<Vec<u8>> {
        let key = keys::network_key();
        loop {
            if let Some(found) = self.backend.get(&key).await? {
                return Ok(found);
            }
            self.confirm_absence(&key).await?;
            let commit = Commit::default().expect(&key, None);
            self.backend.commit(commit.set(&key, rand::random::<[u8; 32]>().into())).await?;
        }
    }

    pub(crate) async fn mark_active(&self, players: &[PlayerId], now: Millis) -> Result<()> {
        let add = |commit: Commit, player: &PlayerId| commit.add(&keys::active(), player.to_bytes(), now);
        for batch in players.chunks(BATCH) {
            self.backend.write(batch.iter().fold(Commit::default(), add)).await?;
        }
        Ok(())
    }

    pub(crate) async fn active_since(&self, since: Millis) -> Result<u64> {
        self.backend.count(&keys::active(), since).await
    }

    /// Forgets those who were last active before `cutoff`.
    pub(crate) async fn trim_active(&self, cutoff: Millis) -> Result<()> {
        let (key, span) = (keys::active(), Span { most: cutoff, ..Span::lowest(BATCH) });
        loop {
            let old = self.backend.range(&key, span).await?;
            if old.is_empty() {
                return Ok(());
            }
            let remove = |commit: Commit, (member, _)| commit.remove(&key, member);
            self.backend.write(old.into_iter().fold(Commit::default(), remove)).await?;
        }
    }
}
