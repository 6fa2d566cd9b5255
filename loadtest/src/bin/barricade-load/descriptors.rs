//! Makes sure, before a run, that the process may open all of its sockets.

use anyhow::{Context, ensure};

/// For HTTP connections, logs and the runtime.
const SPARE: u64 = 100;

/// Raises the descriptor limit as far as it goes, and returns it.
pub fn limit() -> anyhow::Result<u64> {
    rlimit::increase_nofile_limit(u64::MAX).context("cannot read the descriptor limit")
}

/// How many sockets a process may hold.
pub fn room() -> anyhow::Result<usize> {
    Ok(limit()?.saturating_sub(SPARE).try_into().unwrap_or(usize::MAX))
}

/// Raises the descriptor limit as far as it goes, which the servers that this process starts inherit.
pub fn raise_limit_for(sockets: usize) -> anyhow::Result<()> {
    let limit = limit()?;
    let needed = sockets as u64 + SPARE;
    ensure!(
        limit >= needed,
        "the descriptor limit is too low: {sockets} sockets need {needed}, and this process may open {limit}. \
         Raise the hard limit (ulimit -Hn), or use fewer players"
    );
    Ok(())
}
