//! Finds the primary through the Sentinels. Around a failover some of them still name the former
//! primary, which would take writes and lose them, and may have restarted empty.

use std::{collections::HashMap, time::Duration};

use futures_util::future::{join_all, select_ok};
use redis::{RedisResult, cmd};
use tokio::time::timeout;

use super::{
    errors::failure,
    target::{Address, Target},
};

/// How long the other Sentinels have once the first has answered.
const GRACE: Duration = Duration::from_millis(150);

struct Report {
    primary: Address,
    /// `None` where an ACL forbids asking.
    epoch: Option<u64>,
    /// This Sentinel is replacing the primary that it names.
    is_replacing: bool,
}

/// Asks every Sentinel at once. The highest epoch wins.
pub async fn primary(target: &Target, service: &str) -> RedisResult<Address> {
    let questions = target.addresses.iter().map(|sentinel| Box::pin(ask(target, sentinel, service)));
    let (first, others) = select_ok(questions).await?;
    let others = join_all(others.into_iter().map(|other| timeout(GRACE, other))).await;
    let priority = |report: &Report| (report.epoch, report.is_replacing);
    let higher = |best: Report, next: Report| if priority(&next) > priority(&best) { next } else { best };
    let Report { primary, is_replacing, .. } = others.into_iter().flatten().flatten().fold(first, higher);
    if is_replacing {
        return Err(failure("Sentinel is replacing the primary", primary.to_string()));
    }
    Ok(primary)
}

async fn ask(target: &Target, sentinel: &Address, service: &str) -> RedisResult<Report> {
    let client = target.client(sentinel, &target.sentinel_login)?;
    let mut connection = client.get_multiplexed_async_connection().await?;
    let found: Option<(String, u16)> =
        cmd("SENTINEL").arg("get-master-addr-by-name").arg(service).query_async(&mut connection).await?;
    let (host, port) = found.ok_or_else(|| failure("Sentinel knows no such service", service.into()))?;
    let about: HashMap<String, String> =
        cmd("SENTINEL").arg("master").arg(service).query_async(&mut connection).await.unwrap_or_default();
    let field = |name| about.get(name).map_or("", String::as_str);
    // `about` describes the former primary until the failover is over; `found` moves at the promotion.
    let is_replacing = field("flags").contains("failover_in_progress")
        && (field("ip"), field("port").parse()) == (&host, Ok(port));
    Ok(Report { primary: Address { host, port }, epoch: field("config-epoch").parse().ok(), is_replacing })
}
