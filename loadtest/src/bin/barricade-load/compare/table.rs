//! The comparison as Markdown: each figure is the median of the rounds, with their range.

use super::options::Peer::{self, Barricade, Colyseus, Relay};
use super::setup::{CROSS_NODE, FEW, FSYNC, IDLE, MANY, ONE_NODE, Setup};
use super::trial::Trial;
use crate::report::{figure, whole};

type Measure = fn(&Trial) -> Option<f64>;
type Key = (&'static str, Peer);

const CPU: Measure = |trial| trial.play.as_ref().map(|play| play.server_us + play.redis_us);
const P99: Measure = |trial| trial.play.as_ref().map(|play| play.p99_ms);
const MEMORY: Measure = |trial| Some(trial.kib_per_socket);

const COLUMNS: [(&str, Measure); 8] = [
    ("Actions/s", |trial| Some(trial.play.as_ref()?.actions_per_sec)),
    ("CPU µs/action", CPU),
    ("of which Redis", |trial| Some(trial.play.as_ref().filter(|_| trial.peer == Barricade)?.redis_us)),
    ("p50 ms", |trial| Some(trial.play.as_ref()?.p50_ms)),
    ("p99 ms", P99),
    ("p99 from the write", |trial| Some(trial.play.as_ref()?.p99_from_written_ms)),
    ("KiB/socket", MEMORY),
    ("Generator µs/action", |trial| Some(trial.play.as_ref()?.generator_us)),
];

/// A name, a measure, what is divided by what, and its upper limit.
const RATIOS: [(&str, Measure, Key, Key, Option<f64>); 9] = [
    ("CPU per action, against Colyseus", CPU, (ONE_NODE, Barricade), (ONE_NODE, Colyseus), Some(0.8)),
    ("p99 action to opponent, against Colyseus", P99, (ONE_NODE, Barricade), (ONE_NODE, Colyseus), Some(0.5)),
    ("Memory per socket, against Colyseus", MEMORY, (ONE_NODE, Barricade), (ONE_NODE, Colyseus), Some(0.65)),
    ("Memory per idle socket, against Colyseus", MEMORY, (IDLE, Barricade), (IDLE, Colyseus), Some(0.65)),
    (
        "CPU per action across nodes, against one node",
        CPU,
        (CROSS_NODE, Barricade),
        (ONE_NODE, Barricade),
        Some(1.5),
    ),
    ("CPU per action with ten times the matches", CPU, (MANY, Barricade), (FEW, Barricade), Some(1.2)),
    (
        "CPU per action with appendfsync always, against Colyseus",
        CPU,
        (FSYNC, Barricade),
        (ONE_NODE, Colyseus),
        None,
    ),
    ("The relay's CPU per action, against Colyseus", CPU, (ONE_NODE, Relay), (ONE_NODE, Colyseus), None),
    (
        "The relay's memory per socket, against Colyseus",
        MEMORY,
        (ONE_NODE, Relay),
        (ONE_NODE, Colyseus),
        None,
    ),
];

pub fn markdown(setups: &[Setup], trials: &[Trial]) -> String {
    let rounds =
        |(setup, peer): Key| trials.iter().filter(move |trial| trial.setup == setup && trial.peer == peer);

    let figures =
        setups.iter().filter(|setup| rounds((setup.name, setup.peer)).next().is_some()).map(|setup| {
            let cells = COLUMNS
                .map(|(_, measure)| spread(rounds((setup.name, setup.peer)).filter_map(measure).collect()));
            [setup.name.into(), format!("{:?}", setup.peer), whole(setup.matches)]
                .into_iter()
                .chain(cells)
                .collect()
        });
    let head: Vec<_> =
        ["Setup", "Server", "Matches"].into_iter().chain(COLUMNS.map(|(name, _)| name)).collect();

    // Ratios are taken within a round, so that a slow spell of the machine affects both sides.
    let ratios = RATIOS.iter().filter_map(|&(name, measure, over, under, target)| {
        let pairs = rounds(over).zip(rounds(under));
        let ratios =
            pairs.filter_map(|(over, under)| Some(measure(over)? / measure(under).filter(|&v| v > 0.0)?));
        let mut ratios: Vec<_> = ratios.collect();
        let median = median(&mut ratios)?;
        let target =
            target.map(|most| format!("at most {most}: {}", if median <= most { "met" } else { "missed" }));
        Some(vec![name.into(), spread(ratios), target.unwrap_or_default()])
    });

    let sharded = setups.iter().filter(|setup| setup.shards > 1);
    let shares = sharded.flat_map(|setup| rounds((setup.name, setup.peer))).filter_map(|trial| {
        let commands = &trial.play.as_ref()?.redis_commands_per_action;
        let total: f64 = commands.iter().sum();
        let shares: Vec<_> = commands.iter().map(|part| format!("{:.1}%", 100.0 * part / total)).collect();
        Some(vec![trial.round.to_string(), figure(total), shares.join(", ")])
    });

    table(&head, figures.collect())
        + &table(&["Ratio", "Median (range)", "Target"], ratios.collect())
        + &table(&["Redis Cluster, round", "Commands per action", "Share of each primary"], shares.collect())
}

/// Sorts the values.
fn median(values: &mut [f64]) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}

fn spread(mut values: Vec<f64>) -> String {
    match (median(&mut values), &values[..]) {
        (Some(median), &[least, .., most]) => {
            format!("{} ({}–{})", figure(median), figure(least), figure(most))
        }
        (median, _) => median.map(figure).unwrap_or_default(),
    }
}

/// Padded, so that it also reads well in a terminal.
fn table(head: &[&str], mut rows: Vec<Vec<String>>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    rows.insert(0, head.iter().map(ToString::to_string).collect());
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..head.len()).map(width).collect();
    rows.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, &width)| format!("| {cell:width$} ")).collect::<String>() + "|\n"
    };
    "\n".to_owned() + &rows.iter().map(line).collect::<String>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_is_the_median_of_the_rounds_own_ratios() {
        let trial = |peer, kib_per_socket| Trial {
            setup: IDLE,
            peer,
            round: 1,
            kib_per_socket,
            redis_bytes_per_match: None,
            play: None,
        };
        let rounds = [(10.0, 20.0), (14.0, 20.0), (36.0, 40.0)];
        let trials = rounds.map(|(ours, theirs)| [trial(Barricade, ours), trial(Colyseus, theirs)]);
        let table = markdown(&[], trials.as_flattened());
        assert!(table.contains("| 0.70 (0.50–0.90) | at most 0.65: missed |"), "{table}");
    }
}
