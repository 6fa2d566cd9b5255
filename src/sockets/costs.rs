//! Charges a socket for the requests that cost more than a pong, and refuses what it or the node cannot afford.
//!
//! Half of the node's budget is kept for clients that ask at an ordinary pace, so a flood spends only the
//! other half, and a newcomer is served beside it.

use std::{rc::Rc, time::Duration};

use super::{registry::SocketRegistry, socket::Socket};
use crate::{
    cost::{ENCODING, Rate, STORE_CALL, Spent, kib_of},
    metrics::ExtraLimit,
    protocol::Refusal,
    settings::{FromLimits, Limits, LiveLimits},
};

/// By default, the ordinary pace is one costly request in 2 s, after a burst of eight.
const MESSAGES_PER_ORDINARY_REQUEST: f64 = 40.0;
const ORDINARY_BURST_SECS: f64 = 16.0;
const BURST_SECS: f64 = 2.0;

#[derive(Clone, Copy)]
pub struct Cost {
    /// The size of the answer, which the socket pays for.
    pub kib: u64,
    /// All the work, which the node pays for.
    pub units: u64,
}

impl Cost {
    pub const fn store_calls(calls: u64) -> Self {
        Self { kib: 0, units: calls * STORE_CALL }
    }

    /// A state that is encoded once for many sockets.
    pub fn shared_state(actions: u64) -> Self {
        Self { kib: kib_of(actions), units: 1 + kib_of(actions) }
    }

    /// A state that is fetched and encoded for this request.
    pub fn fresh_state(actions: u64) -> Self {
        Self { kib: kib_of(actions), units: STORE_CALL + ENCODING * (1 + kib_of(actions)) }
    }
}

/// How much of the node's budget a request may use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// A player's own business, at an ordinary pace. It is part of play, and the node does not count it.
    Player,
    Ordinary,
    /// Faster than the ordinary pace.
    Repeating,
}

struct Rates {
    ordinary_pace: Rate,
    socket: Rate,
    node: Rate,
}

impl Rates {
    fn new(limits: &Limits) -> Self {
        let messages = f64::from(limits.messages_per_sec);
        Self {
            ordinary_pace: Rate::new(messages / MESSAGES_PER_ORDINARY_REQUEST, ORDINARY_BURST_SECS),
            socket: Rate::new(messages, BURST_SECS),
            node: Rate::new(limits.cost_per_sec.into(), BURST_SECS),
        }
    }
}

pub struct Costs {
    registry: Rc<SocketRegistry>,
    rates: FromLimits<Rates>,
    node_spent: Spent,
}

impl Costs {
    pub fn new(registry: Rc<SocketRegistry>, limits: LiveLimits) -> Self {
        Self { registry, rates: FromLimits::new(limits, Rates::new), node_spent: Spent::default() }
    }

    /// A player's tabs share one pace, or each account would be worth sixteen.
    fn with_pace<T>(&self, socket: &Socket, read: impl FnOnce(&Spent) -> T) -> T {
        let player = socket.player.and_then(|id| self.registry.player(id));
        read(player.as_ref().map_or(&socket.costly_requests, |player| &player.costly_requests))
    }

    /// Counts a request and charges for it. A refused one counts too, so a flood never looks ordinary.
    pub fn admit(&self, socket: &Socket, cost: Cost, is_own: bool) -> Result<Standing, Refusal> {
        let rates = self.rates.get();
        let standing = self.with_pace(socket, |requests| {
            if rates.ordinary_pace.wait_for(requests, 1).is_some() {
                rates.ordinary_pace.empty(requests);
                return Standing::Repeating;
            }
            rates.ordinary_pace.spend(requests, 1);
            if is_own { Standing::Player } else { Standing::Ordinary }
        });
        self.charge(socket, cost, standing).map(|()| standing)
    }

    pub fn charge(&self, socket: &Socket, cost: Cost, standing: Standing) -> Result<(), Refusal> {
        let rates = self.rates.get();
        let refuse = |limit, message, wait: Duration| {
            let until_ordinary = self.with_pace(socket, |requests| rates.ordinary_pace.wait_for(requests, 1));
            Err(Refusal::past_limit(limit, message, wait.max(until_ordinary.unwrap_or_default())))
        };
        if let Some(wait) = rates.socket.wait_for(&socket.kib_sent, 1).filter(|_| cost.kib > 0) {
            return refuse(ExtraLimit::CostPerSocket, "That is too much to ask for. Slow down.", wait);
        }
        if standing != Standing::Player {
            let half = rates.node.burst() / 2;
            // Even a cost above the whole budget must be payable, by a debt.
            let needed = cost.units.min(half / 2) + if standing == Standing::Repeating { half } else { 0 };
            if let Some(wait) = rates.node.wait_for(&self.node_spent, needed) {
                return refuse(ExtraLimit::CostPerNode, "The node is busy. Try again in a moment.", wait);
            }
            self.charge_node(cost.units);
        }
        rates.socket.spend(&socket.kib_sent, cost.kib);
        Ok(())
    }

    /// For work that is done already.
    pub fn charge_node(&self, units: u64) {
        self.rates.get().node.spend(&self.node_spent, units);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{cluster::testing::settings, sockets::testing::socket};

    fn costs() -> Costs {
        let limits = settings(&[]).limits;
        Costs::new(Rc::new(SocketRegistry::new(limits.clone())), limits.into())
    }

    #[tokio::test(start_paused = true)]
    async fn a_flood_gets_the_nodes_rate_and_a_newcomer_is_served_beside_it() {
        let (costs, long) = (costs(), Cost::shared_state(2000));
        let flood = Vec::from_iter((0..1000).map(|_| socket(None)));
        let mut served = 0;
        for tick in 0..100 {
            served += flood.iter().filter(|socket| costs.admit(socket, long, false).is_ok()).count();
            assert_eq!(costs.admit(&socket(None), long, true), Ok(Standing::Player));
            if tick > 10 {
                assert_eq!(costs.admit(&socket(None), long, false), Ok(Standing::Ordinary));
            }
            tokio::time::advance(Duration::from_millis(50)).await;
        }
        // Five seconds and half of the burst, at 4,000 a second and 11 each, less the newcomers' share.
        assert!((2000..2200).contains(&served), "{served}");
    }

    #[tokio::test(start_paused = true)]
    async fn a_socket_pays_by_size_and_is_served_again_when_it_was_told() {
        let (costs, socket, long) = (costs(), socket(None), Cost::shared_state(2000));
        let answers = [(); 5].map(|()| costs.admit(&socket, long, false));
        assert_eq!(answers.each_ref().map(Result::is_ok), [true, true, true, true, false]);
        assert!(costs.admit(&socket, Cost::shared_state(60), false).is_ok());
        tokio::time::advance(answers[4].clone().unwrap_err().retry_after.unwrap()).await;
        assert!(costs.admit(&socket, long, false).is_ok());
    }
}
