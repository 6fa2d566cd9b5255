//! Black-box tests: real node processes, on the embedded store and on a real redis-server.

#[macro_use]
mod stores;

mod abandonment;
mod accounts;
mod address_limits;
mod assets;
mod bad_input;
mod bot;
mod browsers;
mod builds;
mod command_line;
mod cost_limits;
mod documents;
mod footprint;
mod full_store;
mod invitations;
mod matchmaking;
mod melee;
mod neighbours;
mod operations;
mod password_races;
mod play;
mod proxies;
mod raw;
mod rematches;
mod request_limits;
mod restart;
mod session;
mod settlement;
mod sign_in_limits;
mod socket_endings;
mod socket_limits;
mod start_up;
mod tokens;
mod upgrades;
mod watching;
mod waves;
