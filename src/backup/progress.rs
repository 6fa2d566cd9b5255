//! Progress on standard error: a bar on a terminal, and in a log a line for each tenth of the accounts, and
//! now and then for the matches.

use std::cell::Cell;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::entry::Counts;

/// The fewest players between two log lines, so that a small backup logs no progress.
const MIN_STEP: u64 = 500;
const MATCHES_STEP: u64 = 100_000;

pub struct Progress {
    bar: ProgressBar,
    players: u64,
    matches: Cell<u64>,
}

impl Progress {
    pub fn new(verb: &'static str, players: u64) -> Self {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {msg}");
        let bar = ProgressBar::new(players).with_prefix(verb).with_finish(ProgressFinish::AndClear);
        Self { bar: bar.with_style(style.expect("the template is valid")), players, matches: Cell::new(0) }
    }

    pub fn show(&self, done: Counts) {
        let step = (self.players / 10).max(MIN_STEP);
        if !self.bar.is_hidden() {
            if done.matches > 0 && self.matches.replace(done.matches) == 0 && done.players >= self.players {
                // How many matches follow the accounts is not known.
                self.bar.set_style(
                    ProgressStyle::with_template("{prefix} {msg}").expect("the template is valid"),
                );
            }
            self.bar.set_message(done.to_string());
        } else if done.players / step > self.bar.position() / step {
            let percent = 100 * done.players / self.players.max(done.players);
            eprintln!("{}: {percent}%, {done}", self.bar.prefix());
        } else if done.matches / MATCHES_STEP > self.matches.replace(done.matches) / MATCHES_STEP {
            eprintln!("{}: {done}", self.bar.prefix());
        }
        self.bar.set_position(done.players);
    }
}
