//! Erases an account, and takes it out of every index.

use super::change_status;
use crate::{
    model::Player,
    store::{PlayerRecords, Result, Store},
};

/// All that is in the player's records goes in one write. False if that was not allowed, or there is no such
/// player. A name or an identity that a failure then leaves in its index is free, since its holder is deleted.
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
    // These first, since a repeat no longer knows them.
    names.dedup();
    for name in &names {
        store.release_name(name, id).await?;
    }
    for link in &links {
        store.release_link(id, link).await?;
    }
    store.rank(&erased).await?;
    store.erase_sightings(id).await?;
    if let Some(ban) = ban {
        store.unlist_ban(id, &ban).await?;
    }
    Ok(true)
}
