//! Leaves the cluster without making anybody wait for a lease.

use std::{io, time::Duration};

use tokio::time::{sleep, timeout};

use crate::{metrics::METRICS, services::Services};

/// With `drain.spread_secs` at its default, these add up to less than ten seconds.
const HANDOVER_TAKES: Duration = Duration::from_millis(2500);
const LAST_STEP_TAKES: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(50);

/// Listens from now on, and resolves on SIGTERM or Ctrl-C.
#[cfg(unix)]
pub fn signalled() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut term, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = term.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub fn signalled() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

pub async fn drain(services: &Services) {
    let Services { cluster, sockets, settings, .. } = services;
    METRICS.draining.set(1);
    if !services.has_joined() {
        return;
    }
    tracing::info!(delay_secs = settings.drain.delay_secs, "draining");
    // If the store is away, the others take over when the lease runs out.
    let delay = sleep(Duration::from_secs(settings.drain.delay_secs));
    tokio::join!(timeout(LAST_STEP_TAKES, cluster.start_draining()), delay).0.ok();

    sockets.registry.close();
    timeout(HANDOVER_TAKES, hand_over(services)).await.ok();
    sockets.presence.close_all(Duration::from_secs(settings.drain.spread_secs)).await;
    let leave = async {
        // Lets the last Close frames out, and the last pairings start.
        sleep(POLL).await;
        hand_over(services).await;
    };
    timeout(LAST_STEP_TAKES, leave).await.ok();
    timeout(LAST_STEP_TAKES, cluster.leave()).await.ok();
    tracing::info!("stopped");
}

/// Returns when no match is left, or no node to take one.
async fn hand_over(Services { cluster, matches, .. }: &Services) {
    loop {
        cluster.read_roster().await.ok();
        matches.hand_over().await;
        if matches.is_empty() || cluster.hosts().is_empty() {
            return;
        }
        sleep(POLL).await;
    }
}
