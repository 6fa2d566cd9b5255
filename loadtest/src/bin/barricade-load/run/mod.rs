//! One run of a scenario, from the first probe to the report.

mod audience;
mod census;
mod command_counter;
mod crew;
mod dealer;
mod flood;
mod ladder;
mod leavers;
mod match_tracker;
mod meter;
mod options;
mod overload;
mod pool;
mod probe;
mod progress;
mod read_back;
mod recorder;
mod recovery;
mod returns;
mod trace;
mod window;

use std::ops::RangeInclusive;
use std::time::{Instant, SystemTime};

use anyhow::{bail, ensure};
use barricade_load::{Account, NodeUrl, Phase};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use self::command_counter::CommandCounter;
use self::ladder::LadderReader;
pub use self::options::Options;
use self::pool::PlayerPool;
use self::progress::Progress;
use self::recorder::Recorder;
use self::window::{Measured, Window};
use crate::accounts::create_accounts;
use crate::distribution::Distribution;
use crate::interrupt::Interrupts;
use crate::local::Cluster;
use crate::outcome::Outcome;
use crate::report::{
    self, Count, FaultCost, Held, Human, LadderReads, Matches, Measurements, ReadBack, Report, Surge,
};
use crate::scenario::Scenario;
use crate::target::Target;
use crate::usage;
use crate::workers::{Layout, Workers};

/// How many players' pages of the ladder are read.
const LADDER_NAMES: usize = 10_000;

