//! `barricade check`: whether a node would start with these settings. It binds no port and changes no data, so it
//! can run beside one.

use std::{
    fs::{File, TryLockError},
    io::{Write, stdout},
    path::Path,
};

use anyhow::{Context, Result};

use crate::{
    backup::{self, Target},
    http::listener,
    oidc::Providers,
    settings::{Settings, Values},
    store::UNFINISHED_RESTORE,
};

pub async fn check(settings: Settings, values: &Values) -> Result<()> {
    writeln!(stdout(), "{values}")?;
    listener::resolve("server.listen", &settings.server.listen)?;
    listener::resolve("ops.listen", &settings.ops.listen)?;
    try_providers(&Providers::new(&settings)?).await?;
    if !settings.accounts.password_sign_up && settings.oidc.is_empty() {
        tracing::warn!("nobody can sign up: accounts.password_sign_up is false, and oidc lists no provider");
    }
    let store = try_store(Target { store: settings.store, archive: settings.archive }).await?;
    Ok(writeln!(stdout(), "The settings are valid. They name {store}.")?)
}

/// A node starts without a provider, so one that does not answer is only a warning.
async fn try_providers(providers: &Providers) -> Result<()> {
    for provider in providers.all() {
        let (id, redirect) = (&provider.id, provider.redirect_uri());
        match provider.try_discovery().await? {
            None => writeln!(stdout(), "oidc.{id} answers. It must allow the redirect URI {redirect}")?,
            Some(cause) => tracing::warn!("oidc.{id} cannot be used: {}", cause.escape_debug()),
        }
    }
    Ok(())
}

/// Returns what was found.
async fn try_store(target: Target) -> Result<String> {
    if target.store.redis_url.is_none() {
        let folder = std::path::absolute(&target.store.data_dir)?;
        let unopened = without_opening(&folder);
        if let Some(state) =
            unopened.with_context(|| format!("cannot use the data folder {}", folder.display()))?
        {
            return Ok(format!("the embedded store in {}, which {state}", folder.display()));
        }
    }
    let store = backup::connect_as_node(target).await?;
    store.try_commands().await?;
    let format = store.usable_format().await?;
    backup::check_no_loss(&store).await?;
    if store.restoring().await?.is_some() {
        tracing::warn!("{}", UNFINISHED_RESTORE);
    }
    let found = match (format, store.player_count().await?) {
        (None, 0) => format!("{}, which no node has used yet", store.describe()),
        (_, 1) => format!("{}, which holds 1 account", store.describe()),
        (_, accounts) => format!("{}, which holds {accounts} accounts", store.describe()),
    };
    let Some(archive) = store.archive() else { return Ok(found) };
    let state = match store.look_at_archive().await? {
        true => format!("is the archive {}", archive.id()?),
        false => "a node would make the archive's tables in".into(),
    };
    Ok(format!("{found}, and {}, which {state}", archive.describe()))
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
