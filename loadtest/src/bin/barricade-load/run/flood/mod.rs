//! The `flood` scenario: times play beside strangers who send each of a few messages in turn.

pub mod long_match;
mod strangers;

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::ensure;
use serde_json::json;
use tokio_tungstenite::tungstenite::Message;

use self::strangers::Strangers;
use super::options::Options;
use super::pool::PlayerPool;
use super::trace::{Secs, times};
use super::window::{Measured, Window};
use crate::local::Cluster;
use crate::local::metrics::{self, Counts};
use crate::report::{Flood, FloodFigures, Traffic};

/// The first is no flood at all. The second costs a node the least, so the others are held against it.
const MESSAGES: [&str; 4] = ["nothing", "ping", "sync", "watch"];
/// Forwards and then backwards, so that a drift in the machine's speed favours none of them.
const ORDER: [usize; 8] = [0, 1, 2, 3, 3, 2, 1, 0];

/// What was seen while the strangers sent one message.
#[derive(Default)]
struct Seen {
    spans: Vec<Range<Secs>>,
    traffic: Traffic,
    limits_hit: Counts,
}

/// `id` is the finished match. Gives no `Flood` if the run is interrupted.
pub async fn measure(
    pool: &mut PlayerPool<'_>,
    options: &Options,
    cluster: &Cluster,
    id: &str,
) -> anyhow::Result<(Measured, Option<Flood>)> {
    pool.mix_ages(options.ageing_limit()).await?;
    pool.set_rate(options.asked_rate().expect("a flood has a rate"));
    pool.clear_backlog(options.grace).await?;
    let (target, count) = (cluster.target(), options.flood.strangers());
    let gap = Duration::from_secs(1) / options.connect_rate;
    let strangers = Strangers::start(&target.urls, count, options.flood.stranger_rate(), gap);
    let deadline = Instant::now() + gap * count + options.grace;
    let connected =
        pool.wait("adding strangers", count as usize, deadline, |_| strangers.connected()).await?;
    ensure!(
        connected == count as usize || pool.interrupted(),
        "only {connected} of {count} strangers could connect: see limits.sockets_per_node"
    );

    let window = Window::open(pool, options).await;
    let lost = metrics::counter(&cluster.nodes, metrics::FULL_REPAIRS).await?;
    let mut seen: [Seen; MESSAGES.len()] = Default::default();
    for index in ORDER {
        let limits_hit = metrics::counter(&cluster.nodes, metrics::LIMITS_HIT).await?;
        strangers.send(frame(MESSAGES[index], id));
        seen[index].spans.push(pool.play("measuring", options.duration / ORDER.len() as u32).await?);
        strangers.send(None);
        // What one flood held up must not count against the next.
        pool.clear_backlog(options.grace).await?;
        pool.pause("settling", options.duration / 80).await?;
        seen[index].traffic += strangers.take_traffic();
        let after = metrics::counter(&cluster.nodes, metrics::LIMITS_HIT).await?;
        for (limit, hits) in metrics::rise(&limits_hit, after) {
            *seen[index].limits_hit.entry(limit).or_default() += hits;
        }
    }
    let measured = window.close(pool).await;
    if pool.interrupted() {
        return Ok((measured, None));
    }
    let lost = metrics::rise(&lost, metrics::counter(&cluster.nodes, metrics::FULL_REPAIRS).await?);
    let flood = Flood {
        strangers: count,
        messages_per_sec_each: options.flood.stranger_rate(),
        match_actions: options.flood.match_actions(),
        messages: figures(pool, seen),
        leases_lost: lost.values().sum(),
    };
    Ok((measured, Some(flood)))
}

fn frame(message: &str, id: &str) -> Option<Message> {
    let json = match message {
        "nothing" => return None,
        "ping" => json!({"type": message}),
        _ => json!({"type": message, "match": id}),
    };
    Some(Message::text(json.to_string()))
}

/// An action belongs to the flood in which it was due, however late it arrived.
fn figures(pool: &PlayerPool<'_>, seen: [Seen; MESSAGES.len()]) -> Vec<FloodFigures> {
    let mut recorder = pool.recorder();
    let (in_flight, trace) = (recorder.in_flight(), &*recorder.trace());
    let times_in = |spans: &[Range<Secs>]| {
        let actions = trace.actions.iter().chain(&in_flight);
        times(actions.filter(|action| spans.iter().any(|span| span.contains(&action.due))))
    };
    let beside_ping = times_in(&seen[1].spans).at(0.99);
    let figures = |(message, Seen { spans, traffic, limits_hit })| {
        let (times, secs) = (times_in(&spans), spans.iter().map(|span| span.end - span.start).sum::<f64>());
        // The last readings may be missing, so each span has a rate of its own.
        let rates: Vec<_> = spans.iter().filter_map(|span| trace.commands_per_sec(span)).collect();
        FloodFigures {
            message,
            secs,
            action_to_opponent_ms: times.percentiles(),
            p99_over_ping: times.at(0.99).zip(beside_ping).map(|(p99, ping)| p99 / ping),
            traffic,
            redis_commands_per_sec: (!rates.is_empty())
                .then(|| rates.iter().sum::<f64>() / rates.len() as f64),
            limits_hit,
        }
    };
    MESSAGES.into_iter().zip(seen).map(figures).collect()
}
