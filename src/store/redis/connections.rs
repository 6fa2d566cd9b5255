//! One generation of connections to Redis: a shared, multiplexed one for nearly everything, and a
//! pool for each primary, for calls that would hold the shared one up.

use std::{
    cell::{Cell, RefCell},
    ops::RangeInclusive,
    rc::Rc,
    time::Duration,
};

use deadpool_redis::{Manager, Pool};
use foldhash::{HashMap, HashSet};
use futures_util::future::join_all;
use redis::{
    AsyncConnectionConfig, Cmd, InfoDict, RedisResult, Value,
    aio::{ConnectionLike, MultiplexedConnection},
    cluster::ClusterClientBuilder,
    cluster_async::ClusterConnection,
    cluster_routing::{Route, RoutingInfo, SingleNodeRoutingInfo, Slot, SlotAddr},
    cmd, from_redis_value,
};
use tokio::time::Instant;

use super::{
    errors::failure,
    quirks::Quirks,
    rewinds::Sighting,
    sentinel,
    shard::ShardConnection,
    target::{Address, Target, Topology},
};

/// Short, so that a server that hangs delays the next attempt little.
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
/// A replica that has been silent for longer is not worth waiting for.
const MAX_REPLICA_LAG_SECS: u64 = 2;

enum Shared {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection<ShardConnection>),
}

#[derive(Clone)]
pub struct Primary {
    pub address: Address,
    pub pool: Pool,
    pub has_replica: bool,
    replication_id: Option<String>,
    /// It did not answer the last survey.
    is_silent: bool,
    /// Empty outside Redis Cluster.
    slots: Rc<HashSet<Slot>>,
}

pub struct Connections {
    shared: Shared,
    primaries: RefCell<Vec<Primary>>,
    pool_size: usize,
    answered_at: Cell<Option<Instant>>,
}

/// Deadlines are set by the caller, around whole calls.
fn config() -> AsyncConnectionConfig {
    AsyncConnectionConfig::new().set_connection_timeout(Some(CONNECT_TIMEOUT)).set_response_timeout(None)
}

pub fn cluster_client(target: &Target, timeout: Duration) -> RedisResult<ClusterClientBuilder> {
    let seeds = target.addresses.iter().map(|address| target.info(address, &target.login));
    let builder = ClusterClientBuilder::new(seeds.collect::<RedisResult<Vec<_>>>()?)
        .tcp_settings(Target::tcp())
        .connection_timeout(CONNECT_TIMEOUT / 2)
        // After the caller's own deadline, since the client drops a connection on which a call timed out.
        .response_timeout(timeout + CONNECT_TIMEOUT / 2)
        .min_retry_wait(10)
        .max_retry_wait(100)
        .retries(8);
    Ok(match target.certificates() {
        Some(certificates) => builder.certs(certificates),
        None => builder,
    })
}

impl Connections {
    fn new(shared: Shared, pool_size: usize) -> Self {
        Self { shared, primaries: RefCell::default(), pool_size, answered_at: Cell::new(None) }
    }

    pub async fn to_cluster(target: &Target, pool_size: usize, timeout: Duration) -> RedisResult<Self> {
        let client = cluster_client(target, timeout)?.build()?;
        let connections = Self::new(Shared::Cluster(client.get_async_generic_connection().await?), pool_size);
        connections.survey(target).await.map(|()| connections)
    }

    pub async fn to_one_server(target: &Target, pool_size: usize) -> RedisResult<Self> {
        let address = match &target.topology {
            Topology::Sentinel { service } => sentinel::primary(target, service).await?,
            _ => target.addresses[0].clone(),
        };
        let client = target.client(&address, &target.login)?;
        let shared = Shared::Single(client.get_multiplexed_async_connection_with_config(&config()).await?);
        let connections = Self::new(shared, pool_size);
        connections.primaries.replace(vec![connections.primary_at(target, address)?]);
        connections.survey(target).await.map(|()| connections)
    }

    pub async fn call(&self, command: &Cmd) -> RedisResult<Value> {
        match &self.shared {
            Shared::Single(connection) => {
                let answer = connection.clone().req_packed_command(command).await?;
                self.answered_at.set(Some(Instant::now()));
                answer
            }
            Shared::Cluster(connection) => connection.clone().req_packed_command(command).await?,
        }
        .extract_error()
    }

