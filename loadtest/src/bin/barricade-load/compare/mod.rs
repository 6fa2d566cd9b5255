//! Measures Barricade beside Colyseus and a bare relay, in interleaved rounds of one run.

mod colyseus;
mod command_stats;
mod figures;
mod games;
mod live_matches;
mod lobby;
mod match_commands;
mod measures;
mod meter;
mod options;
mod peer;
mod queue;
mod ratios;
mod relay;
mod scripted_match;
mod setup;
mod storing;
mod table;
mod trial;
mod whole_matches;

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};

pub use self::options::Options;
use self::options::Peer;
pub use self::relay::serve as serve_relay;
use self::setup::Setup;
use self::trial::Trial;
use crate::interrupt::{Interrupted, Interrupts};
use crate::outcome::Outcome;
use crate::usage::{self, Usage};
use crate::{descriptors, report};

/// At ten actions a second, a match stays under the length at which a node slows it down.
const MAX_TRIAL: Duration = Duration::from_secs(600);

pub async fn run(options: &Options, interrupts: &Interrupts) -> anyhow::Result<Outcome> {
    ensure!(
        Usage::of(std::process::id()).is_some(),
        "a comparison needs Linux's /proc, to account for CPU and memory"
    );
    ensure!(options.warm_up + options.window <= MAX_TRIAL, "--warm-up and --window may come to 10m at most");
    let setups = setup::setups(options);
    let most =
        setups.iter().map(|setup| setup.matches).max().context("none of these rows measures these peers")?;
    descriptors::raise_limit_for(2 * most as usize)?;
    report::prepare_folder(&options.out, ["comparison.json", "comparison.md"])?;
    let about = describe(options, &setups)?;

    let mut trials = Vec::new();
    let ended = interrupts.cancellable(rounds(options, &setups, &mut trials)).await;
    // Report the finished trials even if the run failed or was interrupted.
    if !trials.is_empty() {
        let markdown = format!("{about}\n{}", table::markdown(&setups, &trials));
        let _ = writeln!(std::io::stdout(), "{markdown}");
        report::write(&options.out.join("comparison.md"), &markdown)?;
        let json = serde_json::json!({"about": about, "complete": ended.is_ok(), "trials": trials});
        report::write(&options.out.join("comparison.json"), &format!("{json:#}"))?;
    }
    match ended {
        Err(error) if error.is::<Interrupted>() && !trials.is_empty() => Ok(Outcome::Interrupted),
        ended => ended.map(|()| Outcome::Passed),
    }
}

async fn rounds(options: &Options, setups: &[Setup], trials: &mut Vec<Trial>) -> anyhow::Result<()> {
    for round in 1..=options.rounds {
        let mut order: Vec<_> = setups.iter().collect();
        // Every other round runs backwards, so that no server always follows the same one.
        if round % 2 == 0 {
            order.reverse();
        }
        for setup in order {
            let (began, name) = (Instant::now(), format!("{:?}, {}", setup.peer, setup.name));
            let _ = write!(std::io::stderr(), "round {round} of {}: {name}: ", options.rounds);
            let trial = trial::trial(setup, round, options).await.context(name)?;
            let _ =
                writeln!(std::io::stderr(), "{} (took {:.0?})", trial.figures.headline(), began.elapsed());
            trials.push(trial);
        }
    }
    Ok(())
}

fn describe(options: &Options, setups: &[Setup]) -> anyhow::Result<String> {
    let uses = |peer| setups.iter().any(|setup| setup.peer == peer);
    let Options { rounds, window, warm_up, size, .. } = options;
    let mut lines = vec![
        usage::machine(),
        format!(
            "Rounds: {rounds}, of {window:?} after {warm_up:?} of warm-up, at {size}% of the standard size"
        ),
    ];
    if setups.iter().any(|setup| setup.shards > 0) {
        let settings = options.programs.persistence.settings().map(|(name, value)| format!("{name} {value}"));
        lines.push(format!("Redis with {}, and no snapshots", settings.join(", ")));
    }
    if uses(Peer::Colyseus) {
        lines.push(colyseus::version(&options.loadtest)?);
    }
    if cfg!(debug_assertions) {
        lines.push("A debug build: the figures mean little".into());
    }
    Ok(lines.join(".\n") + ".")
}
