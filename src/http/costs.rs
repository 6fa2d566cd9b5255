//! What HTTP requests may cost: each address has a budget, and what is costly shares one more.

use std::{rc::Rc, time::Duration};

use actix_web::HttpRequest;
use tokio::time::sleep;

use crate::{
    accounts::Network,
    cost::{Ledger, Rate, STORE_CALL, Spent},
    metrics::ExtraLimit,
    model::PlayerId,
    protocol::Refusal,
    settings::{FromLimits, Limits},
};

const NODE_BURST_SECS: f64 = 2.0;
/// Enough for all of an address's sockets to come back at once. A page asks for its session first, and so pays twice.
const ADDRESS_BURST_SECS: f64 = 10.0;
const MAX_WAIT: Duration = Duration::from_secs(2);
/// A player's presence is stored, their record and their match are read, and later they leave again.
const ARRIVAL: u64 = 16 * STORE_CALL;
const FREE_ARRIVALS_PER_SEC: f64 = 0.5;

pub struct Costs {
    node_rate: Rate,
    node_spent: Spent,
    addresses: Option<Ledger<Network>>,
    free_arrivals: Ledger<PlayerId>,
}

impl Costs {
    pub fn new(limits: &Limits) -> Self {
        let address_rate = Rate::new(limits.cost_per_ip.into(), ADDRESS_BURST_SECS);
        let all_tabs_secs = limits.sockets_per_player as f64 / FREE_ARRIVALS_PER_SEC;
        Self {
            node_rate: Rate::new(limits.cost_per_sec.into(), NODE_BURST_SECS),
            node_spent: Spent::default(),
            addresses: limits.per_ip.then(|| Ledger::new(address_rate)),
            free_arrivals: Ledger::new(Rate::new(FREE_ARRIVALS_PER_SEC, all_tabs_secs)),
        }
    }

    pub fn of(request: &HttpRequest) -> Rc<Self> {
        request.app_data::<FromLimits<Self>>().expect("the public listener is given the costs").get()
    }

    /// For any request that is about to use the store.
    pub fn admit(&self, from: Network) -> Result<(), Refusal> {
        if let Some(wait) = self.addresses.as_ref().and_then(|addresses| addresses.wait_for(from)) {
            return Err(Refusal::past_limit(
                ExtraLimit::CostPerIp,
                "Too many requests from your address.",
                wait,
            ));
        }
        self.charge_address(from, STORE_CALL);
        Ok(())
    }

    /// For a player who opens a socket. That is free unless they keep doing it, and then it waits its turn.
    pub async fn admit_arrival(&self, from: Network, player: PlayerId) -> Result<(), Refusal> {
        if self.free_arrivals.wait_for(player).is_none() {
            self.free_arrivals.spend(player, 1);
        } else if let Some(wait) = self.reserve(from, ARRIVAL)? {
            sleep(wait).await;
        }
        Ok(())
    }

    /// Charges for costly work that is still to do, and returns how long that must wait for its turn.
    pub fn reserve(&self, from: Network, units: u64) -> Result<Option<Duration>, Refusal> {
        let wait = self.node_rate.wait_for(&self.node_spent, 1);
        if let Some(wait) = wait.filter(|&wait| wait > MAX_WAIT) {
            return Err(Refusal::past_limit(
                ExtraLimit::CostPerNode,
                "The node is busy. Try again in a moment.",
                wait,
            ));
        }
        self.charge(from, units);
        Ok(wait)
    }

    pub fn charge(&self, from: Network, units: u64) {
        self.node_rate.spend(&self.node_spent, units);
        self.charge_address(from, units);
    }

    fn charge_address(&self, from: Network, units: u64) {
        self.addresses.iter().for_each(|addresses| addresses.spend(from, units));
    }
}

#[cfg(test)]
mod tests {
    use std::net::IpAddr;

    use super::*;
    use crate::cluster::testing::settings;

    fn network(host: u8) -> Network {
        IpAddr::from([192, 0, 2, host]).into()
    }

    #[tokio::test(start_paused = true)]
    async fn an_address_spends_only_its_own_budget() {
        let costs = Costs::new(&settings(&[]).limits);
        assert_eq!((0..9999).filter(|_| costs.admit(network(1)).is_ok()).count(), 2500);
        assert!(costs.admit(network(2)).is_ok());
    }

    #[tokio::test(start_paused = true)]
    async fn costly_work_runs_at_once_then_waits_and_then_is_refused() {
        let costs = Costs::new(&settings(&[]).limits);
        let waits = [(); 5]
            .map(|()| costs.reserve(network(1), 4000).ok().map(|wait| wait.map(|wait| wait.as_secs())));
        assert_eq!(waits, [Some(None), Some(None), Some(Some(0)), Some(Some(1)), None]);
    }
}
