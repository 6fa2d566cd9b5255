//! The ratios that a comparison reports, and their targets.

use super::measures::{CPU, MATCH_CPU, MEMORY, Measure, P50, P99, SEATED_P50, SEATED_P99};
use super::options::Peer::{self, Barricade, Colyseus, Relay};
use super::setup::{CLUSTER, CROSS_NODE, FEW, FSYNC, IDLE, MANY, ONE_NODE, ONE_REDIS, STORING, WHOLE};

/// A setup's name, and its peer.
pub type Key = (&'static str, Peer);
/// What is divided by what.
type Pair = [Key; 2];

const PEERS: Pair = [(ONE_NODE, Barricade), (ONE_NODE, Colyseus)];
const IDLE_PEERS: Pair = [(IDLE, Barricade), (IDLE, Colyseus)];
const STORING_PEERS: Pair = [(CROSS_NODE, Barricade), (STORING, Colyseus)];
const WHOLE_PEERS: Pair = [(WHOLE, Barricade), (WHOLE, Colyseus)];
const NODES: Pair = [(CROSS_NODE, Barricade), (ONE_NODE, Barricade)];
const SCALES: Pair = [(MANY, Barricade), (FEW, Barricade)];
const STORES: Pair = [(CLUSTER, Barricade), (ONE_REDIS, Barricade)];
const SYNCING: Pair = [(FSYNC, Barricade), (ONE_NODE, Colyseus)];
const RELAY: Pair = [(ONE_NODE, Relay), (ONE_NODE, Colyseus)];

/// A name, a measure, whose it is, and its upper limit.
pub const RATIOS: [(&str, Measure, Pair, Option<f64>); 19] = [
    ("CPU per action, against Colyseus", CPU, PEERS, Some(0.65)),
    ("Median action to opponent, against Colyseus", P50, PEERS, Some(2.0)),
    ("p99 action to opponent, against Colyseus", P99, PEERS, Some(0.15)),
    ("Memory per socket, against Colyseus", MEMORY, PEERS, Some(0.65)),
    ("Memory per idle socket, against Colyseus", MEMORY, IDLE_PEERS, Some(0.65)),
    ("CPU per action across nodes, against one node", CPU, NODES, Some(1.5)),
    ("CPU per action with ten times the matches", CPU, SCALES, Some(1.2)),
    ("CPU per action on Redis Cluster, against one Redis", CPU, STORES, Some(1.1)),
    ("CPU per action with appendfsync always, against Colyseus", CPU, SYNCING, None),
    ("CPU per action across nodes, against the storing Colyseus", CPU, STORING_PEERS, None),
    ("Median action across nodes, against the storing Colyseus", P50, STORING_PEERS, None),
    ("p99 action across nodes, against the storing Colyseus", P99, STORING_PEERS, None),
    ("CPU per whole match, against Colyseus", MATCH_CPU, WHOLE_PEERS, None),
    ("Median wait for a seat, against Colyseus", SEATED_P50, WHOLE_PEERS, None),
    ("p99 wait for a seat, against Colyseus", SEATED_P99, WHOLE_PEERS, None),
    ("Median action in whole matches, against Colyseus", P50, WHOLE_PEERS, None),
    ("p99 action in whole matches, against Colyseus", P99, WHOLE_PEERS, None),
    ("The relay's CPU per action, against Colyseus", CPU, RELAY, None),
    ("The relay's memory per socket, against Colyseus", MEMORY, RELAY, None),
];
