//! The settings that this process runs with, and reading them again.

use anyhow::Result;

use super::logging::{self, LogLevel};
use crate::settings::{Limits, Settings, Sources, Values};

pub struct Loaded {
    sources: Sources,
    log_level: LogLevel,
    pub at_start: Values,
    /// As of the last reload that worked.
    latest: Option<Values>,
}

fn can_reload(key: &str) -> bool {
    key.starts_with("limits.") || key == "log.level"
}

impl Loaded {
    /// Loads the settings, and starts logging as they say.
    pub fn start(sources: Sources) -> Result<(Settings, Self)> {
        let (settings, values) = sources.load_with_values()?;
        let log_level = logging::start(&settings.log)?;
        for (name, meant) in sources.near_misses(&values) {
            tracing::warn!("the variable {} is ignored; did you mean {meant}?", name.escape_debug());
        }
        Ok((settings, Self { sources, log_level, at_start: values, latest: None }))
    }

    /// Sets the log level, and returns the limits. If any setting is wrong, nothing changes.
    pub fn reload(&mut self) -> Option<Limits> {
        let failed =
            |error: &anyhow::Error| tracing::error!("cannot reload, so no setting changes: {error:#}");
        self.try_reload().inspect_err(failed).ok()
    }

    fn try_reload(&mut self) -> Result<Limits> {
        let (settings, values) = self.sources.load_with_values()?;
        // Under whichever level shows it, the old or the new.
        let is_shown = tracing::enabled!(tracing::Level::INFO);
        if is_shown {
            self.report(&values);
        }
        self.log_level.set(&settings.log.level)?;
        if !is_shown {
            self.report(&values);
        }
        self.latest = Some(values);
        Ok(settings.limits)
    }

    fn report(&self, values: &Values) {
        let mut changed = values.keys_that_differ(self.latest.as_ref().unwrap_or(&self.at_start));
        changed.retain(|key| can_reload(key));
        tracing::info!(changed = changed.join(", "), "reloaded the limits and the log level");
        let mut waiting = values.keys_that_differ(&self.at_start);
        waiting.retain(|key| !can_reload(key));
        if !waiting.is_empty() {
            tracing::warn!("these settings have changed, and need a restart: {}", waiting.join(", "));
        }
    }
}
