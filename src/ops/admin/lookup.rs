//! Finds the player or the match that a path names, with the names that public pages hide.

use barricade_engine::Seat;

use crate::{
    matches::{MatchReader, state::MatchState},
    model::{MatchRecord, Name, Player, PlayerId},
    protocol::{MatchView, Refusal},
    store::{Result, Store},
};

/// By name, or as `id:` and their id, which also finds a deleted account.
pub async fn player(store: &Store, text: &str) -> Result<Player, Refusal> {
    let found = match (text.strip_prefix("id:").map(str::parse), text.parse()) {
        (Some(Ok(id)), _) => store.player(id).await?,
        (None, Ok(name)) => store.player_named(&name).await?,
        _ => None,
    };
    found.ok_or_else(Refusal::no_such_player)
}

/// As [`player`], for a change that a deleted account cannot take.
pub async fn living_player(store: &Store, text: &str) -> Result<Player, Refusal> {
    Some(player(store, text).await?)
        .filter(|player| player.name.is_some())
        .ok_or_else(Refusal::no_such_player)
}

pub async fn name_of(store: &Store, id: PlayerId) -> Result<Option<Name>> {
    Ok(store.player(id).await?.and_then(|player| player.name))
}

pub async fn record(store: &Store, id: &str) -> Result<MatchRecord, Refusal> {
    let id = id.parse().map_err(|_| Refusal::no_such_match())?;
    match store.find_record(id).await?.filter(MatchRecord::has_started) {
        Some(record) => Ok(record),
        None => Err(store.no_such_match().await),
    }
}

pub async fn view(store: &Store, reader: &MatchReader, state: &MatchState) -> Result<MatchView> {
    let mut view = reader.view(state);
    for seat in Seat::BOTH {
        let shown = &mut view.players[seat];
        if shown.name.is_none() {
            shown.name = name_of(store, shown.id).await?;
        }
    }
    Ok(view)
}