    /// Finds out whether the one server is a cluster, by keys of many slots. Other failures show elsewhere.
    pub async fn find_quirks(&self, prefix: &str, quirks: &Quirks) {
        let keys: Vec<_> = (0..16).map(|number| format!("{prefix}:trial:{number}")).collect();
        let Err(error) = self.call(cmd("EVAL").arg("return").arg(keys.len()).arg(&keys)).await else {
            return;
        };
        quirks.note(&error);
        let reads = join_all(keys.iter().map(async |key| self.call(cmd("GET").arg(key)).await)).await;
        reads.iter().filter_map(|read| read.as_ref().err()).for_each(|error| quirks.note(error));
    }

    /// When the shared connection last answered. `None` for a cluster, where one shard speaks for no other.
    pub fn answered_at(&self) -> Option<Instant> {
        self.answered_at.get()
    }

    /// Waits, without a deadline, for a single server to answer all that it has been sent.
    pub async fn ping(&self) -> RedisResult<()> {
        if let Shared::Single(_) = self.shared {
            // A proxy that lost part of the stream would hand us the answer to another call.
            let token = rand::random::<u64>().to_string();
            if self.call(cmd("PING").arg(&token)).await? != Value::BulkString(token.into_bytes()) {
                return Err(failure("the connection is out of step", "PING got another's answer".into()));
            }
        }
        Ok(())
    }

    /// Seconds and microseconds on the server that holds `key`.
    pub async fn time_at(&self, key: &str) -> RedisResult<(u64, u64)> {
        let answer = match &self.shared {
            Shared::Single(_) => self.call(&cmd("TIME")).await?,
            Shared::Cluster(connection) => {
                let route = SingleNodeRoutingInfo::SpecificNode(Route::with_key(key, SlotAddr::Master));
                connection.clone().route_command(cmd("TIME"), RoutingInfo::SingleNode(route)).await?
            }
        };
        Ok(from_redis_value(answer.extract_error()?)?)
    }

    pub fn primaries(&self) -> Vec<Primary> {
        self.primaries.borrow().clone()
    }

    /// In the order of their addresses.
    pub fn sightings(&self) -> Vec<Sighting> {
        let sight = |primary: &Primary| Sighting {
            address: primary.address.to_string(),
            replication_id: primary.replication_id.clone(),
        };
        let mut sightings: Vec<_> = self.primaries.borrow().iter().map(sight).collect();
        sightings.sort_by(|a, b| a.address.cmp(&b.address));
        sightings
    }

    pub fn is_whole(&self) -> bool {
        self.primaries.borrow().iter().all(|primary| !primary.is_silent)
    }

    /// Reads the primary that held the key at the last survey.
    pub fn with_primary_of<T>(&self, key: &str, read: impl FnOnce(&Primary) -> Option<T>) -> Option<T> {
        self.primaries.borrow().get(self.shard_of(key)).and_then(read)
    }

    /// The place of the key's primary among them all, or their number if none held it.
    pub fn shard_of(&self, key: &str) -> usize {
        let (slot, primaries) = (Slot::for_key(key), self.primaries.borrow());
        let holds = |p: &Primary| p.slots.is_empty() || p.slots.contains(&slot);
        primaries.iter().position(holds).unwrap_or(primaries.len())
    }

    /// Finds the primaries and their replicas again. Fails if these connections should be replaced.
    pub async fn survey(&self, target: &Target) -> RedisResult<()> {
        let mut primaries = match &self.shared {
            Shared::Single(_) => self.primaries(),
            Shared::Cluster(_) => self.cluster_primaries(target).await?,
        };
        // While the Sentinels name none, the primary we have is the best there is.
        if let Topology::Sentinel { service } = &target.topology
            && let Ok(named) = sentinel::primary(target, service).await
            && named != primaries[0].address
        {
            return Err(failure("Sentinel names another primary", named.to_string()));
        }
        let is_cluster = matches!(self.shared, Shared::Cluster(_));
        let ask = |primary: &Primary| self.info(primary.address.clone(), "replication");
        let answers = join_all(primaries.iter().map(ask)).await;
        for (primary, info) in primaries.iter_mut().zip(answers) {
            primary.is_silent = info.as_ref().is_err_and(|error| error.code().is_none());
            if let Ok(info) = &info {
                primary.replication_id = info.get("master_replid");
            }
            primary.has_replica = match info {
                Ok(info) if info.get::<String>("role").as_deref() == Some("slave") => {
                    return Err(failure("the server is a replica", primary.address.to_string()));
                }
                Ok(info) => has_prompt_replica(&info),
                // An ACL may forbid INFO; these two topologies exist to have replicas.
                Err(error) if error.code().is_some() => is_cluster || target.topology != Topology::Single,
                Err(_) if is_cluster => primary.has_replica,
                Err(error) => return Err(error),
            };
        }
        self.primaries.replace(primaries);
        Ok(())
    }

