//! The values that each setting may take.

use super::{Settings, SettingsError};

const DAY: i64 = 86_400;
const MANY: i64 = 100_000_000;
/// Longer than nodes go on repairing a finished match after a failover.
pub(crate) const REPAIR_WINDOW_SECS: u64 = 90;

/// Every numeric setting, with its minimum and maximum.
pub(super) const NUMBERS: &[(&str, i64, i64)] = &[
    ("server.backlog", 1, 1_000_000),
    ("server.proxy_keep_alive_secs", 1, DAY),
    ("store.timeout_ms", 50, 60_000),
    ("store.batch_ms", 0, 100),
    ("store.pool_size", 1, 1024),
    ("store.replica_wait_ms", 0, 60_000),
    ("store.retention_days", 0, 36_500),
    ("archive.after_secs", REPAIR_WINDOW_SECS as i64, 30 * DAY),
    ("archive.timeout_ms", 50, 60_000),
    ("archive.pool_size", 1, 1024),
    ("cluster.lease_ms", 250, 600_000),
    ("drain.delay_secs", 0, 3600),
    ("drain.spread_secs", 0, 3600),
    ("match.abandon_secs", 1, DAY),
    ("match.together_secs", 0, DAY),
    ("match.idle_forfeit_secs", 0, 30 * DAY),
    ("match.outage_hold_secs", 0, DAY),
    ("match.nudge_after_secs", 0, 30 * DAY),
    ("match.walk_away_after_secs", 0, 30 * DAY),
    ("fair_play.ranked_per_pair", 0, 1000),
    ("fair_play.cool_down_secs", 0, DAY),
    ("matchmaking.window", 0, 10_000),
    ("matchmaking.window_per_sec", 0, 10_000),
    ("matchmaking.confirm_secs", 1, 60),
    ("matchmaking.wave_ms", 10, 10_000),
    ("matchmaking.invite_secs", 1, 30 * DAY),
    ("socket.timeout_secs", 1, DAY),
    ("accounts.token_idle_secs", 1, 3650 * DAY),
    ("accounts.guest_idle_secs", 1, 3650 * DAY),
    ("accounts.rename_secs", 1, 3650 * DAY),
    ("accounts.provider_timeout_ms", 50, 10_000),
    ("limits.messages_per_sec", 1, MANY),
    ("limits.message_bytes", 128, 1 << 20),
    ("limits.body_bytes", 128, 1 << 20),
    ("limits.json_depth", 1, 100),
    ("limits.page_size", 1, 10_000),
    ("limits.unsent_messages", 4, 1_000_000),
    ("limits.sockets_per_player", 1, MANY),
    ("limits.sockets_per_ip", 1, MANY),
    ("limits.sockets_per_node", 1, MANY),
    ("limits.connections_per_ip", 1, MANY),
    ("limits.sign_ups_per_ip", 1, MANY),
    ("limits.guests_per_ip", 1, MANY),
    ("limits.exports_per_hour", 1, MANY),
    ("limits.failed_sign_ins", 1, MANY),
    ("limits.failed_sign_ins_per_ip", 1, MANY),
    ("limits.failed_sign_in_secs", 1, DAY),
    ("limits.hashes", 1, 256),
    ("limits.hashes_waiting", 0, 100_000),
    ("limits.reads", 1, 10_000),
    ("limits.reads_waiting", 0, 100_000),
    ("limits.cost_per_sec", 1, MANY),
    ("limits.cost_per_ip", 1, MANY),
    ("limits.request_secs", 1, 3600),
    ("limits.match_actions", 1, MANY),
];

/// Checks the settings that are text. The URLs of Redis and PostgreSQL are checked where they are read.
pub(super) fn check_text(settings: &Settings) -> Result<(), SettingsError> {
    let Settings { server, ops, log, store, archive, accounts, .. } = settings;
    let require = |holds: bool, rule: String| if holds { Ok(()) } else { Err(SettingsError(rule)) };
    let secrets = [
        ("store.redis_url", &store.redis_url),
        ("archive.url", &archive.url),
        ("ops.token", &ops.token),
        ("accounts.network_key", &accounts.network_key),
    ];
    for (key, secret) in secrets {
        let is_empty = secret.as_ref().is_some_and(|secret| secret.expose().trim().is_empty());
        require(!is_empty, format!("{key} is set but empty; give it a value, or leave it unset"))?;
    }
    require(
        archive.url.is_none() || store.redis_url.is_some(),
        "archive.url needs store.redis_url; the embedded store is on disk already, and needs no archive"
            .into(),
    )?;
    require(!store.data_dir.as_os_str().is_empty(), "store.data_dir must name a folder".into())?;
    require(
        !store.prefix.is_empty()
            && store.prefix.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte)),
        format!("store.prefix must be letters, digits or _-.: and not empty, not {:?}", store.prefix),
    )?;
    require(
        matches!(log.format.as_str(), "text" | "json"),
        format!("log.format must be text or json, not {:?}", log.format),
    )?;
    // The log filter would take an unknown word for a module name, and turn off all other logging.
    let is_level = |text: &str| text.parse::<tracing::level_filters::LevelFilter>().is_ok();
    require(
        log.level.split(',').all(|part| part.rsplit('=').next().is_some_and(|level| is_level(level.trim()))),
        format!("log.level must be error, warn, info, debug or trace, not {:?}", log.level),
    )?;
    let is_address = |address: &String| {
        let (host, port) = address.rsplit_once(':').unwrap_or_default();
        let is_host = host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:[]".contains(&byte));
        (1..=255).contains(&host.len()) && is_host && port.parse::<u16>().is_ok()
    };
    require(
        ops.advertise.as_ref().is_none_or(is_address),
        "ops.advertise must be a host and a port, like node-1.internal:9464".into(),
    )?;
    let is_origin = |url: &String| {
        let host = url.strip_prefix("https://").or(url.strip_prefix("http://")).unwrap_or_default();
        !host.is_empty() && !host.trim_end_matches('/').contains(['/', '@', '?', ' '])
    };
    require(
        server.public_url.as_ref().is_none_or(is_origin),
        "server.public_url must be like https://barricade.example, with no path".into(),
    )
}