/// `cluster` holds the servers of `target`, if this command started them.
pub async fn run(
    options: &Options,
    target: &Target,
    mut cluster: Option<&mut Cluster>,
    layout: Option<Layout>,
    interrupts: &Interrupts,
) -> anyhow::Result<Outcome> {
    let mut workers = None;
    if let Some(layout) = layout {
        // A worker's spectators watch its own players.
        let (count, players) = (layout.workers(), options.sockets());
        ensure!(count <= players, "{players} players are too few for {count} processes");
        workers = Some(interrupts.cancellable(Workers::gather(&layout, options.grace, &options.out)).await?);
    }
    let mut progress = Progress::new();
    let accounts = interrupts.cancellable(enrol(options, target, &mut progress)).await?;
    let names = accounts.iter().take(LADDER_NAMES).map(|account| account.name.clone()).collect();
    let mut long_match = String::new();
    if let Some(cluster) = cluster.as_deref_mut().filter(|_| options.scenario == Scenario::Flood) {
        let actions = options.flood.match_actions();
        progress.begin("making a match", actions as u64);
        let making = flood::long_match::make(&mut cluster.launcher, actions, &progress.bar);
        long_match = interrupts.cancellable(making).await?;
    }
    let mut pool = PlayerPool::new(options, target, accounts, workers, progress, interrupts)?;

    let mut window = Window::open(&pool, options).await;
    warm_up(&mut pool, options).await?;
    let mut cluster = cluster.filter(|_| options.is_traced() && !pool.interrupted());
    let counter = match &cluster {
        Some(cluster) => Some(CommandCounter::start(pool.recorder.clone(), cluster.redis.readers()).await),
        None => None,
    };
    // A run that is interrupted while warming up reports on the warm-up.
    if !pool.interrupted() {
        window = Window::open(&pool, options).await;
    }
    let ladder = Some(options.ladder_rate()).filter(|&rate| rate > 0 && !pool.interrupted());
    let ladder =
        ladder.map(|rate| LadderReader::start(rate, pool.crew.nodes.clone(), names, pool.recorder.clone()));
    let ladder = ladder.transpose()?;
    let (mut surge, mut overload, mut flood) = (None, None, None);
    let Measured { opened, secs, stats: measured, processes, totals, census } = match cluster.as_deref_mut() {
        Some(cluster) if options.scenario == Scenario::Overload => {
            drop(window);
            let measured;
            (measured, overload) = overload::measure(&mut pool, options, cluster).await?;
            measured
        }
        Some(cluster) if options.scenario == Scenario::Flood => {
            drop(window);
            let measured;
            (measured, flood) = flood::measure(&mut pool, options, cluster, &long_match).await?;
            measured
        }
        Some(cluster) => {
            let dealer = pool.dealer(window.opened);
            surge = dealer
                .deal_during(&options.faults, cluster, measure(&mut pool, options, window.opened))
                .await?;
            window.close(&pool).await
        }
        None => {
            surge = measure(&mut pool, options, window.opened).await?;
            window.close(&pool).await
        }
    };
    let interrupted = pool.interrupted();
    let never_seated = options.sockets() - pool.recorder().seated_once;
    if let Some(counter) = counter {
        counter.finish().await;
    }
    let ladder_reads = match ladder {
        Some(ladder) => ladder.finish().await?,
        None => LadderReads::default(),
    };
    let worker_clocks = pool.crew.workers();
    let living = cluster.map_or_else(|| target.urls.clone(), |cluster| cluster.target().urls);
    let read_back = wind_down(&mut pool, options, &living, interrupts).await?;

    let recorder = std::mem::take(&mut *pool.recorder());
    let (faults, from) = (recorder.fault_costs(), (opened - pool.began).as_secs_f64());
    let trace = recorder.trace.as_ref().filter(|_| !faults.is_empty());
    let [outside_faults_ms, during_faults_ms] = trace
        .map(|trace| recovery::outside_and_during(trace, &(from..from + secs), &faults))
        .unwrap_or_default();
    let held = Held::of("nodes", &census.counts(pool.began), &faults)
        .or_else(|| held_by_players(&pool, from..=from + secs, &faults));
    // Players who only think show a fault's commands without the noise of play.
    let has_figures = measured.actions > 0 || !faults.is_empty();
    if !has_figures && recorder.violations.count == 0 && !interrupted {
        match recorder.errors.most_common() {
            Some(cause) => bail!("no action reached an opponent. The commonest error was: {cause}"),
            None => bail!("no action reached an opponent: is --duration longer than a player thinks?"),
        }
    }
    let matches = &recorder.matches;
    let measurements = Measurements {
        scenario: options.scenario,
        ended_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        urls: target.urls.iter().map(ToString::to_string).collect(),
        machine: usage::machine(),
        seed: options.seed,
        players: options.sockets(),
        never_seated,
        measured_from_secs: from,
        measured_secs: secs,
        actions: measured.actions,
        acts_sent: recorder.acts_sent,
        actions_per_sec: measured.actions as f64 / secs,
        asked_rate: options.asked_rate(),
        action_to_opponent_ms: measured.to_opponent.percentiles(),
        time_to_be_seated_ms: recorder.to_be_seated.percentiles(),
        rating_gap: recorder.rating_gap.percentiles(),
        send_lag_ms: measured.lag.percentiles(),
        time_to_forfeit_ms: recorder.leavers.to_forfeit.percentiles(),
        leavers_spared: options.leavers_must_forfeit().then_some(recorder.leavers.spared),
        surge,
        faults,
        outside_faults_ms,
        during_faults_ms,
        held,
        archive: target.has_archive().then(|| census.archive()),
        human: human(options, &recorder, ladder_reads),
        overload,
        flood,
        matches: Matches {
            started: matches.started,
            ended: matches.ended.clone(),
            compared: matches.compared,
            unfinished: matches.open(),
            against_strangers: matches.against_strangers,
        },
        read_back,
        errors: recorder.errors,
        expected: recorder.expected,
        violations: recorder.violations,
        disagreements: recorder.disagreements,
        forfeits: recorder.forfeits,
        generator_threads: tokio::runtime::Handle::current().metrics().num_workers(),
        workers: worker_clocks.map_or(0, |(count, _)| count),
        clock_error_ms: worker_clocks.map(|(_, error)| error.as_secs_f64() * 1000.0),
        processes,
        totals,
        timeline: std::mem::take(&mut pool.timeline),
    };
    drop(pool);
    let report = Report::new(measurements, &options.thresholds, interrupted);
    if options.print_reports {
        report::print(&report)?;
    }
    report::publish(&report, &options.out)
}

/// Tries the nodes, and makes the accounts.
async fn enrol(options: &Options, target: &Target, progress: &mut Progress) -> anyhow::Result<Vec<Account>> {
    let up_by = Instant::now() + target.wait;
    futures_util::future::try_join_all(target.urls.iter().map(|url| probe::probe(url, up_by))).await?;
    progress.begin("making accounts", options.sockets() as u64);
    let (mut rng, half) = (SmallRng::seed_from_u64(options.seed), options.rating_spread / 2);
    let ratings = (0..options.sockets())
        .map(|_| 1200 + rng.random_range(-half..=half) + rng.random_range(-half..=half));
    create_accounts(&target.registrars, ratings, up_by, &progress.bar).await
}

