//! Logs a failure that a loop keeps meeting: when it starts, now and then while it lasts, and when it is over.

use std::{fmt::Display, time::Duration};

use tokio::time::Instant;

const REPEAT_AFTER: Duration = Duration::from_secs(60);
/// An outage often changes its cause once, from a broken connection to a refused one.
const NEW_CAUSE_AFTER: Duration = Duration::from_secs(5);

pub struct Trouble {
    /// What the loop does, such as "use the archive".
    task: &'static str,
    logged: Option<(Instant, String)>,
}

impl Trouble {
    pub fn with(task: &'static str) -> Self {
        Self { task, logged: None }
    }

    pub fn note<T>(&mut self, outcome: Result<T, impl Display>) -> Option<T> {
        match &outcome {
            Ok(_) if self.logged.take().is_some() => tracing::info!("can {} again", self.task),
            Ok(_) => {}
            Err(error) => {
                let error = error.to_string();
                let is_due = |(at, cause): &(Instant, String)| {
                    at.elapsed() >= if *cause == error { REPEAT_AFTER } else { NEW_CAUSE_AFTER }
                };
                if self.logged.as_ref().is_none_or(is_due) {
                    tracing::error!(error, "cannot {}; play goes on", self.task);
                    self.logged = Some((Instant::now(), error));
                }
            }
        }
        outcome.ok()
    }
}
