//! The comparison as Markdown: each figure is the median of the rounds, with their range.

use std::collections::BTreeMap;

use super::measures::{self, Measure};
use super::ratios::{Key, RATIOS};
use super::setup::{STORING, Setup, Workload};
use super::trial::Trial;
use super::{games, whole_matches};
use crate::report::{figure, whole};

const MOST_COMMANDS_PER_MATCH: f64 = 55.0;

const LIVE_COLUMNS: [(&str, Measure); 8] = [
    ("Actions/s", measures::ACTIONS_PER_SEC),
    ("CPU µs/action", measures::CPU),
    ("of which Redis", measures::REDIS_CPU),
    ("p50 ms", measures::P50),
    ("p99 ms", measures::P99),
    ("p99 from the write", measures::P99_FROM_WRITTEN),
    ("KiB/socket", measures::MEMORY),
    ("Generator µs/action", measures::GENERATOR_CPU),
];

const WHOLE_COLUMNS: [(&str, Measure); 8] = [
    ("Matches/s", measures::MATCHES_PER_SEC),
    ("CPU ms/match", measures::MATCH_CPU),
    ("of which Redis", measures::MATCH_REDIS_CPU),
    ("Seated p50 ms", measures::SEATED_P50),
    ("Seated p99 ms", measures::SEATED_P99),
    ("Action p50 ms", measures::P50),
    ("Action p99 ms", measures::P99),
    ("Generator µs/action", measures::GENERATOR_CPU),
];

pub fn markdown(setups: &[Setup], trials: &[Trial]) -> String {
    let setups: Vec<_> =
        setups.iter().filter(|setup| rounds(trials, (setup.name, setup.peer)).next().is_some()).collect();
    [
        live_matches(&setups, trials),
        whole_matches(&setups, trials),
        ratios(trials),
        match_commands(trials),
        shares(&setups, trials),
    ]
    .concat()
}

fn rounds(trials: &[Trial], (setup, peer): Key) -> impl Iterator<Item = &Trial> {
    trials.iter().filter(move |trial| trial.setup == setup && trial.peer == peer)
}

fn live_matches(setups: &[&Setup], trials: &[Trial]) -> String {
    let live = setups.iter().filter(|setup| matches!(setup.workload, Workload::Actions | Workload::Idle));
    let mut text = figures("Matches", live.map(|&setup| (setup, setup.matches)), &LIVE_COLUMNS, trials);
    if setups.iter().any(|setup| setup.name == STORING) {
        text += "\nThe storing Colyseus awaits one Redis command before it announces an action. Both seats connect to \
                 their room's process,\nso no action crosses between its processes, while every action crosses \
                 between Barricade's two nodes.\n";
    }
    text
}

fn whole_matches(setups: &[&Setup], trials: &[Trial]) -> String {
    let queued = setups.iter().filter(|setup| setup.workload == Workload::WholeMatches);
    let mut text =
        figures("Players", queued.map(|&setup| (setup, 2 * setup.matches)), &WHOLE_COLUMNS, trials);
    if !text.is_empty() {
        text += &format!(
            "\nA whole match is {} actions in {:?}. Barricade pairs by rating in waves, and stores the match and its \
             result.\nColyseus's joinOrCreate fills the first free seat and stores nothing, and its players open a \
             socket for each match.\n",
            games::WHOLE,
            whole_matches::MATCH_LASTS
        );
    }
    text
}

/// A line for each setup, with its size under the heading `size`.
fn figures<'a>(
    size: &str,
    setups: impl Iterator<Item = (&'a Setup, u32)>,
    columns: &[(&str, Measure)],
    trials: &[Trial],
) -> String {
    let rows = setups.map(|(setup, size)| {
        let cells = columns.iter().map(|(_, measure)| {
            spread(
                rounds(trials, (setup.name, setup.peer))
                    .filter_map(|trial| measure(&trial.figures))
                    .collect(),
            )
        });
        [setup.name.into(), format!("{:?}", setup.peer), whole(size)].into_iter().chain(cells).collect()
    });
    let head: Vec<_> =
        ["Setup", "Server", size].into_iter().chain(columns.iter().map(|&(name, _)| name)).collect();
    table(&head, rows.collect())
}

