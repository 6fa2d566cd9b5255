//! Runs a node, from binding its ports to draining it.

mod drain;
mod router;
mod services;

use std::{io::Write, rc::Rc, time::Duration};

use anyhow::{Context, Result, bail};
use tokio::time::timeout;

use self::services::Services;
use crate::{
    failpoint,
    http::{self, listener},
    metrics::METRICS,
    ops,
    protocol::Code,
    settings::Settings,
    store::{FORMAT, Lease, Store},
    supervisor::Supervisor,
};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Descriptors that sockets may not take: for the store, for probes and for plain requests.
const SPARE_DESCRIPTORS: usize = 512;
/// The URL is printed once the node can serve it, unless the store takes longer than this.
const ANNOUNCE_WITHIN: Duration = Duration::from_secs(1);

pub async fn serve(mut settings: Settings) -> Result<()> {
    failpoint::arm();
    let signalled = drain::signalled().context("cannot listen for signals")?;
    let descriptors = rlimit::increase_nofile_limit(u64::MAX).map_or(usize::MAX, |limit| limit as usize);
    let room = descriptors - SPARE_DESCRIPTORS.min(descriptors / 4);
    settings.limits.sockets_per_node = settings.limits.sockets_per_node.min(room);

    let public = listener::bind("server.listen", &settings.server.listen, settings.server.backlog)?;
    let private = listener::bind("ops.listen", &settings.ops.listen, settings.server.backlog)?;
    let (address, ops_address) = (public.local_addr()?, private.local_addr()?);
    let supervisor = Supervisor::default();
    let store = Store::open_supervised(&settings.store, &supervisor)?;
    let about = Lease {
        host: host_name(),
        ops: ops_address.to_string(),
        version: VERSION.into(),
        ..Lease::default()
    };
    let services =
        Rc::new(Services::new(settings, store, about, supervisor.clone()).context("cannot start threads")?);
    publish_constants(&services.settings);
    let (node, max_connections) = (services.clone(), room + (descriptors - room) / 2);
    supervisor.spawn("public listener", async move {
        http::serve(public, &node.settings, |config| node.provide(config), max_connections).await;
    });
    let node = services.clone();
    supervisor.spawn("operations listener", async move {
        ops::serve(private, &node.settings, |config| node.provide(config)).await;
    });

    let start = async {
        let mut starting = std::pin::pin!(services.start());
        let started = timeout(ANNOUNCE_WITHIN, &mut starting).await.ok().transpose()?;
        // A closed standard output is no reason to stop serving.
        writeln!(
            std::io::stdout(),
            "Barricade is at http://{address}\nOperations are at http://{ops_address}"
        )
        .ok();
        if started.is_none() {
            starting.await?;
        }
        let sockets = services.settings.limits.sockets_per_node;
        tracing::info!(node = %services.cluster.membership.id(), version = VERSION, sockets, "ready");
        std::future::pending::<Result<()>>().await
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
fn publish_constants(settings: &Settings) {
    METRICS.build_info.with_label_values(&[VERSION, &FORMAT.to_string()]).set(1);
    METRICS.sockets_limit.set(settings.limits.sockets_per_node as i64);
    METRICS.store_errors.with_label_values(&["publish"]);
    for code in Code::ALL {
        METRICS.refusals.with_label_values(&[code.as_str()]);
    }
}

/// On Kubernetes, the pod's name.
fn host_name() -> String {
    let name = std::env::var("HOSTNAME").or_else(|_| std::fs::read_to_string("/etc/hostname"));
    name.unwrap_or_default().trim().to_owned()
}