    pub async fn info(&self, Address { host, port }: Address, section: &str) -> RedisResult<InfoDict> {
        let mut command = cmd("INFO");
        command.arg(section);
        let answer = match &self.shared {
            Shared::Single(_) => self.call(&command).await?,
            Shared::Cluster(connection) => {
                let route = RoutingInfo::SingleNode(SingleNodeRoutingInfo::ByAddress { host, port });
                let mut connection = connection.clone();
                // One shard that hangs must not fail the survey of the others.
                let answer =
                    tokio::time::timeout(CONNECT_TIMEOUT / 2, connection.route_command(command, route));
                answer.await.map_err(std::io::Error::from)??.extract_error()?
            }
        };
        Ok(from_redis_value(answer)?)
    }

    async fn cluster_primaries(&self, target: &Target) -> RedisResult<Vec<Primary>> {
        let rows: Vec<Vec<Value>> = from_redis_value(self.call(cmd("CLUSTER").arg("SLOTS")).await?)?;
        let (mut primaries, mut ids) = (Vec::<Primary>::new(), HashMap::default());
        for (slots, address, id) in rows.iter().filter_map(|row| slots_row(row, target)) {
            if ids.insert(address.to_string(), id).is_some_and(|other| other != id) {
                let advice =
                    format!("several are at {address}; set cluster-announce-hostname or -ip on each");
                return Err(failure("CLUSTER SLOTS does not tell its primaries apart", advice));
            }
            let slots = slots.filter_map(Slot::new);
            match primaries.iter_mut().find(|primary| primary.address == address) {
                Some(primary) => Rc::make_mut(&mut primary.slots).extend(slots),
                None => primaries
                    .push(Primary { slots: Rc::new(slots.collect()), ..self.primary_at(target, address)? }),
            }
        }
        Ok(primaries)
    }

    fn primary_at(&self, target: &Target, address: Address) -> RedisResult<Primary> {
        if let Some(known) = self.primaries.borrow().iter().find(|known| known.address == address) {
            return Ok(known.clone());
        }
        let info = target.client(&address, &target.login)?.get_connection_info().clone();
        // A whole pool may open at once, over TLS. The deadline of each call is limit enough.
        let pool = Pool::builder(Manager::new_with_config(info, config().set_connection_timeout(None))?)
            .max_size(self.pool_size)
            .build();
        let pool = pool.map_err(|error| failure("cannot make a pool", error.to_string()))?;
        let slots = Rc::default();
        Ok(Primary { address, pool, has_replica: false, replication_id: None, is_silent: false, slots })
    }
}

/// The slots, and their primary's address and id.
fn slots_row<'a>(
    row: &'a [Value],
    target: &Target,
) -> Option<(RangeInclusive<u16>, Address, Option<&'a Value>)> {
    let [first, last, Value::Array(primary), ..] = row else { return None };
    let slot = |value: &Value| from_redis_value(value.clone()).ok();
    let host: Option<String> = from_redis_value(primary.first()?.clone()).ok()?;
    let port = from_redis_value(primary.get(1)?.clone()).ok()?;
    // A server that does not know its own address is where we found it.
    let host = host.filter(|host| !matches!(host.as_str(), "" | "0.0.0.0" | "::")).unwrap_or_else(|| {
        target.addresses.iter().find(|seed| seed.port == port).unwrap_or(&target.addresses[0]).host.clone()
    });
    Some((slot(first)?..=slot(last)?, Address { host, port }, primary.get(2)))
}

fn has_prompt_replica(replication: &InfoDict) -> bool {
    (0..).map_while(|i| replication.get::<String>(&format!("slave{i}"))).any(|replica| {
        let lag = replica.split(',').find_map(|part| part.strip_prefix("lag=")?.parse::<u64>().ok());
        replica.contains("state=online") && lag.is_none_or(|lag| lag <= MAX_REPLICA_LAG_SECS)
    })
}
