//! Wires this folder's types together.

use std::rc::Rc;

use super::{Invitations, Matchmaker, Queue, RankedSeater, RematchOffers, Rematches, seating::Seater};
use crate::{cluster::ClusterParts, matches::Matches, settings};

pub struct MatchmakingParts {
    pub queue: Rc<Queue>,
    pub matchmaker: Rc<Matchmaker>,
    pub ranked: Rc<RankedSeater>,
    pub invitations: Rc<Invitations>,
    pub offers: Rc<RematchOffers>,
    pub rematches: Rc<Rematches>,
}

impl MatchmakingParts {
    pub fn new(
        cluster: &ClusterParts,
        matches: Rc<Matches>,
        settings: &settings::Matchmaking,
        fair_play: &settings::FairPlay,
    ) -> Self {
        let seater = Rc::new(Seater::new(cluster, matches, settings, fair_play));
        let offers = Rc::new(RematchOffers::new(cluster.store.clone(), cluster.tracker.clone()));
        let queue = Rc::new(Queue::new(cluster, offers.clone(), fair_play));
        Self {
            matchmaker: Rc::new(Matchmaker::new(cluster, queue.clone(), settings.clone())),
            ranked: Rc::new(RankedSeater::new(
                cluster.clock.clone(),
                cluster.messenger.clone(),
                queue.clone(),
                seater.clone(),
            )),
            invitations: Rc::new(Invitations::new(
                cluster.store.clone(),
                cluster.clock.clone(),
                cluster.tracker.clone(),
                seater.clone(),
                offers.clone(),
                settings,
            )),
            rematches: Rc::new(Rematches::new(
                cluster.store.clone(),
                cluster.tracker.clone(),
                queue.clone(),
                seater,
                offers.clone(),
            )),
            queue,
            offers,
        }
    }
}
