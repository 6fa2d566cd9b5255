//! Wires this folder's types together, and starts its background task.

use std::rc::Rc;

use super::{Accounts, Confirmations, Guests, Recovery, Renames, guest_removal::GuestRemoval};
use crate::{
    cluster::ClusterParts,
    matches::MatchReader,
    settings::{LiveLimits, Settings},
};

pub struct AccountParts {
    pub accounts: Rc<Accounts>,
    pub confirmations: Rc<Confirmations>,
    pub recovery: Rc<Recovery>,
    pub renames: Rc<Renames>,
    pub guests: Rc<Guests>,
    guest_removal: Rc<GuestRemoval>,
}

impl AccountParts {
    pub fn new(
        cluster: &ClusterParts,
        reader: Rc<MatchReader>,
        settings: &Settings,
        limits: &LiveLimits,
    ) -> std::io::Result<Self> {
        let (ClusterParts { store, clock, .. }, rules) = (cluster, &settings.accounts);
        let accounts = Accounts::from_parts(cluster, settings, limits)?;
        let renames = Rc::new(Renames::new(cluster, accounts.clone(), reader, rules));
        Ok(Self {
            confirmations: Rc::new(Confirmations::new(store.clone(), clock.clone(), accounts.clone())),
            recovery: Rc::new(Recovery::new(store.clone(), clock.clone(), accounts.clone())),
            guests: Rc::new(Guests::new(cluster, accounts.clone(), renames.clone(), rules)),
            guest_removal: Rc::new(GuestRemoval::new(cluster, accounts.clone(), rules)),
            renames,
            accounts,
        })
    }

    pub fn start(&self, cluster: &ClusterParts) {
        cluster.supervisor.spawn("guest removal", self.guest_removal.clone().run());
    }
}
