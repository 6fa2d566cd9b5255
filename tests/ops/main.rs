//! What an operator relies on: admin routes, the archive, backups, settings, monitoring, proxies and rolling updates.

mod admin;
mod alarms;
#[cfg(feature = "failpoints")]
mod archive;
mod backup;
mod backup_accounts;
mod backup_fair_play;
mod backup_moderation;
mod backup_rotation;
mod check;
mod crowd;
mod exports;
mod haproxy;
mod ladder;
mod monitoring;
mod place;
mod proxy_outage;
mod restore;
mod retention;
mod rolling_update;
mod settings;
mod store_loss;
