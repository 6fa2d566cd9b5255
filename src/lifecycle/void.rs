//! Undoes a pairing that did not become a match.

use crate::{
    model::{Activity, MatchId, MatchRecord, Player, PlayerId, Seating, Status},
    store::{Durability, Result, Store},
};

/// Makes a forming match void, unless its host or somebody else has decided it already.
pub async fn mark_void(store: &Store, forming: &MatchRecord) -> Result<()> {
    store.advance(forming, &[], &Status::Void).await.map(drop)
}

pub async fn unseat_both(store: &Store, record: &MatchRecord) -> Result<()> {
    for player in record.setup.players().0 {
        unseat(store, player, record.id).await?;
    }
    Ok(())
}

/// Gives a player of a void pairing back their ticket, with its wait, and their invitation.
pub async fn unseat(store: &Store, id: PlayerId, from: MatchId) -> Result<()> {
    store.update_player(id, Durability::Replicated, |player| leave_seat(player, from)).await.map(drop)
}

pub(super) fn leave_seat(player: &mut Player, from: MatchId) {
    if let Activity::Seated(Seating { match_id, ticket, invite }) = player.activity
        && match_id == from
    {
        player.activity = ticket.map_or(Activity::Idle, Activity::Queued);
        player.invite = player.invite.or(invite);
    }
}
