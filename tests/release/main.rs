//! Today's code beside a release, as real processes. `scripts/test release` runs this for each release.

#[macro_use]
mod builds;

mod accounts;
mod archive;
mod clients;
mod descriptions;
mod mixed_cluster;
mod rust_api;
mod settings;
mod stored_data;
