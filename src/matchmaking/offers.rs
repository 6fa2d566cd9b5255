//! Announces and withdraws offers of a rematch. An offer is a mark in the record of the player who makes it.

use std::rc::Rc;

use crate::{
    cluster::Tracker,
    model::{Activity, LastMatch, MatchId, Player, PlayerId},
    protocol::ServerMessage,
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
        let are_online = self.tracker.is_online(id).await? & self.tracker.is_online(other).await?;
        let end = |player: &mut Player| _ = !are_online && player.end_rematch_offer();
        let player = self.store.update_player(id, Durability::Primary, end).await?;
        if player.is_some_and(|player| is_ready(&player, match_id) && player.rematch_offer().is_none()) {
            self.announce_withdrawal([id, other], match_id).await?;
        }
        Ok(())
    }

    /// Withdraws or declines the rematch of this match.
    pub async fn cancel(&self, id: PlayerId, match_id: MatchId) -> Result<()> {
        match self.store.player(id).await? {
            Some(player) if is_ready(&player, match_id) => self.withdraw(&player).await,
            _ => Ok(()),
        }
    }

    /// Ends any offer between the player and their last opponent, and tells both.
    pub async fn withdraw(&self, player: &Player) -> Result<()> {
        let Some(LastMatch { match_id, opponent, rematch_offered }) = player.last else { return Ok(()) };
        let mut ended = false;
        for id in [Some(opponent), rematch_offered.then_some(player.id)].into_iter().flatten() {
            let end = |player: &mut Player| {
                ended |= player.rematch_offer() == Some(match_id) && player.end_rematch_offer()
            };
            self.store.update_player(id, Durability::Primary, end).await?;
        }
        if ended {
            self.announce_withdrawal([player.id, opponent], match_id).await?;
        }
        Ok(())
    }

    async fn announce_withdrawal(&self, players: [PlayerId; 2], match_id: MatchId) -> Result<()> {
        for player in players {
            self.tracker.tell(player, ServerMessage::RematchWithdrawn { match_id }).await?;
        }
        Ok(())
    }
}
