//! Runs a node, from binding its ports to draining it.

mod address;
mod drain;
mod router;
mod services;
mod signals;

use std::{io::Write, rc::Rc, time::Duration};

use anyhow::{Context, Result, bail};
use strum::VariantArray;
use tokio::time::timeout;

use self::{
    services::Services,
    signals::{Signal, Signals},
};
use crate::{
    archive::Archive,
    archiver, failpoint,
    http::{self, listener},
    incidents,
    metrics::METRICS,
    model::CloseCause,
    oidc::Providers,
    ops,
    protocol::Code,
    settings::{Limits, Settings},
    store::{FORMAT, Lease, Store},
    supervisor::Supervisor,
};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Descriptors that sockets may not take: for the store, for probes and for plain requests.
const SPARE_DESCRIPTORS: usize = 512;
/// The URL is printed once the node can serve it, unless the store takes longer than this.
const ANNOUNCE_WITHIN: Duration = Duration::from_secs(1);

/// `reload` is called at each SIGHUP, and returns the limits from then on, unless they cannot be read.
pub async fn serve(settings: Settings, mut reload: impl FnMut() -> Option<Limits>) -> Result<()> {
    failpoint::arm();
    let mut signals = Signals::listen().context("cannot listen for signals")?;
    let descriptors = rlimit::increase_nofile_limit(u64::MAX).map_or(usize::MAX, |limit| limit as usize);
    let room = descriptors - SPARE_DESCRIPTORS.min(descriptors / 4);

    let public = listener::bind("server.listen", &settings.server.listen, settings.server.backlog)?;
    let private = listener::bind("ops.listen", &settings.ops.listen, settings.server.backlog)?;
    let (address, ops_address) = (public.local_addr()?, private.local_addr()?);
    let (supervisor, providers) = (Supervisor::default(), Providers::new(&settings)?);
    let archive = Archive::open(&settings.archive, archiver::BULK_TIMEOUT)?;
    let store = Store::open_supervised(&settings.store, &supervisor)?.with_archive(archive);
    let about = Lease { host: host_name(), version: VERSION.into(), ..Lease::default() };
    let services = Services::new(settings, store, providers, about, supervisor.clone());
    let services = Rc::new(services.context("cannot start threads")?);
    publish_constants();
    supervisor.spawn("log summaries", incidents::keep_logging_suppressed());
    let set_limits = |limits: Limits| {
        services.set_limits(Limits { sockets_per_node: limits.sockets_per_node.min(room), ..limits });
    };
    set_limits(services.settings.limits.clone());
    let (node, max_connections) = (services.clone(), room + (descriptors - room) / 2);
    supervisor.spawn("public listener", async move {
        http::serve(public, &node.settings, &node.limits, |config| node.provide(config), max_connections)
            .await;
    });
    let node = services.clone();
    supervisor.spawn("operations listener", async move {
        ops::serve(private, &node.limits, |config| node.provide(config)).await;
    });

    let start = async {
        let mut starting = std::pin::pin!(services.start(ops_address));
        let started = timeout(ANNOUNCE_WITHIN, &mut starting).await.ok().transpose()?;
        if services.settings.log.banner {
            // A closed standard output is no reason to stop serving.
            writeln!(
                std::io::stdout(),
                "Barricade is at http://{address}\nOperations are at http://{ops_address}"
            )
            .ok();
        } else {
            tracing::info!(%address, %ops_address, "listening");
        }
        if started.is_none() {
            starting.await?;
        }
        let (sockets, store) = (services.limits.get().sockets_per_node, services.cluster.store.describe());
        let archive = services.cluster.store.archive().map(|archive| archive.describe());
        tracing::info!(node = %services.cluster.membership.id(), version = VERSION, sockets, store, archive, "ready");
        std::future::pending::<Result<()>>().await
    };
    let signalled = async {
        while let Signal::Reload = signals.next().await {
            reload().into_iter().for_each(set_limits);
        }
    };
    let ended_task = tokio::select! {
        failed = start => return failed,
        () = signalled => None,
        task = supervisor.ended() => Some(task),
    };
    let Some(task) = ended_task else {
        drain::drain(&services, services.settings.drain.delay_secs).await;
        return Ok(());
    };
    tracing::error!(task, "a background task ended; the node will drain and exit");
    // With no delay, since a node that does only part of its work must not keep its players.
    drain::drain(&services, 0).await;
    bail!("the background task `{task}` ended")
}

/// A series that exists from the start has a rate from its first event.
fn publish_constants() {
    METRICS.build_info.with_label_values(&[VERSION, &FORMAT.to_string()]).set(1);
    METRICS.store_errors.with_label_values(&["publish"]);
    METRICS.http_requests.with_label_values(&["/metrics", "GET", "200"]);
    METRICS.http_seconds.with_label_values(&["/metrics"]);
    for window in ["day", "month"] {
        METRICS.players_active.with_label_values(&[window]);
    }
    // A node that dies counts nothing.
    for &cause in CloseCause::VARIANTS.iter().filter(|&&cause| cause != CloseCause::NodeDied) {
        METRICS.socket_closes.with_label_values(&[<&str>::from(cause)]);
    }
    for code in Code::ALL {
        METRICS.refusals.with_label_values(&[code.as_str()]);
    }
}

/// On Kubernetes, the pod's name.
fn host_name() -> String {
    let name = std::env::var("HOSTNAME").or_else(|_| std::fs::read_to_string("/etc/hostname"));
    name.unwrap_or_default().trim().to_owned()
}
