//! How each fault of the archive is done and undone.

use barricade_testkit::Postgres;

use super::{impact::Impact, schedule::Fault};
use crate::checker::evidence::Effect;

/// The fault lasts for as long as `meanwhile` takes. It may not touch a countdown.
pub async fn deal(postgres: &mut Postgres, fault: Fault, meanwhile: impl Future<Output = ()>) -> Impact {
    match fault {
        Fault::ArchiveDown => {
            postgres.crash().await;
            meanwhile.await;
            postgres.restart().await;
        }
        Fault::ArchiveHangs => {
            postgres.freeze().await;
            meanwhile.await;
            postgres.thaw();
        }
        Fault::ArchiveSlow => {
            let _lock = postgres.execute("BEGIN; LOCK matches").await;
            meanwhile.await;
        }
        _ => {
            postgres.set_full(true).await;
            meanwhile.await;
            postgres.set_full(false).await;
        }
    }
    Impact::until_now(Effect::Run, Effect::Run)
}
