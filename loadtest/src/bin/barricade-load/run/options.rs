//! What a run is asked to do.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use clap::{Args, value_parser};

use crate::fault::{self, Fault, Kind};
use crate::report::{self, Thresholds};
use crate::scenario::Scenario;
use crate::{duration, usage};

/// A traced run keeps every action in memory.
const LONGEST_TRACE: Duration = Duration::from_secs(30 * 60);
/// Actions a second. More would overload a small machine before the measuring begins.
const MAX_AGEING_RATE: f64 = 5000.0;

#[derive(Args, Debug)]
#[group(id = "run")]
pub struct Options {
    pub scenario: Scenario,
    /// Simulated players, one socket each: an even number (overload: 6000 by default)
    #[arg(short, long, default_value = "100", default_value_if("scenario", "overload", "6000"), value_parser = even)]
    pub players: usize,
    /// How long to measure, once the players are seated (overload: 20s by default; flood: 80s; human: 10m)
    #[arg(short, long, default_value = "30s", default_value_ifs([("scenario", "overload", "20s"), ("scenario", "flood", "80s"), ("scenario", "human", "10m")]), value_parser = duration::parse)]
    pub duration: Duration,
    /// Mean time that a player thinks (steady, surge and churn; human: 10s by default)
    #[arg(long, default_value = "500ms", default_value_if("scenario", "human", "10s"), value_parser = duration::parse)]
    pub think: Duration,
    /// Actions a second over all matches (rate and flood) [default: one for each match]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    pub rate: Option<u32>,
    /// Further players who are in live matches when the surge comes (surge) [default: a tenth of --players]
    #[arg(long, value_parser = even)]
    pub playing: Option<usize>,
    /// Percent of seats that drop and return, that resign, and that abandon (churn)
    #[arg(long, default_value = "30,10,5", value_name = "DROP,RESIGN,ABANDON", value_parser = shares)]
    pub churn: [f64; 3],
    /// The nodes' match.abandon_secs, which an abandoning player stays away longer than (churn) [default: 90; local: 5]
    #[arg(long, value_parser = value_parser!(u64).range(1..=86_400))]
    pub abandon_secs: Option<u64>,
    /// The share of a core that Redis is held to (overload) [default: 10%]
    #[arg(long, value_name = "PERCENT", value_parser = fault::percent)]
    throttle: Option<u8>,
    /// What to offer, in percent of what the throttled Redis carries (overload) [default: 300]
    #[arg(long, value_name = "PERCENT", value_parser = value_parser!(u16).range(1..=1000))]
    offer: Option<u16>,
    /// A fault to deal this long into the measuring, which may be repeated (local only): stall:2s@20s and
    /// throttle:10%:5s@20s for Redis; kill:1@20s, drain:1@20s, replace:1@20s and add@20s for nodes
    #[arg(long = "fault", value_name = "FAULT@TIME")]
    pub faults: Vec<Fault>,
    /// Replace every node in turn, at even intervals of the measuring (local only)
    #[arg(long)]
    replace_nodes: bool,
    /// Processes that hold the sockets. With more than one, this one only records [default: as many as the
    /// descriptor limit calls for]
    #[arg(long, value_parser = value_parser!(u8).range(1..=64))]
    pub processes: Option<u8>,
    /// How many finished matches to read back over HTTP at the end, within --grace
    #[arg(long, default_value = "200", value_name = "MATCHES")]
    pub read_back: usize,
    /// New connections a second while the run starts. At its end players resign as fast, or 1,000 a second
    #[arg(long, default_value = "1000", value_parser = value_parser!(u32).range(1..))]
    pub connect_rate: u32,
    /// Ratings lie within this of 1200, most of them near the middle (accounts made through /admin only)
    #[arg(long, default_value = "400", value_parser = value_parser!(i32).range(0..=1100))]
    pub rating_spread: i32,
    /// Decides the ratings, the games and the churn
    #[arg(long, default_value = "1")]
    pub seed: u64,
    /// The longest wait for players to be seated at the start, and for their results at the end
    #[arg(long, default_value = "30s", value_parser = duration::parse)]
    pub grace: Duration,
    /// The folder for report.json and report.html
    #[arg(short, long, default_value = "load-report")]
    pub out: PathBuf,
    /// Also print both reports, each line after its file's name, for a container whose files end with it
    #[arg(long)]
    pub print_reports: bool,
    #[command(flatten)]
    pub flood: FloodOptions,
    #[command(flatten)]
    pub human: HumanOptions,
    #[command(flatten)]
    pub thresholds: Thresholds,
}

