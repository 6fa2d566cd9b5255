//! `barricade check`: whether a node would start with these settings. It binds no port and changes no data, so it
//! can run beside one.

use std::{
    fs::{File, TryLockError},
    io::{Write, stdout},
    path::Path,
};

use anyhow::{Context, Result};

use crate::{
    backup,
    http::listener,
    settings::{self, Settings, Values},
};

pub async fn check(settings: Settings, values: &Values) -> Result<()> {
    writeln!(stdout(), "{values}")?;
    listener::resolve("server.listen", &settings.server.listen)?;
    listener::resolve("ops.listen", &settings.ops.listen)?;
    let store = try_store(settings.store).await?;
    Ok(writeln!(stdout(), "The settings are valid. They name {store}.")?)
}

/// Returns what was found.
async fn try_store(settings: settings::Store) -> Result<String> {
    if settings.redis_url.is_none() {
        let folder = std::path::absolute(&settings.data_dir)?;
        let unopened = without_opening(&folder);
        if let Some(state) =
            unopened.with_context(|| format!("cannot use the data folder {}", folder.display()))?
        {
            return Ok(format!("the embedded store in {}, which {state}", folder.display()));
        }
    }
    let store = backup::connect_as_node(settings).await?;
    store.try_commands().await?;
    let format = store.format().await?;
    format.as_ref().map_or(Ok(()), |format| format.check())?;
    backup::check_no_loss(&store).await?;
    Ok(match (format, store.player_count().await?) {
        (None, 0) => format!("{}, which no node has used yet", store.describe()),
        (_, 1) => format!("{}, which holds 1 account", store.describe()),
        (_, accounts) => format!("{}, which holds {accounts} accounts", store.describe()),
    })
}

/// The state of a data folder that is not there yet, or that a node holds. `None` if it can be opened.
fn without_opening(folder: &Path) -> Result<Option<&'static str>> {
    if !folder.join("barricade.redb").exists() {
        let nearest = folder.ancestors().find(|path| path.exists()).unwrap_or(folder);
        tempfile::tempfile_in(nearest)?;
        return Ok(Some("a node would make"));
    }
    let is_held = |lock: File| matches!(lock.try_lock(), Err(TryLockError::WouldBlock));
    Ok(File::open(folder.join("lock"))
        .is_ok_and(is_held)
        .then_some("a running node holds, so it was not opened"))
}
