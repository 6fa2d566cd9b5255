//! What an operator relies on: admin routes, backups, retention, monitoring and rolling updates.

mod admin;
mod alarms;
mod archive;
mod backup;
mod crowd;
mod monitoring;
mod retention;
mod rolling_update;
