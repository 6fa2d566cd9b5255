//! Starts real Barricade nodes, Redis and PostgreSQL on loopback, and speaks to them as a client would.
//!
//! Helpers panic when they cannot do what was asked. Every process is killed when its handle is
//! dropped, and prints the end of its log if that happens in a panic.
//!
//! ```no_run
//! # async fn example() {
//! use barricade_testkit::Cluster;
//!
//! let mut cluster = Cluster::start(2).await;
//! let mut game = cluster.game("ada", "bob").await;
//! game.play("e2 e8").await;
//! cluster.kill(0);
//! # }
//! ```

mod api;
mod cluster;
pub mod data_set;
mod deployment;
mod fields;
mod game;
mod metrics;
mod monitor;
mod node;
mod postgres;
mod process;
mod proxy;
mod redis_server;
mod setup;
mod socket;
pub mod staff;
pub mod steps;
mod throttle;
mod wait;
mod wall_clock;

pub use api::{Api, Player, Reply};
pub use cluster::Cluster;
pub use deployment::{Deployment, Topology};
pub use fields::{pick, pick_each};
pub use game::{FIRST_SEAT_WINS, Game, HEAD_START, SKEW_MS, is_same_result, shuffle};
pub use metrics::Metrics;
pub use monitor::{Monitor, RedisCommand};
pub use node::Node;
pub use postgres::{POSTGRES_PASSWORD, Postgres};
pub use process::{Process, Signal, free_port};
pub use proxy::{Flow, Links, Proxy};
pub use redis_server::{Redis, redis_program};
pub use serde_json::{Value, json};
pub use setup::{OPS_TOKEN, Setup, barricade};
pub use socket::Socket;
pub use throttle::Throttle;
pub use tokio_tungstenite::tungstenite;
pub use wait::{PATIENCE, eventually, until, within};
