//! The faults that `--fault` asks for: their syntax, and whether they can be dealt.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use humantime::format_duration;

use crate::duration;

/// The least play before a fault, which shows what is normal.
const LEAD_IN: Duration = Duration::from_secs(1);
/// How long play must be normal to count as recovered.
pub const NORMAL_SECS: u32 = 3;
/// What a node may add to a countdown, and to each pause of it.
const COUNTDOWN_MARGIN: Duration = Duration::from_secs(2);
const MAX_FAULTS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fault {
    pub kind: Kind,
    /// From the start of measuring.
    pub at: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Stall(Duration),
    Throttle {
        percent: u8,
        lasts: Duration,
    },
    /// Nodes are numbered from 1, in the order in which they start.
    Kill(usize),
    Drain(usize),
    Add,
    /// Adds a node, and drains this one into it.
    Replace(usize),
}

impl FromStr for Fault {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse(text).map_err(|error| error.to_string())
    }
}

fn parse(text: &str) -> anyhow::Result<Fault> {
    const FORMS: &str =
        "expected stall:2s@20s, throttle:10%:5s@20s, kill:1@20s, drain:1@20s, replace:1@20s or add@20s";
    let (what, at) = text.split_once('@').context(FORMS)?;
    let node = |number: &str| number.parse().context("expected a node's number, as in kill:1@20s");
    let kind = match what.split(':').collect::<Vec<_>>()[..] {
        ["stall", lasts] => Kind::Stall(duration::parse(lasts)?),
        ["throttle", share, lasts] => {
            Kind::Throttle { percent: percent(share)?, lasts: duration::parse(lasts)? }
        }
        ["kill", number] => Kind::Kill(node(number)?),
        ["drain", number] => Kind::Drain(node(number)?),
        ["replace", number] => Kind::Replace(node(number)?),
        ["add"] => Kind::Add,
        _ => bail!(FORMS),
    };
    Ok(Fault { kind, at: duration::parse(at)? })
}

/// Reads a share of a core.
pub fn percent(text: &str) -> anyhow::Result<u8> {
    let percent = text.strip_suffix('%').unwrap_or(text).parse().ok();
    percent.filter(|percent| (1..100).contains(percent)).context("expected a share of a core, from 1% to 99%")
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = |time| format_duration(time).to_string().replace(' ', "");
        match self.kind {
            Kind::Stall(lasts) => write!(f, "stall:{}", time(lasts)),
            Kind::Throttle { percent, lasts } => write!(f, "throttle:{percent}%:{}", time(lasts)),
            Kind::Kill(node) => write!(f, "kill:{node}"),
            Kind::Drain(node) => write!(f, "drain:{node}"),
            Kind::Replace(node) => write!(f, "replace:{node}"),
            Kind::Add => write!(f, "add"),
        }?;
        write!(f, "@{}", time(self.at))
    }
}

impl Fault {
    pub fn is_stall(&self) -> bool {
        matches!(self.kind, Kind::Stall(_))
    }

    /// How long a fault of Redis lasts. A node's fault takes as long as the node does.
    pub fn lasts(&self) -> Option<Duration> {
        match self.kind {
            Kind::Stall(lasts) | Kind::Throttle { lasts, .. } => Some(lasts),
            Kind::Kill(_) | Kind::Drain(_) | Kind::Add | Kind::Replace(_) => None,
        }
    }
}

/// Replaces each of the first nodes in the middle of its own part of the run.
pub fn replacements(nodes: usize, duration: Duration) -> impl Iterator<Item = Fault> {
    (1..=nodes).map(move |node| {
        let at = duration.mul_f64((node as f64 - 0.5) / nodes as f64);
        Fault { kind: Kind::Replace(node), at: Duration::from_secs(at.as_secs()).max(LEAD_IN) }
    })
}

/// The faults in the order in which they are dealt.
pub fn in_order(faults: &[Fault]) -> Vec<Fault> {
    let mut faults = faults.to_vec();
    faults.sort_by_key(|fault| fault.at);
    faults
}

/// How long an absence must be to outlast `countdown`, wherever it falls among the stalls that pause it.
pub fn outlasting(countdown: Duration, faults: &[Fault]) -> Duration {
    let stalls: Vec<_> = in_order(faults).into_iter().filter(Fault::is_stall).collect();
    let from = |first: usize| {
        stalls[first..].iter().fold(countdown + COUNTDOWN_MARGIN, |away, stall| {
            let is_met = stall.at - stalls[first].at < away;
            if is_met { away + stall.lasts().unwrap_or_default() + COUNTDOWN_MARGIN } else { away }
        })
    };
    (0..=stalls.len()).map(from).max().unwrap_or_default()
}

/// Checks that each fault can be dealt and measured, in a run of this length that starts with `nodes`.
pub fn check(faults: &[Fault], nodes: usize, duration: Duration) -> anyhow::Result<()> {
    ensure!(faults.len() <= MAX_FAULTS, "a run takes at most {MAX_FAULTS} faults, not {}", faults.len());
    let (mut running, mut started): (BTreeSet<_>, _) = ((1..=nodes).collect(), nodes);
    let mut throttled_until = Duration::ZERO;
    for fault in in_order(faults) {
        ensure!(fault.at >= LEAD_IN, "--fault {fault} is too early: the first second shows what is normal");
        let end = fault.at + fault.lasts().unwrap_or_default();
        let needed = end + Duration::from_secs(NORMAL_SECS.into());
        ensure!(
            needed < duration,
            "--fault {fault} leaves no time to see a recovery: raise --duration above {}",
            format_duration(needed)
        );
        if let Kind::Add | Kind::Replace(_) = fault.kind {
            started += 1;
            running.insert(started);
        }
        match fault.kind {
            Kind::Stall(_) | Kind::Add => {}
            Kind::Throttle { .. } => {
                ensure!(
                    fault.at > throttled_until,
                    "--fault {fault} begins before an earlier throttle is over"
                );
                throttled_until = end;
            }
            Kind::Kill(node) | Kind::Drain(node) | Kind::Replace(node) => {
                ensure!(
                    fault.kind != Kind::Replace(started) && running.remove(&node),
                    "--fault {fault} names no running node: those are {running:?}"
                );
                ensure!(
                    !running.is_empty(),
                    "--fault {fault} would leave no node: raise --nodes, or add one first"
                );
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_is_shown_as_it_was_written() {
        for text in
            ["stall:2s@20s", "throttle:10%:1m30s@500ms", "kill:1@1m", "drain:2@5s", "replace:2@5s", "add@5s"]
        {
            assert_eq!(text.parse::<Fault>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_leaver_stays_away_for_the_stalls_that_one_absence_can_meet() {
        let faults =
            ["stall:2s@10s", "stall:2s@30s", "stall:2s@50s", "add@5s"].map(|text| text.parse().unwrap());
        let secs = |countdown, faults| outlasting(Duration::from_secs(countdown), faults).as_secs();
        assert_eq!([secs(5, &[]), secs(5, &faults), secs(25, &faults)], [7, 11, 35]);
    }

    #[test]
    fn faults_are_checked_in_the_order_of_their_times() {
        let faults = ["kill:1@9s", "drain:2@12s", "add@5s", "add@10s"].map(|text| text.parse().unwrap());
        check(&faults, 1, Duration::from_secs(30)).unwrap();
        assert!(check(&faults[..3], 1, Duration::from_secs(30)).is_err());
    }
}
