//! Leaves the cluster without making anybody wait for a lease.

use std::{future::pending, time::Duration};

use tokio::time::{sleep, timeout};

use super::services::Services;
use crate::{cluster::Membership, incidents, matches::Matches, model::CloseCause};

/// With `drain.spread_secs` at its default, these add up to less than ten seconds.
const HANDOVER_TIMEOUT: Duration = Duration::from_millis(2500);
const LAST_STEP_TIMEOUT: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(50);

/// Serves on for `delay_secs`, while load balancers notice that the node is not ready, and then leaves.
pub async fn drain(services: &Services, delay_secs: u64) {
    let Services { cluster, sockets, matches, readiness, settings, .. } = services;
    readiness.set_draining();
    if !readiness.has_joined() {
        return;
    }
    tracing::info!(delay_secs, "draining");
    // If the store is away, the others take over when the lease runs out.
    let delay = sleep(Duration::from_secs(delay_secs));
    tokio::join!(timeout(LAST_STEP_TIMEOUT, cluster.lease.start_draining()), delay).0.ok();

    sockets.registry.close();
    timeout(HANDOVER_TIMEOUT, hand_over(&cluster.membership, matches)).await.ok();
    // Thousands of matches take longer than that, and what is left at the end is adopted as after a crash.
    let handing_over_the_rest = async {
        hand_over(&cluster.membership, matches).await;
        pending().await
    };
    tokio::select! {
        () = sockets.presence.close_all(Duration::from_secs(settings.drain.spread_secs), CloseCause::Drain) => {}
        () = handing_over_the_rest => {}
    }
    let leave = async {
        // Lets the last Close frames out, and the last pairings start.
        sleep(POLL).await;
        hand_over(&cluster.membership, matches).await;
        matches.close_timelines().await;
    };
    timeout(LAST_STEP_TIMEOUT, leave).await.ok();
    timeout(LAST_STEP_TIMEOUT, cluster.leave()).await.ok();
    incidents::log_suppressed();
    tracing::info!("stopped");
}

/// Returns when no match is left, or no node to take one.
async fn hand_over(membership: &Membership, matches: &Matches) {
    loop {
        membership.refresh().await.ok();
        matches.hand_over().await;
        if matches.is_empty() || membership.hosts().is_empty() {
            return;
        }
        sleep(POLL).await;
    }
}
