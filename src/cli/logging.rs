//! Structured logs, on standard error.

use std::io::{IsTerminal, stderr};

use anyhow::{Context, Result};
use tracing_subscriber::EnvFilter;

use crate::settings::Log;

/// Below these levels the libraries quote requests, and with them tokens, or log each retry of an outage.
const LIBRARY_LEVELS: &str = "actix_http=off,actix_web=warn,redis=error";

pub fn start(log: &Log) -> Result<()> {
    let filter =
        EnvFilter::try_new(format!("{},{LIBRARY_LEVELS}", log.level)).context("bad setting log.level")?;
    let logs =
        tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr).log_internal_errors(false);
    match log.format.as_str() {
        "json" => logs.json().flatten_event(true).init(),
        _ => logs.with_ansi(stderr().is_terminal()).with_target(false).init(),
    }
    Ok(())
}