fn held_by_players(
    pool: &PlayerPool<'_>,
    measured: RangeInclusive<f64>,
    faults: &[FaultCost],
) -> Option<Held> {
    let points = pool.timeline.iter().filter(|point| measured.contains(&point.secs));
    let counts =
        points.map(|point| Count { secs: point.secs, sockets: point.sockets, matches: point.matches });
    Held::of("players", &Vec::from_iter(counts), faults)
}

fn human(options: &Options, recorder: &Recorder, ladder_reads: LadderReads) -> Option<Human> {
    (options.scenario == Scenario::Human).then(|| Human {
        actions_per_match: recorder.matches.lengths.percentiles(),
        seated_again: recorder.seated_again,
        spectators: recorder.audience.figures(options.spectators()),
        ladder_reads,
        reconnections: recorder.returns.figures(),
    })
}

/// Connects everyone, and seats those who play from the start.
async fn warm_up(pool: &mut PlayerPool<'_>, options: &Options) -> anyhow::Result<()> {
    let everyone = options.sockets();
    let playing = if options.scenario == Scenario::Surge { options.bystanders() } else { everyone };
    let spectators = (everyone..options.clients(), Phase::Play);
    for (players, phase) in [(0..playing, Phase::Play), (playing..everyone, Phase::Wait), spectators] {
        if players.is_empty() {
            continue;
        }
        let deadline = Instant::now() + pool.start(players.clone(), phase) + options.grace;
        let connected =
            pool.wait("connecting", players.end, deadline, |pool| pool.recorder().connected_once).await?;
        if connected < players.end && !pool.interrupted() {
            let cause = pool.recorder().errors.most_common().unwrap_or("no answer").to_owned();
            pool.end_matches(options.grace).await?;
            let hint = match () {
                () if cause.contains("429 Too") => ". Start the nodes with BARRICADE_LIMITS__PER_IP=false",
                () if cause.contains("503 Service") => ". The nodes may be full: see limits.sockets_per_node",
                () => "",
            };
            bail!("only {connected} of {} players could connect: {cause}{hint}", options.clients());
        }
    }
    // Wait for 99% only: the last few may be waiting for their rating windows to widen.
    let (most, deadline) = (playing - playing / 100, Instant::now() + options.grace);
    pool.wait("seating", most, deadline, |pool| pool.recorder().seated_once).await?;
    Ok(())
}

async fn measure(
    pool: &mut PlayerPool<'_>,
    options: &Options,
    opened: Instant,
) -> anyhow::Result<Option<Surge>> {
    let end = opened + options.duration;
    let mut all_seated_secs = None;
    if options.scenario == Scenario::Surge && !pool.interrupted() {
        pool.recorder().to_be_seated = Distribution::default();
        pool.recorder().rating_gap = Distribution::default();
        pool.set_phase(Phase::Play);
        let everyone = options.sockets();
        let seated = pool
            .wait("surging", everyone, end.max(opened + options.grace), |pool| pool.recorder().seated_once)
            .await?;
        all_seated_secs = (seated == everyone).then(|| opened.elapsed().as_secs_f64());
        pool.recorder().end_surge(Instant::now());
    }
    let secs = options.duration.as_secs_f64().ceil() as usize;
    let is_over = |pool: &PlayerPool<'_>| pool.finished() >= options.sockets();
    let measured =
        |pool: &PlayerPool<'_>| if is_over(pool) { secs } else { opened.elapsed().as_secs() as usize };
    pool.wait("measuring", secs, end, measured).await?;
    let times = pool.recorder().surge.take().map(|(_, times)| times.percentiles());
    Ok(times.map(|action_to_opponent_ms| Surge {
        players: options.players,
        all_seated_secs,
        action_to_opponent_ms,
    }))
}

/// Ends every match, so that both seats can be compared and the server is left with nothing to time out.
async fn wind_down(
    pool: &mut PlayerPool<'_>,
    options: &Options,
    nodes: &[NodeUrl],
    interrupts: &Interrupts,
) -> anyhow::Result<ReadBack> {
    // Only a second interrupt ends the waits below.
    pool.handled_interrupts = 1;
    pool.end_matches(options.grace).await?;
    pool.set_phase(Phase::Stop);
    pool.crew.dismiss().await;
    let mut read_back = ReadBack::default();
    if interrupts.count() < 2 {
        let (http, sample) = (&pool.http, std::mem::take(&mut pool.recorder().matches.sample));
        // What is not read in time shows in the report as unanswered.
        let _ =
            tokio::time::timeout(options.grace, read_back::check(http, nodes, &sample, &mut read_back)).await;
    }
    Ok(read_back)
}
