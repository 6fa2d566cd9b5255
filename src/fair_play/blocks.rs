//! Blocking and unblocking. Seating is what enforces a block; this only clears the way for it.

use std::rc::Rc;

use futures_util::{StreamExt, TryStreamExt, stream};

use crate::{
    lifecycle::resolve_player,
    matchmaking::{MatchmakingParts, Queue, RematchOffers},
    model::{FairPlay, MAX_BLOCKS, Player, PlayerId},
    protocol::{Code, PlayerView, Refusal, WithdrawalReason},
    store::{Result, Store},
};

/// How many blocked players are read at a time.
const READ_AHEAD: usize = 10;

pub struct Blocks {
    store: Store,
    queue: Rc<Queue>,
    offers: Rc<RematchOffers>,
}

impl Blocks {
    pub fn new(store: Store, matchmaking: &MatchmakingParts) -> Self {
        Self { store, queue: matchmaking.queue.clone(), offers: matchmaking.offers.clone() }
    }

    /// Once this returns, no match of the two starts. One that has started goes on.
    pub async fn add(&self, own: PlayerId, other: PlayerId) -> Result<(), Refusal> {
        if own == other {
            return Err(Refusal::new(Code::BadRequest, "You cannot block yourself."));
        }
        let add = |record: &mut FairPlay| {
            if !record.has_blocked(other) && record.blocks.len() < MAX_BLOCKS {
                record.blocks.push(other);
            }
        };
        let (_, record) =
            self.store.update_fair_play(own, add).await?.ok_or_else(Refusal::sign_in_required)?;
        if !record.has_blocked(other) {
            let message = format!("You can block {MAX_BLOCKS} players at most. Unblock somebody first.");
            return Err(Refusal::new(Code::TooManyBlocks, message));
        }
        // It waits for a pairing that had seated the player already.
        let Some(player) = resolve_player(&self.store, own).await? else { return Ok(()) };
        if player.last.is_some_and(|last| last.opponent == other) {
            self.offers.withdraw(&player, WithdrawalReason::Cancelled).await?;
        }
        Ok(self.queue.renew_terms(&player).await?)
    }

    pub async fn remove(&self, own: PlayerId, other: PlayerId) -> Result<()> {
        match self.store.update_fair_play(own, |record| record.blocks.retain(|&id| id != other)).await? {
            Some((player, _)) => self.queue.renew_terms(&player).await,
            None => Ok(()),
        }
    }

    /// A deleted or banned player shows no name to unblock, so they give up their place when it is needed.
    pub async fn drop_nameless(&self, own: PlayerId, mut among: Vec<PlayerId>) -> Result<()> {
        let living = self.describe(&among).await?;
        among.retain(|&id| living.iter().all(|player| player.id != id));
        self.store
            .update_fair_play(own, |record| record.blocks.retain(|id| !among.contains(id)))
            .await
            .map(drop)
    }

    /// The players with these ids, without those who are deleted or banned.
    pub async fn describe(&self, ids: &[PlayerId]) -> Result<Vec<PlayerView>> {
        let read = async |&id: &PlayerId| {
            let (player, fair_play) = tokio::try_join!(self.store.player(id), self.store.fair_play(id))?;
            Result::<_>::Ok(
                player.filter(Player::may_play).map(|player| PlayerView::new(&player, &fair_play)),
            )
        };
        let found: Vec<_> = stream::iter(ids).map(read).buffered(READ_AHEAD).try_collect().await?;
        Ok(found.into_iter().flatten().collect())
    }
}
