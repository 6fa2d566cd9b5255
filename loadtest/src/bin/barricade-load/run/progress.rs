//! Shows how a run is going: a bar on a terminal, and a line now and then in a log.

use std::io::Write;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::report::{Point, figure};

const LINE_EVERY: Duration = Duration::from_secs(10);

pub struct Progress {
    pub bar: ProgressBar,
    last_line: Instant,
}

impl Progress {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{prefix:>15.bold} {bar:20.cyan/blue} {pos}/{len} {wide_msg}");
        let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        Self { bar, last_line: Instant::now() }
    }

    pub fn begin(&mut self, stage: &'static str, length: u64) {
        let is_new = self.bar.prefix() != stage;
        self.bar.reset();
        self.bar.set_length(length);
        self.bar.set_prefix(stage);
        self.bar.set_message("");
        if is_new {
            self.log(stage);
        }
    }

    pub fn show(&mut self, point: &Point) {
        let p99 = point.p99_ms.map_or("-".into(), figure);
        let Point { sockets, matches, actions_per_sec, errors, .. } = point;
        let status = format!(
            "{sockets} sockets, {matches} matches, {actions_per_sec:.0} actions/s, p99 {p99} ms, {errors} errors"
        );
        if self.last_line.elapsed() >= LINE_EVERY {
            self.log(&format!("{:>6.0} s  {status}", point.secs));
        }
        self.bar.set_message(status);
    }

    fn log(&mut self, line: &str) {
        self.last_line = Instant::now();
        if self.bar.is_hidden() {
            // Not `eprintln!`: it panics on a closed terminal, and the report would be lost.
            let _ = writeln!(std::io::stderr(), "{line}");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
