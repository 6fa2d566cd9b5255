//! Whether a player may ask for a match.

use crate::{
    lifecycle::resolve_player,
    model::{Player, PlayerId},
    protocol::Refusal,
    store::Store,
};

/// Resolves the player, and refuses one who is banned, deleted or already seated.
pub async fn resolve_unseated(store: &Store, id: PlayerId) -> Result<Player, Refusal> {
    let player = resolve_player(store, id).await?.filter(Player::may_play);
    let player = player.ok_or_else(Refusal::sign_in_required)?;
    match player.seated_in() {
        Some(id) => Err(Refusal::already_playing(id)),
        None => Ok(player),
    }
}
