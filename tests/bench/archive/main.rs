//! What the archive carries: `cargo bench --bench archive`. docs/performance.md has the method and the results.
//!
//! `BENCH_MATCHES` (1,000,000) and `BENCH_RATE` (2,000 a second) size the run. It exits 1 if a target is missed.

mod feed;
mod pages;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use barricade_testkit::{Cluster, Node, Postgres, Redis, Setup};
use feed::Feed;
use tokio::time::{interval, sleep};

const ACCOUNTS: usize = 1000;
/// The least that the setting allows, so that memory can level off within the run.
const AFTER_SECS: u64 = 90;
const BACKLOG: &str = "barricade_archive_backlog";
const MOVED: &str = "barricade_archive_moved_total";
const TICKS_PER_SEC: u64 = 20;

struct Service {
    cluster: Cluster,
    feed: Feed,
    postgres: Postgres,
}

impl Service {
    /// Its node has no archive yet.
    async fn start() -> Self {
        let setup =
            Setup::default().set("limits.cost_per_sec", 100_000_000).set("archive.after_secs", AFTER_SECS);
        let mut cluster = Cluster::on(Redis::with(&["--appendonly", "yes"]).await, 1, setup).await;
        let feed = Feed::new(&mut cluster, ACCOUNTS).await;
        Self { cluster, feed, postgres: Postgres::with(&[]).await }
    }

    async fn set_archive(&mut self) {
        self.cluster.stop().await;
        self.cluster.nodes[0] = Node::start(self.cluster.setup.clone().archive(&self.postgres.url())).await;
    }

    async fn memory(&mut self) -> f64 {
        let redis = self.cluster.redis();
        let [used, buffers] =
            [redis.info("used_memory").await, redis.info("mem_not_counted_for_evict").await];
        used.parse::<f64>().unwrap() - buffers.parse::<f64>().unwrap()
    }

    async fn moved(&self, matches: u64) {
        let (mut last, mut changed_at) = (0, Instant::now());
        while last < matches {
            sleep(Duration::from_millis(200)).await;
            let moved = self.cluster.metric(MOVED).await as u64;
            if std::mem::replace(&mut last, moved) != moved {
                changed_at = Instant::now();
            }
            assert!(
                changed_at.elapsed().as_secs() < 2 * AFTER_SECS,
                "only {moved} of {matches} matches have moved"
            );
        }
        assert!(self.postgres.count("matches").await as u64 >= matches);
    }
}

struct Sample {
    written: u64,
    memory: f64,
    backlog: f64,
}

fn variable(name: &str, default: u64) -> u64 {
    let number = |text: String| text.parse().ok().filter(|&number| number >= TICKS_PER_SEC);
    std::env::var(name)
        .map_or(Some(default), number)
        .unwrap_or_else(|| panic!("{name} must be {TICKS_PER_SEC} or more"))
}

fn verdict(is_met: bool, figure: String) -> bool {
    println!("{} {figure}", if is_met { "ok    " } else { "MISSED" });
    is_met
}

/// Finishes matches at a steady rate, and takes a sample each second.
async fn run_steadily(service: &mut Service, matches: u64, rate: u64) -> (Vec<Sample>, f64) {
    let (began, mut samples, mut written) = (Instant::now(), Vec::new(), 0);
    let mut ticks = interval(Duration::from_millis(1000 / TICKS_PER_SEC));
    for tick in 1.. {
        ticks.tick().await;
        let batch = (tick * rate / TICKS_PER_SEC).min(matches) - written;
        service.feed.finish(batch, Duration::ZERO, true).await;
        written += batch;
        if tick % TICKS_PER_SEC == 0 || written == matches {
            let (memory, backlog) = (service.memory().await, service.cluster.metric(BACKLOG).await);
            if samples.len() % 50 == 49 {
                println!("{written:>9} matches  Redis {:>6.1} MB  backlog {backlog:>5}", memory / 1e6);
            }
            samples.push(Sample { written, memory, backlog });
        }
        if written == matches {
            break;
        }
    }
    (samples, matches as f64 / began.elapsed().as_secs_f64())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let (matches, rate) = (variable("BENCH_MATCHES", 1_000_000), variable("BENCH_RATE", 2000));

    let mut small = Service::start().await;
    small.feed.finish(matches / 10, Duration::from_secs(86_400), false).await;
    small.set_archive().await;
    let began = Instant::now();
    small.moved(matches / 10).await;
    println!(
        "A backlog of {} moved at {:.0} a second.",
        matches / 10,
        (matches / 10) as f64 / began.elapsed().as_secs_f64()
    );

    let mut large = Service::start().await;
    large.set_archive().await;
    let (samples, offered) = run_steadily(&mut large, matches, rate).await;
    let cpu = large.cluster.metric("process_cpu_seconds_total").await * offered / matches as f64;
    large.moved(matches).await;
    let bytes = &large
        .postgres
        .rows("SELECT pg_total_relation_size('matches') / count(*) AS each FROM matches")
        .await[0]["each"];
    println!(
        "The node used {cpu:.2} of a core. PostgreSQL takes {bytes} bytes a match. Redis ends at {:.1} MB.",
        large.memory().await / 1e6
    );

    let last_half: Vec<_> = samples.iter().filter(|sample| sample.written >= matches / 2).collect();
    let growth = |sample: &&Sample| 100.0 * (sample.memory / last_half[0].memory - 1.0);
    let (at_end, most) =
        (growth(last_half.last().unwrap()), last_half.iter().map(growth).fold(0.0, f64::max));
    let mut is_met = verdict(
        most < 5.0,
        format!("The last half adds {at_end:.1}% to Redis's memory, and {most:.1}% at its peak."),
    );
    let longest = samples.iter().map(|sample| sample.backlog).fold(0.0, f64::max);
    // One that fell behind by even 2% would end the default run with five seconds' worth.
    is_met &= verdict(
        offered >= 0.99 * rate as f64 && longest < 5.0 * rate as f64,
        format!(
            "At {offered:.0} matches a second the backlog peaks at {longest}, and ends at {}.",
            samples.last().unwrap().backlog
        ),
    );
    for (depth, ratios) in pages::compare(small.cluster.any(), large.cluster.any(), ACCOUNTS).await {
        let (least, median, most) = (ratios[0], ratios[ratios.len() / 2], ratios[ratios.len() - 1]);
        let figure = format!(
            "A {depth} page costs {median:.2} ({least:.2} to {most:.2}) times as much as with a tenth of the matches."
        );
        is_met &= verdict(median <= 1.5, figure);
    }
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
