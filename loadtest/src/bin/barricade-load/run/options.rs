//! What a run is asked to do, and where.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use barricade_load::{NodeUrl, Registrar};
use clap::{Args, ValueEnum, value_parser};
use serde::Serialize;

use super::Watched;
use crate::descriptors;

const TOKEN_VARIABLE: &str = "BARRICADE_OPS__TOKEN";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Scenario {
    /// Players think, act, and queue again when their match ends
    Steady,
    /// Actions are due at a fixed total rate, however the server keeps up
    Rate,
    /// Everyone queues at the same moment, beside matches that are already live
    Surge,
    /// Like steady, but players also drop and return, resign and abandon
    Churn,
}

#[derive(Args, Debug)]
#[group(id = "run")]
pub struct Options {
    pub scenario: Scenario,
    /// Simulated players, one socket each: an even number
    #[arg(short, long, default_value = "100", value_parser = even)]
    pub players: usize,
    /// How long to measure, once the players are seated
    #[arg(short, long, default_value = "30s", value_parser = time)]
    pub duration: Duration,
    /// Mean time that a player thinks (all scenarios but rate)
    #[arg(long, default_value = "500ms", value_parser = time)]
    pub think: Duration,
    /// Actions a second over all matches (rate) [default: one for each match]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    pub rate: Option<u32>,
    /// Further players who are in live matches when the surge comes (surge) [default: a tenth of --players]
    #[arg(long, value_parser = even)]
    pub playing: Option<usize>,
    /// Percent of seats that drop and return, that resign, and that abandon (churn)
    #[arg(long, default_value = "30,10,5", value_name = "DROP,RESIGN,ABANDON", value_parser = shares)]
    pub churn: [f64; 3],
    /// The nodes' match.abandon_secs, which an abandoning player outstays (churn) [default: 90; local: 5]
    #[arg(long, value_parser = value_parser!(u64).range(1..=86_400))]
    pub abandon_secs: Option<u64>,
    /// New connections a second while the run starts
    #[arg(long, default_value = "1000", value_parser = value_parser!(u32).range(1..))]
    pub connect_rate: u32,
    /// Ratings lie within this of 1200, thickest in the middle (accounts made through /admin only)
    #[arg(long, default_value = "400", value_parser = value_parser!(i32).range(0..=1100))]
    pub rating_spread: i32,
    /// Decides the ratings, the games and the churn
    #[arg(long, default_value = "1")]
    pub seed: u64,
    /// The longest wait for players to be seated at the start, and for their results at the end
    #[arg(long, default_value = "30s", value_parser = time)]
    pub grace: Duration,
    /// The folder for report.json and report.html
    #[arg(short, long, default_value = "load-report")]
    pub out: PathBuf,
    #[command(flatten)]
    pub thresholds: Thresholds,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Thresholds")]
pub struct Thresholds {
    /// The highest 99th percentile of the time from an action to the opponent
    #[arg(long, default_value = "250ms", value_parser = time)]
    pub max_p99: Duration,
    /// The highest 99th percentile of the time to be seated
    #[arg(long, default_value = "30s", value_parser = time)]
    pub max_seat_p99: Duration,
    /// Failed connections, lost sockets, refusals and unanswered requests to allow
    #[arg(long, default_value = "0")]
    pub max_errors: u64,
    /// The least share of --rate to reach, in percent
    #[arg(long, default_value = "95", value_parser = value_parser!(u32).range(0..=100))]
    pub min_rate_percent: u32,
}

impl Options {
    /// Players who are in matches before the others queue.
    pub fn bystanders(&self) -> usize {
        let default = (self.players / 20).max(1) * 2;
        if self.scenario == Scenario::Surge { self.playing.unwrap_or(default) } else { 0 }
    }

    pub fn sockets(&self) -> usize {
        self.players + self.bystanders()
    }

    pub fn asked_rate(&self) -> Option<f64> {
        (self.scenario == Scenario::Rate).then(|| self.rate.map_or(self.players as f64 / 2.0, f64::from))
    }

    /// Finds, before anything is started, the reasons that the run could not work.
    pub fn prepare(&self) -> anyhow::Result<()> {
        ensure!(self.players > 0, "--players must be at least 2");
        ensure!(self.rate.is_none() || self.scenario == Scenario::Rate, "--rate is for the rate scenario");
        ensure!(
            self.playing.is_none() || self.scenario == Scenario::Surge,
            "--playing is for the surge scenario"
        );
        descriptors::make_room_for(self.sockets())?;
        crate::report::prepare_folder(&self.out, crate::report::FILES)
    }
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Target")]
pub struct TargetOptions {
    /// A node or a balancer. Repeat it, or separate with commas, to spread the players over several
    #[arg(short, long, default_value = "http://127.0.0.1:8080", value_delimiter = ',')]
    url: Vec<NodeUrl>,
    /// Make accounts through this operations listener, rather than by signing up
    #[arg(long)]
    ops_url: Option<NodeUrl>,
    /// The nodes' ops.token [env: BARRICADE_OPS__TOKEN]
    #[arg(long, requires = "ops_url")]
    admin_token: Option<String>,
    /// Keep trying this long for nodes that are still starting
    #[arg(long, value_parser = time)]
    wait: Option<Duration>,
}

pub struct Target {
    pub urls: Vec<NodeUrl>,
    pub registrars: Vec<Registrar>,
    pub abandon_secs: u64,
    /// How long the nodes may take to come up.
    pub wait: Duration,
    /// The servers, if this command started them.
    pub processes: Vec<Watched>,
}

impl TargetOptions {
    pub fn resolve(self) -> anyhow::Result<Target> {
        let registrars = match &self.ops_url {
            Some(ops) => {
                let token = self.admin_token.or_else(|| std::env::var(TOKEN_VARIABLE).ok());
                let token = token.filter(|token| !token.is_empty()).with_context(|| {
                    format!("--ops-url needs the admin token: pass --admin-token, or set {TOKEN_VARIABLE}")
                })?;
                vec![Registrar::admin(ops, &token)?]
            }
            None => self.url.iter().map(Registrar::sign_up).collect::<Result<_, _>>()?,
        };
        Ok(Target {
            urls: self.url,
            registrars,
            abandon_secs: 90,
            wait: self.wait.unwrap_or_default(),
            processes: Vec::new(),
        })
    }
}

fn even(text: &str) -> anyhow::Result<usize> {
    match text.parse() {
        Ok(number @ ..=1_000_000) if number % 2 == 0 => Ok(number),
        _ => bail!("expected an even number, at most 1000000"),
    }
}

/// A bare number is seconds. Every time has a ceiling, so that every run ends.
pub fn time(text: &str) -> anyhow::Result<Duration> {
    const ALLOWED: RangeInclusive<Duration> = Duration::from_micros(1)..=Duration::from_secs(24 * 3600);
    let time = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text));
    let time = time.ok().filter(|time| ALLOWED.contains(time));
    time.context("expected a time such as 250ms, 30s or 5m, above zero and at most 24h")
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
