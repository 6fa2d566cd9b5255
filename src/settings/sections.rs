//! One type for each section of the settings file.

use std::{collections::BTreeMap, net::IpAddr, path::PathBuf};

use ipnet::IpNet;
use serde::{Deserialize, Deserializer, de};

use super::Secret;

#[derive(Clone, Debug, Deserialize)]
pub struct Settings {
    pub server: Server,
    pub ops: Ops,
    pub log: Log,
    pub store: Store,
    pub archive: Archive,
    pub cluster: Cluster,
    pub drain: Drain,
    #[serde(rename = "match")]
    pub matches: Match,
    pub fair_play: FairPlay,
    pub matchmaking: Matchmaking,
    pub socket: Socket,
    pub accounts: Accounts,
    /// By id.
    #[serde(default)]
    pub oidc: BTreeMap<String, Provider>,
    pub site: Site,
    pub limits: Limits,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Server {
    pub listen: String,
    pub backlog: u32,
    #[serde(deserialize_with = "networks")]
    pub trusted_proxies: Vec<IpNet>,
    pub public_url: Option<String>,
    pub proxy_keep_alive_secs: u64,
}

impl Server {
    pub(crate) fn is_trusted_proxy(&self, address: IpAddr) -> bool {
        self.trusted_proxies.iter().any(|proxies| proxies.contains(&address.to_canonical()))
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Ops {
    pub listen: String,
    pub token: Option<Secret>,
    pub advertise: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Log {
    pub level: String,
    pub format: String,
    pub requests: bool,
    pub banner: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Store {
    pub data_dir: PathBuf,
    pub redis_url: Option<Secret>,
    pub sentinel_username: Option<String>,
    pub sentinel_password: Option<Secret>,
    pub ca_file: Option<PathBuf>,
    pub prefix: String,
    pub timeout_ms: u64,
    pub batch_ms: u64,
    pub pool_size: usize,
    pub replica_wait_ms: u64,
    pub retention_days: u64,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Archive {
    pub url: Option<Secret>,
    pub after_secs: u64,
    pub timeout_ms: u64,
    pub pool_size: u32,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Cluster {
    pub lease_ms: u64,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Drain {
    pub delay_secs: u64,
    pub spread_secs: u64,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Match {
    pub abandon_secs: u64,
    pub together_secs: u64,
    pub idle_forfeit_secs: u64,
    pub outage_hold_secs: u64,
    pub nudge_after_secs: u64,
    pub walk_away_after_secs: u64,
}

/// The default has every rule off.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct FairPlay {
    pub ranked_per_pair: usize,
    pub cool_down_secs: u64,
    pub name_filter: bool,
    #[serde(deserialize_with = "list")]
    pub refused_names: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub allowed_names: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Matchmaking {
    pub window: u32,
    pub window_per_sec: u32,
    pub confirm_secs: u64,
    pub wave_ms: u64,
    pub invite_secs: u64,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Socket {
    pub timeout_secs: u64,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Accounts {
    pub token_idle_secs: u64,
    pub network_key: Option<Secret>,
    pub password_sign_up: bool,
    pub guests: Option<bool>,
    pub guest_idle_secs: u64,
    pub rename_secs: u64,
    pub provider_timeout_ms: u64,
}

impl Accounts {
    pub(crate) fn allows_guests(&self) -> bool {
        self.guests.unwrap_or(self.password_sign_up)
    }
}

/// An OpenID Connect provider.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Provider {
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Option<Secret>,
    pub label: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Site {
    pub name: String,
    pub contact_url: Option<String>,
    pub terms_url: Option<String>,
    pub privacy_url: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Limits {
    pub per_ip: bool,
    pub messages_per_sec: u32,
    pub message_bytes: usize,
    pub body_bytes: usize,
    pub json_depth: usize,
    pub page_size: usize,
    pub unsent_messages: u32,
    pub sockets_per_player: usize,
    pub sockets_per_ip: usize,
    pub sockets_per_node: usize,
    pub connections_per_ip: usize,
    pub sign_ups_per_ip: u32,
    pub guests_per_ip: u32,
    pub exports_per_hour: u32,
    pub failed_sign_ins: u32,
    pub failed_sign_ins_per_ip: u32,
    pub failed_sign_in_secs: u64,
    pub hashes: usize,
    pub hashes_waiting: usize,
    pub reads: usize,
    pub reads_waiting: usize,
    pub cost_per_sec: u32,
    pub cost_per_ip: u32,
    pub request_secs: u64,
    pub match_actions: u64,
}

/// A list in a file, comma-separated in a variable.
fn list<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a list of texts in quotes")]
    enum Given {
        List(Vec<String>),
        Text(String),
    }
    let text = match Given::deserialize(from)? {
        Given::List(list) => list.join(","),
        Given::Text(text) => text,
    };
    Ok(text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect())
}

fn networks<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<IpNet>, D::Error> {
    let network = |item: String| {
        let parsed = item.parse().or_else(|_| item.parse::<IpAddr>().map(IpNet::from));
        parsed.map_err(|_| de::Error::custom(format!("{item:?} is not an address or a network")))
    };
    list(from)?.into_iter().map(network).collect()
}
