//! Starts the match of a pairing, once a socket of each player has answered a ping.

use std::{
    rc::Rc,
    time::{Duration, Instant},
};

use barricade_engine::{BySeat, Seat};
use futures_util::{StreamExt, stream::FuturesUnordered};

use super::pair::Pair;
use crate::{
    cluster::{Clock, ClusterParts, Health, Membership, Messenger, NodeMessage, NoticeBoard, Tracker},
    failpoint,
    lifecycle::{self, Pairing, Right, resolve_player},
    matches::{Labels, Matches, state::MatchState},
    metrics::{FairPlayEvent, METRICS},
    model::{
        Activity, Entrant, FriendlyBecause, Live, MatchId, MatchRecord, Player, PlayerId, Setup, Status,
    },
    protocol::Refusal,
    settings,
    store::{Result, Store, StoreError},
};

/// How much longer than a ping's own deadline another node has to report on it.
const REPORT_WITHIN: Duration = Duration::from_secs(1);
/// After this long, as on waking from a pause, an answered ping proves nothing.
const CONFIRMATION_LASTS: Duration = Duration::from_secs(4);

#[derive(Debug, PartialEq)]
pub enum Seated {
    Both,
    /// These players' sockets did not answer, or they are guests with a ticket.
    Absent(Vec<PlayerId>),
    /// One has blocked the other, or the queue has paired a bot with a person.
    Barred,
    /// A player's right was gone, or the pairing took too long.
    Nobody,
}

/// Draws who moves first.
pub fn in_random_order(mut pair: [(PlayerId, Right); 2]) -> Pairing {
    if rand::random() {
        pair.reverse();
    }
    BySeat(pair)
}

pub struct Seater {
    store: Store,
    clock: Rc<Clock>,
    health: Rc<Health>,
    membership: Rc<Membership>,
    messenger: Rc<Messenger>,
    tracker: Rc<Tracker>,
    notices: Rc<NoticeBoard>,
    matches: Rc<Matches>,
    probe_timeout: Duration,
    pair_limit: usize,
}

impl Seater {
    pub(super) fn new(
        cluster: &ClusterParts,
        matches: Rc<Matches>,
        settings: &settings::Matchmaking,
        fair_play: &settings::FairPlay,
    ) -> Self {
        Self {
            store: cluster.store.clone(),
            clock: cluster.clock.clone(),
            health: cluster.health.clone(),
            membership: cluster.membership.clone(),
            messenger: cluster.messenger.clone(),
            tracker: cluster.tracker.clone(),
            notices: cluster.notices.clone(),
            matches,
            probe_timeout: Duration::from_secs(settings.confirm_secs) + REPORT_WITHIN,
            pair_limit: fair_play.ranked_per_pair,
        }
    }

    pub fn check_not_paused(&self) -> Result<(), Refusal> {
        self.notices.check_not_paused()
    }

    pub async fn seat(&self, pairing: Pairing) -> Result<Seated> {
        if !self.health.is_repaired() {
            return Err(StoreError::Unavailable("the store has only just come back".into()));
        }
        let seated = self.try_to_seat(pairing).await;
        if !matches!(seated, Ok(Seated::Both)) {
            METRICS.pairings_void.inc();
        }
        seated
    }