#[derive(Args, Debug, Default, PartialEq)]
pub struct FloodOptions {
    /// Anonymous sockets (flood) [default: 1000]
    #[arg(long, value_parser = value_parser!(u32).range(1..=20_000))]
    strangers: Option<u32>,
    /// Messages a second from each of them (flood) [default: 18, under the nodes' limit of 20]
    #[arg(long, value_parser = value_parser!(u32).range(1..=100))]
    stranger_rate: Option<u32>,
    /// The length of the finished match that they ask for (flood) [default: 2000]
    #[arg(long, value_parser = value_parser!(u16).range(0..=10_000))]
    match_actions: Option<u16>,
}

impl FloodOptions {
    pub fn strangers(&self) -> u32 {
        self.strangers.unwrap_or(1000)
    }

    pub fn stranger_rate(&self) -> u32 {
        self.stranger_rate.unwrap_or(18)
    }

    pub fn match_actions(&self) -> usize {
        self.match_actions.unwrap_or(2000).into()
    }
}

#[derive(Args, Debug, Default, PartialEq)]
pub struct HumanOptions {
    /// The mean number of actions in a match (human) [default: 60]
    #[arg(long, value_name = "ACTIONS", value_parser = value_parser!(u16).range(20..=1000))]
    match_length: Option<u16>,
    /// Further sockets that watch one match after another (human) [default: one for 50 players]
    #[arg(long, value_parser = value_parser!(u32).range(0..=1_000_000))]
    spectators: Option<u32>,
    /// Pages of the ladder to read a second (human) [default: one for 1000 players]
    #[arg(long, value_parser = value_parser!(u32).range(0..=10_000))]
    ladder_rate: Option<u32>,
    /// Percent of seats that drop and return once in their match (human) [default: 20]
    #[arg(long, value_name = "PERCENT", value_parser = value_parser!(u8).range(0..=100))]
    reconnect: Option<u8>,
}

impl HumanOptions {
    pub fn match_length(&self) -> usize {
        self.match_length.unwrap_or(60).into()
    }

    pub fn reconnect_share(&self) -> f64 {
        f64::from(self.reconnect.unwrap_or(20)) / 100.0
    }
}

impl Options {
    pub fn spectators(&self) -> usize {
        let asked = self.human.spectators.map_or(self.players.div_ceil(50), |count| count as usize);
        if self.scenario == Scenario::Human { asked } else { 0 }
    }

    pub fn ladder_rate(&self) -> u32 {
        let asked = self.human.ladder_rate.unwrap_or(self.players.div_ceil(1000) as u32);
        if self.scenario == Scenario::Human { asked } else { 0 }
    }

    pub fn strangers(&self) -> usize {
        if self.scenario == Scenario::Flood { self.flood.strangers() as usize } else { 0 }
    }

    /// Players and spectators.
    pub fn clients(&self) -> usize {
        self.sockets() + self.spectators()
    }

    /// Players who are in matches before the others queue.
    pub fn bystanders(&self) -> usize {
        let default = (self.players / 20).max(1) * 2;
        if self.scenario == Scenario::Surge { self.playing.unwrap_or(default) } else { 0 }
    }

    /// The players' own.
    pub fn sockets(&self) -> usize {
        self.players + self.bystanders()
    }

    pub fn asked_rate(&self) -> Option<f64> {
        matches!(self.scenario, Scenario::Rate | Scenario::Flood)
            .then(|| self.rate.map_or(self.players as f64 / 2.0, f64::from))
    }

    /// The rate of actions that the players start with, if they follow a schedule.
    pub fn first_rate(&self) -> Option<f64> {
        // Two actions a second in each match, so that the first matches soon end.
        let ageing = self.mixes_ages().then_some(MAX_AGEING_RATE.min(self.players as f64));
        ageing.into_iter().chain(self.asked_rate()).reduce(f64::max)
    }

