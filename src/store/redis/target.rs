//! Where Redis is: the URL, taken apart. Nothing here prints a password.

use std::{fmt, time::Duration};

use percent_encoding::percent_decode_str;
use redis::{
    Client, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, RedisConnectionInfo, RedisResult,
    TlsCertificates, io::tcp::TcpSettings,
};

use crate::{settings, store::StoreError};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Topology {
    Single,
    Sentinel { service: String },
    Cluster,
}

#[derive(Clone, Default)]
pub struct Login {
    username: Option<String>,
    password: Option<String>,
    database: i64,
}

pub struct Target {
    pub topology: Topology,
    /// The server, the Sentinels, or some of the cluster's nodes. Never empty.
    pub addresses: Vec<Address>,
    pub login: Login,
    pub sentinel_login: Login,
    tls: bool,
    authorities: Option<Vec<u8>>,
}

impl Target {
    pub fn new(url: &str, settings: &settings::Store) -> Result<Self, StoreError> {
        let mut target = Self::parse(url.trim())
            .map_err(|problem| StoreError::Unusable(format!("store.redis_url {problem}")))?;
        target.sentinel_login.username = settings.sentinel_username.clone();
        target.sentinel_login.password =
            settings.sentinel_password.as_ref().map(|secret| secret.expose().into());
        if let Some(path) = &settings.ca_file {
            let unusable = |error| StoreError::Unusable(format!("store.ca_file {}: {error}", path.display()));
            target.authorities = Some(std::fs::read(path).map_err(unusable)?);
        }
        Ok(target)
    }

    fn parse(url: &str) -> Result<Self, &'static str> {
        const SCHEMES: &str =
            "must start with redis://, redis+sentinel:// or redis+cluster:// (rediss for TLS)";
        let (scheme, rest) = url.split_once("://").ok_or(SCHEMES)?;
        let scheme = scheme.to_ascii_lowercase();
        let (transport, kind) = scheme.split_once('+').unwrap_or((&scheme, ""));
        let (credentials, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (hosts, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (topology, database, usual_port) = match (transport, kind) {
            ("redis" | "rediss", "") => (Topology::Single, path, 6379),
            ("redis" | "rediss", "cluster") => (Topology::Cluster, path, 6379),
            ("redis" | "rediss", "sentinel") => match path.split_once('/').unwrap_or((path, "")) {
                ("", _) => return Err("must name the service, as in redis+sentinel://host:26379/SERVICE"),
                (service, database) => (Topology::Sentinel { service: service.into() }, database, 26379),
            },
            _ => return Err(SCHEMES),
        };
        let database = match database {
            "" => 0,
            number => number.parse::<u16>().map_err(|_| "may end only in a database number")?.into(),
        };
        let addresses: Option<Vec<_>> =
            hosts.split(',').map(|host| Address::parse(host, usual_port)).collect();
        let addresses = addresses.ok_or("must give each server as host or host:port")?;
        match topology {
            Topology::Single if addresses.len() > 1 => {
                return Err("names several servers, which needs redis+sentinel:// or redis+cluster://");
            }
            Topology::Cluster if database != 0 => {
                return Err("names a database, but Redis Cluster has only 0");
            }
            _ => {}
        }
        let (username, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let decode =
            |text: &str| (!text.is_empty()).then(|| percent_decode_str(text).decode_utf8_lossy().into());
        let login = Login { username: decode(username), password: decode(password), database };
        let tls = transport == "rediss";
        Ok(Self { topology, addresses, login, sentinel_login: Login::default(), tls, authorities: None })
    }

    /// As a URL.
    pub fn without_login(&self) -> String {
        let (scheme, database) = (if self.tls { "rediss" } else { "redis" }, self.login.database);
        match &self.topology {
            Topology::Single => format!("{scheme}://{self}/{database}"),
            Topology::Sentinel { service } => format!("{scheme}+sentinel://{self}/{service}/{database}"),
            Topology::Cluster => format!("{scheme}+cluster://{self}"),
        }
    }

    pub fn tcp() -> TcpSettings {
        let keepalive = socket2::TcpKeepalive::new().with_time(Duration::from_secs(15));
        TcpSettings::default().set_nodelay(true).set_keepalive(keepalive)
    }

    pub fn certificates(&self) -> Option<TlsCertificates> {
        let root_cert = self.authorities.clone().filter(|_| self.tls);
        root_cert.is_some().then_some(TlsCertificates { client_tls: None, root_cert })
    }

    pub fn info(&self, address: &Address, login: &Login) -> RedisResult<ConnectionInfo> {
        let Address { host, port } = address.clone();
        let address = match self.tls {
            true => ConnectionAddr::TcpTls { host, port, insecure: false, tls_params: None },
            false => ConnectionAddr::Tcp(host, port),
        };
        let mut redis = RedisConnectionInfo::default().set_db(login.database).set_skip_set_lib_name();
        if let Some(username) = &login.username {
            redis = redis.set_username(username);
        }
        if let Some(password) = &login.password {
            redis = redis.set_password(password);
        }
        Ok(address.into_connection_info()?.set_redis_settings(redis).set_tcp_settings(Self::tcp()))
    }

    pub fn client(&self, address: &Address, login: &Login) -> RedisResult<Client> {
        let info = self.info(address, login)?;
        match self.certificates() {
            Some(certificates) => Client::build_with_tls(info, certificates),
            None => Client::open(info),
        }
    }
}

impl Address {
    fn parse(text: &str, usual_port: u16) -> Option<Self> {
        let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((host, port)) => (host, port.parse().ok()?),
            None => (text, usual_port),
        };
        let host = host.trim_start_matches('[').trim_end_matches(']');
        let is_host =
            !host.is_empty() && host.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._:".contains(&b));
        is_host.then(|| Self { host: host.into(), port })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.addresses.iter().map(Address::to_string).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_url_is_understood() {
        let target = Target::parse("rediss+sentinel://ada:p%40ss/w@a,[::1]:26380/games/2").unwrap();
        assert_eq!(target.topology, Topology::Sentinel { service: "games".into() });
        assert_eq!((target.to_string().as_str(), target.tls), ("a:26379,::1:26380", true));
        let Login { username, password, database } = target.login;
        assert_eq!((username.as_deref(), password.as_deref(), database), (Some("ada"), Some("p@ss/w"), 2));
        assert_eq!(Target::parse("redis+cluster://a:7000,b:7001").unwrap().topology, Topology::Cluster);
        assert_eq!(Target::parse("redis://:secret@a").unwrap().to_string(), "a:6379");
    }

    #[test]
    fn a_url_that_cannot_work_is_refused() {
        for url in [
            "a:6379",
            "http://a",
            "redis://",
            "redis://a,b",
            "redis://a:x",
            "redis+sentinel://a",
            "redis://a/x",
        ] {
            assert!(Target::parse(url).is_err(), "{url}");
        }
    }
}