    async fn try_to_seat(&self, pairing: Pairing) -> Result<Seated> {
        let [first, second] = pairing.0.map(async |(id, right)| {
            Ok(resolve_player(&self.store, id).await?.filter(|player| right.is_held_by(player)))
        });
        let [of_first, of_second] = pairing.0.map(|(id, _)| self.store.stored_fair_play(id));
        let (Some(first), Some(second), of_first, of_second) =
            tokio::try_join!(first, second, of_first, of_second)?
        else {
            return Ok(Seated::Nobody);
        };
        let (players, fair_play) = (BySeat([first, second]), BySeat([of_first, of_second]));
        if players[Seat::First].id == players[Seat::Second].id {
            return Ok(Seated::Nobody);
        }
        let pair =
            Pair { players: players.as_ref(), fair_play: fair_play.as_ref().map(|stored| &stored.record) };
        let is_from_queue = matches!(pairing[Seat::First].1, Right::Ticket(_));
        if is_from_queue && (pair.is_blocked() || pair.is_bot_and_person()) {
            return Ok(Seated::Barred);
        }
        // Only a node of the first release gives a guest a ticket.
        if is_from_queue && !pair.guests().is_empty() {
            return Ok(Seated::Absent(pair.guests()));
        }

        let [first, second] = pairing.0.map(|(id, _)| self.confirm(id));
        let answers = BySeat(tokio::try_join!(first, second)?.into());
        if answers.0 != [Some(true); 2] {
            let absent = Seat::BOTH.into_iter().filter(|&seat| answers[seat] == Some(false));
            return Ok(Seated::Absent(absent.map(|seat| pairing[seat].0).collect()));
        }
        // Only now, or an inviter who is away would look busy to just those whom they have blocked.
        if pair.is_blocked() {
            return Ok(Seated::Barred);
        }
        if self.notices.is_paused() {
            return Err(StoreError::Unavailable("new matches have just been paused".into()));
        }
        let confirmed = Instant::now();
        failpoint::reach("pairing.confirmed");

        let is_at_limit = is_from_queue && pair.is_at_limit(self.pair_limit, self.clock.now());
        let labels = Labels {
            friendly_because: is_at_limit.then_some(FriendlyBecause::PairLimit),
            ..Labels::of_players(pair.fair_play)
        };
        let setup = Setup {
            ranked: is_from_queue && !is_at_limit,
            started_at: self.clock.now(),
            entrants: players.as_ref().map(Entrant::from),
        };
        let (id, host) = (MatchId::random(), self.membership.id());
        let record = MatchRecord { id, setup, actions: Vec::new(), status: Status::Forming { host } };
        let claim = self.matches.claim(id);
        if let Some(why) = labels.friendly_because {
            self.store.put_friendly_because(id, why).await?;
        }
        let deadline = confirmed + CONFIRMATION_LASTS;
        let outcome = lifecycle::form(&self.store, &record, host, pairing, &fair_play, deadline).await;
        let Ok(Some(seated)) = outcome else {
            // Whatever was written, this undoes it or, if the match did go live, runs it.
            self.matches.recover(id, host);
            return outcome.map(|_| Seated::Nobody);
        };

        let record = MatchRecord { status: Status::Live(Live::new(host)), ..record };
        // The staff may have changed one while the sockets were being pinged.
        let names = seated.as_ref().map(Player::shown_name);
        if let Ok(state) = MatchState::new(record, names, self.matches.rules, self.clock.now()) {
            self.matches.run(state.with_labels(labels));
        }
        drop(claim);
        METRICS.matches_started.inc();
        if is_at_limit {
            FairPlayEvent::PairLimit.count();
        }
        let given_up = |player: &Player| match &player.activity {
            Activity::Seated(seating) => seating.ticket,
            _ => None,
        };
        let tickets: Vec<_> = seated.0.iter().filter_map(given_up).collect();
        // If this fails, the matchmaker finds the tickets stale.
        self.store.dequeue(&tickets).await.ok();
        Ok(Seated::Both)
    }

    /// Whether a socket of the player answers a ping. `None` if a node that has one did not say.
    async fn confirm(&self, player: PlayerId) -> Result<Option<bool>> {
        let probe =
            |node| self.messenger.ask(node, self.probe_timeout, move |id| NodeMessage::Probe { id, player });
        let mut replies: FuturesUnordered<_> =
            self.tracker.nodes_of(player).await?.into_iter().map(probe).collect();
        let mut answer = Some(false);
        while let Some(reply) = replies.next().await {
            match reply {
                Some(true) => return Ok(reply),
                Some(false) => {}
                None => answer = None,
            }
        }
        Ok(answer)
    }
}
