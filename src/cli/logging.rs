//! Structured logs, on standard error.

use std::io::{IsTerminal, stderr};

use anyhow::{Context, Result};
use tracing_subscriber::{EnvFilter, Registry, fmt, layer::SubscriberExt, reload, util::SubscriberInitExt};

use crate::settings::Log;

/// Below these levels the libraries quote requests, and with them tokens, or log each retry of an outage.
const LIBRARY_LEVELS: &str = "actix_http=off,actix_web=warn,redis=error,sqlx=off";
/// A restore may need these lines, whatever the level.
const ALWAYS: &str = "account_status=info";

/// Changes the level of the logs that [`start`] started.
pub struct LogLevel(reload::Handle<EnvFilter, Registry>);

fn filter(level: &str) -> Result<EnvFilter> {
    EnvFilter::try_new(format!("{level},{LIBRARY_LEVELS},{ALWAYS}")).context("bad setting log.level")
}

impl LogLevel {
    pub fn set(&self, level: &str) -> Result<()> {
        Ok(self.0.reload(filter(level)?)?)
    }
}

pub fn start(log: &Log) -> Result<LogLevel> {
    let (filter, handle) = reload::Layer::new(filter(&log.level)?);
    let (logs, lines) =
        (Registry::default().with(filter), fmt::layer().with_writer(stderr).log_internal_errors(false));
    match log.format.as_str() {
        "json" => logs.with(lines.json().flatten_event(true)).init(),
        _ => logs.with(lines.with_ansi(stderr().is_terminal()).with_target(false)).init(),
    }
    Ok(LogLevel(handle))
}
