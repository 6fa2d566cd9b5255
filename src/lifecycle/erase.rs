//! Erases an account, and takes it out of every index.

use super::change_status;
use crate::{
    model::Player,
    store::{PlayerRecords, Result, Store},
};

/// All that is in the player's records goes in one write, and a repeat finishes the rest. False if that write was
/// not allowed, or there is no such player.
pub async fn erase_account(
    store: &Store,
    player: &Player,
    is_allowed: impl Fn(&PlayerRecords) -> bool,
) -> Result<bool> {
    let (id, mut names) = (player.id, Vec::from_iter(player.name.clone()));
    let (mut links, mut ban) = (Vec::new(), None);
    let erase = |records: &mut PlayerRecords| {
        if records.player.name.is_none() || is_allowed(records) {
            ban = records.moderation.ban_of(&records.player).or(ban.take());
            names.extend(records.names().cloned());
            links.append(&mut records.access.links);
            records.erase();
        }
    };
    let erased = change_status(store, id, erase).await?.map(|records| records.player);
    let Some(erased) = erased.filter(|player| player.name.is_none()) else { return Ok(false) };
    store.rank(&erased).await?;
    store.erase_sightings(id).await?;
    names.dedup();
    for name in &names {
        store.release_name(name, id).await?;
    }
    for link in &links {
        store.release_link(id, link).await?;
    }
    if let Some(ban) = ban {
        store.unlist_ban(id, &ban).await?;
    }
    Ok(true)
}