    /// Whether the run plays a few matches before it sets the rate that it measures.
    pub fn mixes_ages(&self) -> bool {
        matches!(self.scenario, Scenario::Overload | Scenario::Flood)
    }

    pub fn ageing_limit(&self) -> Duration {
        self.grace * 3
    }

    pub fn throttle(&self) -> u8 {
        self.throttle.unwrap_or(10)
    }

    pub fn offer(&self) -> u16 {
        self.offer.unwrap_or(300)
    }

    /// A stall only pauses a countdown. Other faults may start one again.
    pub fn leavers_must_forfeit(&self) -> bool {
        self.scenario == Scenario::Churn && !self.faults.is_empty() && self.faults.iter().all(Fault::is_stall)
    }

    /// Whether the run acts on its servers, and so needs a trace and a local cluster.
    pub fn is_traced(&self) -> bool {
        matches!(self.scenario, Scenario::Overload | Scenario::Flood) || !self.faults.is_empty()
    }

    fn check_faults(&self, local_nodes: Option<usize>) -> anyhow::Result<()> {
        let overload = self.scenario == Scenario::Overload;
        ensure!(
            overload || (self.throttle.is_none() && self.offer.is_none()),
            "--throttle and --offer are for the overload scenario"
        );
        if !self.is_traced() {
            return Ok(());
        }
        let what = if self.faults.is_empty() { "this scenario" } else { "--fault" };
        let Some(nodes) = local_nodes else {
            bail!("{what} needs servers that this command started: use `barricade-load local`")
        };
        ensure!(self.duration <= LONGEST_TRACE, "with {what}, --duration is at most 30m");
        ensure!(
            !overload || self.faults.iter().all(Fault::is_stall),
            "the overload scenario takes only stalls: it throttles Redis itself, and checks that no match moves"
        );
        let throttles =
            overload || self.faults.iter().any(|fault| matches!(fault.kind, Kind::Throttle { .. }));
        ensure!(!throttles || usage::cpu_time(std::process::id()).is_some(), "throttling Redis needs Linux");
        fault::check(&self.faults, nodes, self.duration)
    }

    /// Checks the options and the report folder before anything is started. `local_nodes` is
    /// how many nodes this command will start, if it starts any.
    pub fn prepare(&mut self, local_nodes: Option<usize>) -> anyhow::Result<()> {
        ensure!(self.players > 0, "--players must be at least 2");
        ensure!(
            self.rate.is_none() || self.asked_rate().is_some(),
            "--rate is for the rate scenario, and for flood"
        );
        ensure!(
            self.playing.is_none() || self.scenario == Scenario::Surge,
            "--playing is for the surge scenario"
        );
        ensure!(
            self.scenario == Scenario::Human || self.human == HumanOptions::default(),
            "--match-length, --spectators, --ladder-rate and --reconnect are for the human scenario"
        );
        if self.replace_nodes {
            let nodes = local_nodes.context("--replace-nodes needs `barricade-load local`")?;
            self.faults.extend(fault::replacements(nodes, self.duration));
        }
        self.check_faults(local_nodes)?;
        let is_flood = self.scenario == Scenario::Flood;
        ensure!(
            is_flood || self.flood == FloodOptions::default(),
            "--strangers, --stranger-rate and --match-actions are for the flood scenario"
        );
        ensure!(!is_flood || self.faults.is_empty(), "the flood scenario takes no --fault");
        report::prepare_folder(&self.out, report::FILES)
    }
}

fn even(text: &str) -> anyhow::Result<usize> {
    match text.parse() {
        Ok(number @ ..=1_000_000) if number % 2 == 0 => Ok(number),
        _ => bail!("expected an even number, at most 1000000"),
    }
}

fn shares(text: &str) -> anyhow::Result<[f64; 3]> {
    let percents: Result<Vec<u8>, _> = text.split(',').map(|percent| percent.trim().parse()).collect();
    match percents.as_deref() {
        Ok(&[drop, resign, abandon]) if u32::from(drop) + u32::from(resign) + u32::from(abandon) <= 100 => {
            Ok([drop, resign, abandon].map(|percent| f64::from(percent) / 100.0))
        }
        _ => bail!("expected three whole percentages that sum to 100 at most, such as 30,10,5"),
    }
}
