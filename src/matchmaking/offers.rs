//! Announces and withdraws offers of a rematch. An offer is a mark in the record of the player who makes it.

use std::rc::Rc;

use crate::{
    cluster::Tracker,
    model::{Activity, LastMatch, MatchId, Player, PlayerId},
    protocol::{ServerMessage, WithdrawalReason},
    store::{Durability, Result, Store},
};

/// Whether the player is free, and `after` is still their last match.
pub(super) fn is_ready(player: &Player, after: MatchId) -> bool {
    player.activity == Activity::Idle && player.last.is_some_and(|last| last.match_id == after)
}

pub struct RematchOffers {
    store: Store,
    tracker: Rc<Tracker>,
}

impl RematchOffers {
    pub(super) fn new(store: Store, tracker: Rc<Tracker>) -> Self {
        Self { store, tracker }
    }

    pub(super) async fn announce(&self, id: PlayerId, other: PlayerId, match_id: MatchId) -> Result<()> {
        self.tracker.tell(other, ServerMessage::RematchOffered { match_id }).await?;
        self.tracker.tell(id, ServerMessage::RematchPending { match_id }).await?;
        // Whoever left meanwhile may have missed the mark, or withdrawn it before it was announced.
        let mut absent = None;
        for player in [id, other] {
            if !self.tracker.is_online(player).await? {
                absent = Some(player);
            }
        }
        let end = |player: &mut Player| _ = absent.is_some() && player.end_rematch_offer();
        let player = self.store.update_player(id, Durability::Primary, end).await?;
        if player.is_some_and(|player| is_ready(&player, match_id) && player.rematch_offer().is_none()) {
            let reason = absent.map(|_| WithdrawalReason::Left);
            self.announce_withdrawal([id, other], match_id, absent, reason).await?;
        }
        Ok(())
    }

    /// The match that the player or their last opponent is offering to play again, and which of them is.
    pub async fn standing(&self, player: &Player) -> Result<Option<(MatchId, PlayerId)>> {
        let Some(last) = player.last.filter(|last| is_ready(player, last.match_id)) else { return Ok(None) };
        if last.rematch_offered {
            return Ok(Some((last.match_id, player.id)));
        }
        let is_offering =
            |opponent: Player| is_ready(&opponent, last.match_id) && opponent.rematch_offer().is_some();
        // A node that dies leaves its players' marks behind.
        let stands = self.store.player(last.opponent).await?.is_some_and(is_offering)
            && self.tracker.is_online(last.opponent).await?;
        Ok(stands.then_some((last.match_id, last.opponent)))
    }

    /// Withdraws or declines the rematch of this match.
    pub async fn cancel(&self, id: PlayerId, match_id: MatchId) -> Result<()> {
        match self.store.player(id).await? {
            Some(player) if is_ready(&player, match_id) => {
                self.withdraw(&player, WithdrawalReason::Cancelled).await
            }
            _ => Ok(()),
        }
    }

    /// Ends any offer between the player and their last opponent, and tells both what the player did.
    pub async fn withdraw(&self, player: &Player, reason: WithdrawalReason) -> Result<()> {
        let Some(LastMatch { match_id, opponent, rematch_offered }) = player.last else { return Ok(()) };
        let mut ended = false;
        for id in [Some(opponent), rematch_offered.then_some(player.id)].into_iter().flatten() {
            let end = |player: &mut Player| {
                ended |= player.rematch_offer() == Some(match_id) && player.end_rematch_offer()
            };
            self.store.update_player(id, Durability::Primary, end).await?;
        }
        if ended {
            self.announce_withdrawal([player.id, opponent], match_id, Some(player.id), Some(reason)).await?;
        }
        Ok(())
    }

    async fn announce_withdrawal(
        &self,
        players: [PlayerId; 2],
        match_id: MatchId,
        by: Option<PlayerId>,
        reason: Option<WithdrawalReason>,
    ) -> Result<()> {
        for player in players {
            self.tracker.tell(player, ServerMessage::RematchWithdrawn { match_id, by, reason }).await?;
        }
        Ok(())
    }
}
