//! Asks before `import --replace` deletes anything.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{date, entry::Header, stdio::is_standard};
use crate::store::Store;

pub async fn confirm_replacement(store: &Store, backup: &Path, header: &Header) -> Result<()> {
    const HOW: &str = "nothing was deleted; to replace the store's contents without being asked, add --yes";
    ensure!(!is_standard(backup), "standard input holds the backup, and cannot confirm; {HOW}");
    // A damaged store may not even count them.
    let accounts = store.player_count().await.map_or("the".into(), |count| format!("the {count}"));
    eprint!(
        "This deletes {accounts} accounts and all else in {},\n\
         and puts in their place the {} accounts of the backup taken at {}.\n\
         Type yes to go on: ",
        store.describe(),
        header.players,
        date::show(header.taken_at)
    );
    let answer = tokio::task::spawn_blocking(|| std::io::stdin().lines().next().transpose()).await??;
    ensure!(
        answer.is_some_and(|answer| answer.trim().eq_ignore_ascii_case("yes")),
        "the answer was not yes, so {HOW}"
    );
    Ok(())
}