/// Ratios are taken within a round, so that a slow spell of the machine affects both sides.
fn ratios(trials: &[Trial]) -> String {
    let rows = RATIOS.iter().filter_map(|&(name, measure, [over, under], most)| {
        let ratios = rounds(trials, over).zip(rounds(trials, under)).filter_map(|(over, under)| {
            Some(measure(&over.figures)? / measure(&under.figures).filter(|&value| value > 0.0)?)
        });
        judged(name.into(), ratios.collect(), most)
    });
    table(&["Ratio", "Median (range)", "Target"], rows.collect())
}

fn match_commands(trials: &[Trial]) -> String {
    let counts: Vec<_> = trials.iter().filter_map(|trial| trial.figures.match_commands.as_ref()).collect();
    let Some(first) = counts.first() else { return String::new() };
    let name = format!("To queue, seat and settle a match, at {} a second", whole(first.matches_per_sec));
    let total =
        judged(name, counts.iter().map(|count| count.per_match).collect(), Some(MOST_COMMANDS_PER_MATCH));

    let mut means = BTreeMap::<&str, f64>::new();
    for (name, calls) in counts.iter().flat_map(|count| &count.by_name) {
        *means.entry(name).or_default() += calls / counts.len() as f64;
    }
    let mut means: Vec<_> = means.into_iter().collect();
    means.sort_by(|a, b| b.1.total_cmp(&a.1));
    let parts: Vec<_> = means.iter().map(|&(name, calls)| format!("{name} {}", figure(calls))).collect();
    table(&["Redis commands", "Median (range)", "Target"], total.into_iter().collect())
        + &format!("\nOn average: {}.\n", parts.join(", "))
}

fn shares(setups: &[&Setup], trials: &[Trial]) -> String {
    let sharded = setups.iter().filter(|setup| setup.shards > 1);
    let rows = sharded.flat_map(|setup| rounds(trials, (setup.name, setup.peer))).filter_map(|trial| {
        let commands = &trial.figures.play.as_ref()?.redis_commands_per_action;
        let total: f64 = commands.iter().sum();
        let shares: Vec<_> = commands.iter().map(|part| format!("{:.1}%", 100.0 * part / total)).collect();
        Some(vec![trial.round.to_string(), figure(total), shares.join(", ")])
    });
    table(&["Redis Cluster, round", "Commands per action", "Share of each primary"], rows.collect())
}

/// A line with the rounds' values, and whether their median is within `most`. `None` without values.
fn judged(name: String, mut values: Vec<f64>, most: Option<f64>) -> Option<Vec<String>> {
    let median = median(&mut values)?;
    let target =
        most.map(|most| format!("at most {most}: {}", if median <= most { "met" } else { "missed" }));
    Some(vec![name, spread(values), target.unwrap_or_default()])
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
    use crate::compare::figures::Figures;
    use crate::compare::options::Peer::{Barricade, Colyseus};
    use crate::compare::setup::IDLE;

    #[test]
    fn a_ratio_is_the_median_of_the_rounds_own_ratios() {
        let trial = |peer, kib_per_socket| Trial {
            setup: IDLE,
            peer,
            round: 1,
            figures: Figures { kib_per_socket: Some(kib_per_socket), ..Figures::default() },
        };
        let rounds = [(10.0, 20.0), (14.0, 20.0), (36.0, 40.0)];
        let trials = rounds.map(|(ours, theirs)| [trial(Barricade, ours), trial(Colyseus, theirs)]);
        let table = markdown(&[], trials.as_flattened());
        assert!(table.contains("| 0.70 (0.50–0.90) | at most 0.65: missed |"), "{table}");
    }
}
