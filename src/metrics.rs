//! Every metric. Gauges are per node and sum to the cluster's total; labels come from closed sets.

use std::sync::LazyLock;

use prometheus::{
    Counter, Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts,
    Registry, TextEncoder, core::Collector,
};

pub static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

/// From a round trip on loopback to the deadline of a command.
const LATENCY: &[f64] =
    &[0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5];
/// From an answer out of memory to a password that waits for its hash.
const REQUEST: &[f64] = &[0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0];
/// From one wave of pairing to five minutes.
const WAIT: &[f64] = &[0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 30.0, 60.0, 120.0, 300.0];
/// Fine within the first window, coarse beyond it.
const GAP: &[f64] = &[5.0, 10.0, 25.0, 50.0, 100.0, 150.0, 200.0, 300.0, 500.0, 1000.0];

pub struct Metrics {
    registry: Registry,
    pub build_info: IntGaugeVec,
    pub draining: IntGauge,

    pub sockets: IntGauge,
    pub sockets_limit: IntGauge,
    pub refusals: IntCounterVec,
    limits_hit: IntCounterVec,
    pub(crate) socket_closes: IntCounterVec,

    pub matches_active: IntGauge,
    pub matches_ownerless: IntGauge,
    pub results_unsettled: IntGauge,
    pub seats_away: IntGauge,
    pub matches_started: IntCounter,
    pub matches_ended: IntCounterVec,
    pub matches_adopted: IntCounter,
    pub match_panics: IntCounter,
    pub actions: IntCounter,
    pub actions_rewritten: IntCounter,
    pub action_seconds: Histogram,

    pub queue_depth: IntGaugeVec,
    pub matchmaker_leader: IntGauge,
    pub matchmaker_waves: IntCounter,
    pub pairings_void: IntCounter,
    pub queue_wait: Histogram,
    pub pairing_gap: Histogram,

    fair_play: IntCounterVec,

    pub(crate) http_requests: IntCounterVec,
    pub(crate) http_seconds: HistogramVec,
    pub(crate) sign_ups: IntCounter,
    pub(crate) sign_ins: IntCounterVec,
    account_events: IntCounterVec,
    pub(crate) players_active: IntGaugeVec,
    pub(crate) reports_open: IntGauge,
    pub(crate) undos_pending: IntGauge,
    pub(crate) matches_paused: IntGauge,

    pub store_up: IntGauge,
    pub(crate) store_lost: IntGauge,
    pub store_seconds: HistogramVec,
    pub store_errors: IntCounterVec,
    pub(crate) store_refused: IntCounterVec,
    pub replica_timeouts: IntCounter,
    pub bus_gaps: IntCounter,
    pub(crate) full_repairs: IntCounter,
    pub(crate) countdowns_held: IntGauge,
    pub(crate) paused_seconds: Counter,
    pub(crate) store_memory: IntGauge,
    pub(crate) store_memory_limit: IntGauge,
    pub(crate) backup_timestamp: IntGauge,

    pub(crate) archive_down: IntGauge,
    pub(crate) archive_backlog: IntGauge,
    pub(crate) archive_copied: IntCounter,
    pub(crate) archive_moved: IntCounter,
    pub(crate) archive_seconds: HistogramVec,
    pub(crate) archive_errors: IntCounterVec,
}

fn add<C: Collector + Clone + 'static>(registry: &Registry, made: prometheus::Result<C>) -> C {
    let metric = made.expect("metric names are valid");
    registry.register(Box::new(metric.clone())).expect("metric names are distinct");
    metric
}

