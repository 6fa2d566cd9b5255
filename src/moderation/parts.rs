//! Wires this folder's types together, and starts its background tasks.

use std::rc::Rc;

use super::{Analyst, AuditLog, BanList, ReportQueue, Sanctions, Staff, Undo, census};
use crate::{accounts::Accounts, cluster::ClusterParts, matches::MatchReader};

pub struct ModerationParts {
    pub audit: Rc<AuditLog>,
    pub staff: Rc<Staff>,
    pub sanctions: Rc<Sanctions>,
    pub bans: Rc<BanList>,
    pub reports: Rc<ReportQueue>,
    pub undo: Rc<Undo>,
    pub analyst: Rc<Analyst>,
}

impl ModerationParts {
    pub fn new(cluster: &ClusterParts, accounts: Rc<Accounts>, reader: Rc<MatchReader>) -> Self {
        let store = &cluster.store;
        let audit = Rc::new(AuditLog::new(store.clone(), cluster.clock.clone()));
        let sanctions = Rc::new(Sanctions::new(cluster, accounts.clone(), reader.clone()));
        Self {
            staff: Rc::new(Staff::new(store.clone(), accounts)),
            bans: Rc::new(BanList::new(cluster, audit.clone(), sanctions.clone())),
            reports: Rc::new(ReportQueue::new(store.clone())),
            undo: Rc::new(Undo::new(cluster, reader)),
            analyst: Rc::new(Analyst::new(store.clone())),
            audit,
            sanctions,
        }
    }

    pub fn start(&self, cluster: &ClusterParts) {
        let ClusterParts { store, clock, membership, supervisor, .. } = cluster;
        supervisor.spawn("undos", self.undo.clone().keep_finishing());
        supervisor.spawn("bans", self.bans.clone().keep_current());
        supervisor.spawn("census", census::keep_counting(store.clone(), clock.clone(), membership.clone()));
    }
}
