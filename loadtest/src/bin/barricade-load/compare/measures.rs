//! The figures that tables and ratios take from a trial. Each is `None` for a trial that did not measure it.

use super::figures::Figures;

pub type Measure = fn(&Figures) -> Option<f64>;

pub const ACTIONS_PER_SEC: Measure = |of| Some(of.play.as_ref()?.actions_per_sec);
pub const CPU: Measure = |of| of.play.as_ref().map(|play| play.server_us + play.redis_us);
pub const REDIS_CPU: Measure =
    |of| Some(of.play.as_ref().filter(|play| !play.redis_commands_per_action.is_empty())?.redis_us);
pub const GENERATOR_CPU: Measure = |of| Some(of.play.as_ref()?.generator_us);
pub const P50: Measure = |of| Some(of.play.as_ref()?.p50_ms);
pub const P99: Measure = |of| Some(of.play.as_ref()?.p99_ms);
pub const P99_FROM_WRITTEN: Measure = |of| Some(of.play.as_ref()?.p99_from_written_ms);
pub const MEMORY: Measure = |of| of.kib_per_socket;

pub const MATCHES_PER_SEC: Measure = |of| Some(of.whole_matches.as_ref()?.matches_per_sec);
pub const MATCH_CPU: Measure = |of| of.whole_matches.as_ref().map(|whole| whole.server_ms + whole.redis_ms);
pub const MATCH_REDIS_CPU: Measure = |of| REDIS_CPU(of).and(Some(of.whole_matches.as_ref()?.redis_ms));
pub const SEATED_P50: Measure = |of| Some(of.whole_matches.as_ref()?.seated_p50_ms);
pub const SEATED_P99: Measure = |of| Some(of.whole_matches.as_ref()?.seated_p99_ms);