impl Metrics {
    fn new() -> Self {
        let registry = Registry::new();
        #[cfg(target_os = "linux")]
        registry
            .register(Box::new(prometheus::process_collector::ProcessCollector::for_self()))
            .expect("registered once");
        let r = &registry;
        let opts = |name: &str, help: &str| Opts::new(name, help).namespace("barricade");
        let spread =
            |name, help, buckets: &[f64]| HistogramOpts::from(opts(name, help)).buckets(buckets.into());
        let gauge = |name, help| add(r, IntGauge::with_opts(opts(name, help)));
        let gauges = |name, help, labels: &[&str]| add(r, IntGaugeVec::new(opts(name, help), labels));
        let counter = |name, help| add(r, IntCounter::with_opts(opts(name, help)));
        let counters = |name, help, label| add(r, IntCounterVec::new(opts(name, help), &[label]));
        let histogram = |name, help, buckets| add(r, Histogram::with_opts(spread(name, help, buckets)));
        let metrics = Self {
            build_info: gauges("build_info", "The release and its store format.", &["version", "format"]),
            draining: gauge("draining", "1 from SIGTERM until the node exits."),
            sockets: gauge("sockets", "Open WebSockets."),
            sockets_limit: gauge("sockets_limit", "Sockets that the node will hold."),
            refusals: counters("refusals_total", "Refusals sent on sockets.", "code"),
            limits_hit: counters("limits_hit_total", "Times that a client met a limit.", "limit"),
            socket_closes: counters("socket_closes_total", "WebSockets that ended.", "cause"),
            matches_active: gauge("matches_active", "Live matches that the node owns."),
            matches_ownerless: gauge("matches_ownerless", "Matches of dead nodes, as the leader last found."),
            results_unsettled: gauge("results_unsettled", "Stored results not yet applied to both players."),
            seats_away: gauge("seats_away", "Seats counting down to a forfeit."),
            matches_started: counter("matches_started_total", "Matches started."),
            matches_ended: counters("matches_ended_total", "Matches ended.", "reason"),
            matches_adopted: counter("matches_adopted_total", "Matches taken over or loaded again."),
            match_panics: counter("match_panics_total", "Match actors that panicked."),
            actions: counter("actions_total", "Actions stored."),
            actions_rewritten: counter("actions_rewritten_total", "Actions written back after a failover."),
            action_seconds: histogram("action_seconds", "From receiving an act to answering it.", LATENCY),
            queue_depth: gauges("queue_depth", "Tickets waiting; only the leader reports.", &["bracket"]),
            matchmaker_leader: gauge("matchmaker_leader", "1 on the node that runs the matchmaker."),
            matchmaker_waves: counter("matchmaker_waves_total", "Rounds of pairing, empty ones too."),
            pairings_void: counter("pairings_void_total", "Pairings that did not become a match."),
            queue_wait: histogram("queue_wait_seconds", "How long seated players had waited.", WAIT),
            pairing_gap: histogram("pairing_gap_elo", "The rating gap of ranked matches.", GAP),
            fair_play: counters("fair_play_total", "Times that a rule of fair play was used.", "event"),
            http_requests: add(
                r,
                IntCounterVec::new(
                    opts("http_requests_total", "HTTP requests answered."),
                    &["route", "method", "status"],
                ),
            ),
            http_seconds: add(
                r,
                HistogramVec::new(
                    spread("http_seconds", "From an HTTP request to its answer.", REQUEST),
                    &["route"],
                ),
            ),
            sign_ups: counter("sign_ups_total", "Accounts made by signing up."),
            sign_ins: counters("sign_ins_total", "Tries to sign in, of players and staff.", "outcome"),
            account_events: counters("account_events_total", "What happened to accounts.", "event"),
            players_active: gauges(
                "players_active",
                "Players who had a socket; one node reports.",
                &["window"],
            ),
            reports_open: gauge("reports_open", "Reports that wait for a moderator; one node reports."),
            undos_pending: gauge("undos_pending", "Voids and refunds that are under way; one node reports."),
            matches_paused: gauge("matches_paused", "1 while the operators have paused new matches."),
            store_up: gauge("store_up", "1 if the node's last lease renewal worked."),
            store_lost: gauge("store_lost", "1 while the node finds that the store has lost its data."),
            store_seconds: add(
                r,
                HistogramVec::new(spread("store_seconds", "Store calls.", LATENCY), &["op"]),
            ),
            store_errors: counters("store_errors_total", "Store calls that failed.", "op"),
            store_refused: counters(
                "store_refused_total",
                "Store calls refused unsent, in overload.",
                "priority",
            ),
            replica_timeouts: counter("replica_timeouts_total", "Writes that no replica confirmed in time."),
            bus_gaps: counter("bus_gaps_total", "Times that messages from other nodes may have been lost."),
            full_repairs: counter("full_repairs_total", "Times that the node checked all that it holds."),
            countdowns_held: gauge(
                "countdowns_held",
                "1 while most of the node's seated players have vanished.",
            ),
            paused_seconds: add(
                r,
                Counter::with_opts(opts(
                    "countdowns_paused_seconds_total",
                    "Time that countdowns stood still.",
                )),
            ),
            store_memory: gauge("store_memory_bytes", "Used by the fullest Redis primary; one node reports."),
            store_memory_limit: gauge(
                "store_memory_limit_bytes",
                "What that primary may use; one node reports.",
            ),
            backup_timestamp: gauge(
                "backup_timestamp_seconds",
                "When the last backup was taken; one node reports.",
            ),
            archive_down: gauge("archive_down", "1 while the node cannot read its archive."),
            archive_backlog: gauge("archive_backlog", "Matches that wait for PostgreSQL; one node reports."),
            archive_copied: counter("archive_copied_total", "Matches written to the archive."),
            archive_moved: counter("archive_moved_total", "Matches that have left Redis for the archive."),
            archive_seconds: add(
                r,
                HistogramVec::new(spread("archive_seconds", "Archive calls.", REQUEST), &["op"]),
            ),
            archive_errors: counters("archive_errors_total", "Archive calls that failed.", "op"),
            registry,
        };
        for op in ["read", "bulk"] {
            metrics.archive_seconds.with_label_values(&[op]);
            metrics.archive_errors.with_label_values(&[op]);
        }
        for limit in Limit::LABELS.iter().chain(<ExtraLimit as strum::VariantNames>::VARIANTS) {
            metrics.limits_hit.with_label_values(&[limit]);
        }
        for event in <FairPlayEvent as strum::VariantNames>::VARIANTS {
            metrics.fair_play.with_label_values(&[event]);
        }
        for event in <AccountEvent as strum::VariantNames>::VARIANTS {
            metrics.account_events.with_label_values(&[event]);
        }
        metrics
    }

