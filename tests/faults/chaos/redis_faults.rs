//! How each fault of Redis, or of the way to it, is done and undone.

use std::time::Duration;

use barricade_testkit::{Deployment, Flow, Links, Proxy, Signal, Topology, until};
use tokio::time::sleep;

use super::{
    impact::Impact,
    schedule::{Blow, Fault, OF_CLOCKS, OF_LINKS, OF_PACE},
};
use crate::{
    checker::evidence::Effect,
    timing::{countdown, lease},
};

/// `proxies` has one for each node where there is a single Redis.
pub async fn deal(redis: &mut Deployment, proxies: &[Proxy], blow: Blow) -> Impact {
    match blow.fault {
        fault if OF_LINKS.contains(&fault) => hit_link(redis, proxies, blow).await,
        fault if OF_PACE.contains(&fault) => hold_back(redis, blow).await,
        fault if OF_CLOCKS.contains(&fault) => step_clock(redis, blow).await,
        _ => hit_primary(redis, blow).await,
    }
}

async fn hit_link(redis: &mut Deployment, all: &[Proxy], Blow { fault, lot, .. }: Blow) -> Impact {
    let one = &all[lot % all.len()..][..1];
    let hold = async |proxies: &[Proxy], flow, time| {
        proxies.iter().for_each(|proxy| proxy.set(flow));
        sleep(time).await;
        proxies.iter().for_each(|proxy| proxy.set(Flow::Open));
    };
    match fault {
        Fault::RedisAway => {
            hold(all, Flow::Refused, countdown() * 9 / 8).await;
            return Impact::until_now(Effect::Pause, Effect::Restart);
        }
        Fault::RedisStalled => {
            hold(all, Flow::Stalled, lease() * 3).await;
            return Impact::until_now(Effect::Pause, Effect::Pause);
        }
        Fault::RedisRestart => {
            redis.servers[0].kill();
            sleep(lease() * (lot % 3) as u32).await;
            let impact = Impact::until_now(Effect::Restart, Effect::Restart);
            redis.servers[0].restart().await;
            return impact;
        }
        Fault::NodeCutOff => hold(one, Flow::Stalled, lease() * 2).await,
        Fault::PubSubLossy => hold(one, Flow::LosingMessages, lease() / 2).await,
        Fault::PubSubCut => until("a subscription", async || one[0].cut(Links::PubSub) > 0).await,
        _ => until("a subscription", async || one[0].silence(Links::PubSub) > 0).await,
    }
    Impact::partial()
}

/// Stops a primary, or leaves it a thirtieth to a tenth of its time.
async fn hold_back(redis: &Deployment, Blow { fault, lot, .. }: Blow) -> Impact {
    let primaries = redis.primaries().await;
    let primary = &redis.servers[primaries[lot % primaries.len()]];
    let is_alone = redis.topology == Topology::Single;
    let (hold, time) = match fault {
        Fault::RedisHangs if is_alone => (primary.stall(), lease() * 4 / 3),
        // Too short for a failover, unless the machine is busy.
        Fault::RedisHangs => (primary.stall(), lease() * 2 / 3),
        _ => {
            let stopped = Duration::from_millis(18 + lot as u64 % 41);
            (primary.throttle(Duration::from_millis(2), stopped), lease() * 4 / 3)
        }
    };
    sleep(time).await;
    drop(hold);
    redis.replicated().await;
    match fault {
        _ if !is_alone => Impact::partial(),
        Fault::RedisHangs => Impact::until_now(Effect::Pause, Effect::Pause),
        _ => Impact::until_now(Effect::Run, Effect::Pause),
    }
}

/// By half a minute to five.
async fn step_clock(redis: &mut Deployment, Blow { fault, lot, .. }: Blow) -> Impact {
    let secs = 30 + lot as i64 % 271;
    redis.servers[0].step_clock(if fault == Fault::ClockStepsBack { -secs } else { secs }).await;
    Impact::until_now(Effect::Run, Effect::Run)
}

async fn hit_primary(redis: &mut Deployment, Blow { fault, lot, .. }: Blow) -> Impact {
    redis.replicated().await;
    let primaries = redis.primaries().await;
    let [primary, next] = [lot, lot + 1].map(|lot| primaries[lot % primaries.len()]);
    match fault {
        Fault::SlotMigration => {
            for slot in redis.active_slots(primary).await.into_iter().take(60) {
                redis.migrate(slot, primary, next).await;
            }
        }
        Fault::Switchover => redis.switch_over(primary).await,
        _ => {
            if fault == Fault::PrimaryDiesAhead {
                redis.cut_replication(primary).await;
                sleep(Duration::from_millis(500)).await;
            }
            let signal = if fault == Fault::PrimaryHangs { Signal::Stop } else { Signal::Kill };
            redis.fail_over(primary, signal).await;
            redis.rejoin(primary).await;
        }
    }
    redis.replicated().await;
    Impact::partial()
}
