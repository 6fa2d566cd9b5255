//! Black-box tests: real node processes, on the embedded store and on a real redis-server.

#[macro_use]
mod stores;

mod abandonment;
mod accounts;
mod address_limits;
mod assets;
mod bad_input;
mod blocks;
mod bot;
mod browsers;
mod builds;
mod command_line;
mod cost_limits;
mod declared_bots;
mod documents;
mod footprint;
mod full_store;
mod invitations;
mod long_turns;
mod matchmaking;
mod melee;
mod names;
mod neighbours;
mod operations;
mod pair_limit;
mod password_races;
mod play;
mod proxies;
mod raw;
mod rematches;
mod reports;
mod request_limits;
mod restart;
mod session;
mod settlement;
mod sign_in_limits;
mod socket_endings;
mod socket_limits;
mod start_up;
mod strikes;
mod tokens;
mod upgrades;
mod watching;
mod waves;
