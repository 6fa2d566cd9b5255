//! Wires this folder's types together, and starts its background tasks.

use std::{rc::Rc, time::Duration};

use super::{backlog::Backlog, clearance::Clearance, mover::Mover, walk::Walk, watch};
use crate::{cluster::ClusterParts, settings};

/// How long a node waits for the archive to take or give a batch.
pub const BULK_TIMEOUT: Duration = Duration::from_secs(10);

/// It does nothing without an archive.
pub fn start(cluster: &ClusterParts, settings: &settings::Archive) {
    let ClusterParts { store, clock, health, supervisor, .. } = cluster;
    let Some(archive) = store.archive() else { return };
    let clearance = Rc::new(Clearance::new(cluster, settings.after_secs));
    supervisor.spawn("archive watch", watch::keep_connected(store.clone(), archive.clone()));
    let walk = Rc::new(Walk::new(store.clone(), health.clone(), clearance.clone()));
    supervisor.spawn("archive walk", walk.clone().run());
    supervisor
        .spawn("archive backlog", Backlog::new(store.clone(), clearance.clone(), walk).keep_reporting());
    let mover = Mover::new(store.clone(), archive.clone(), clock.clone(), clearance);
    supervisor.spawn("archiver", mover.run());
}
