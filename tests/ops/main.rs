//! What an operator relies on: admin routes, backups, settings, monitoring, proxies and rolling updates.

mod admin;
mod alarms;
mod archive;
mod backup;
mod backup_fair_play;
mod backup_moderation;
mod check;
mod crowd;
mod haproxy;
mod ladder;
mod monitoring;
mod proxy_outage;
mod retention;
mod rolling_update;
mod settings;
mod store_loss;