    /// Prometheus text.
    pub fn render(&self) -> String {
        TextEncoder::new().encode_to_string(&self.registry.gather()).unwrap_or_default()
    }
}

/// A limit that a client can meet.
#[derive(Clone, Copy, Debug, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Limit {
    MessageSize,
    BodySize,
    JsonDepth,
    PageSize,
    Messages,
    SocketsPerPlayer,
    SocketsPerIp,
    ConnectionsPerIp,
    SocketsPerNode,
    SignUpsPerIp,
    FailedSignIns,
    Hashes,
    Reads,
    RequestTime,
    MatchLength,
    SlowReader,
}

impl Limit {
    const LABELS: &[&str] = <Self as strum::VariantNames>::VARIANTS;

    pub fn hit(self) {
        METRICS.limits_hit.with_label_values(&[Self::LABELS[self as usize]]).inc();
    }
}

/// More limits. [`Limit`] is released, so it cannot gain a variant.
#[derive(Clone, Copy, Debug, strum::VariantNames, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ExtraLimit {
    CostPerSocket,
    CostPerIp,
    CostPerNode,
    GuestsPerIp,
    ExportsPerHour,
}

impl ExtraLimit {
    pub fn hit(self) {
        METRICS.limits_hit.with_label_values(&[<&str>::from(self)]).inc();
    }
}

#[derive(Clone, Copy, Debug, strum::VariantNames, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum FairPlayEvent {
    Nudge,
    NudgeUnanswered,
    WalkAway,
    PairLimit,
    Report,
    NameRefused,
}

impl FairPlayEvent {
    pub fn count(self) {
        METRICS.fair_play.with_label_values(&[<&str>::from(self)]).inc();
    }
}

#[derive(Clone, Copy, Debug, strum::VariantNames, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum AccountEvent {
    GuestMade,
    GuestClaimed,
    GuestRemoved,
    Recovered,
    Renamed,
    Exported,
    ProviderVerified,
    ProviderRefused,
    ProviderUnavailable,
}

impl AccountEvent {
    pub fn count(self) {
        METRICS.account_events.with_label_values(&[<&str>::from(self)]).inc();
    }
}

/// One holder's share of a gauge, taken back on drop, so that even a panic leaves the gauge true.
pub struct Share {
    gauge: &'static IntGauge,
    held: i64,
}

impl Share {
    pub fn of(gauge: &'static IntGauge) -> Self {
        Self { gauge, held: 0 }
    }

    pub fn set(&mut self, amount: i64) {
        if amount != self.held {
            self.gauge.add(amount - self.held);
            self.held = amount;
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.set(0);
    }
}
