//! Starts the match of a pairing, once a socket of each player has answered a ping.

use std::{
    rc::Rc,
    time::{Duration, Instant},
};

use barricade_engine::{BySeat, Seat};
use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::time::timeout;

use super::pair::Pair;
use crate::{
    cluster::{Clock, ClusterParts, Health, Membership, Messenger, NodeMessage, NoticeBoard, Tracker},
    failpoint,
    lifecycle::{self, Pairing, Right, resolve_player},
    matches::{Labels, Matches, state::MatchState},
    metrics::{FairPlayEvent, METRICS},
    model::{
        Activity, Entrant, FairPlay, FriendlyBecause, Live, MatchRecord, Player, PlayerId, QueueTerms, Setup,
        Status, Ticket,
    },
    protocol::Refusal,
    settings,
    store::{Result, Store, StoreError, StoredPlayer},
};

/// How much longer than a ping's own deadline another node has to report on it.
const REPORT_WITHIN: Duration = Duration::from_secs(1);
/// A player is nearly always where they queued, so their presence is read only if no yes comes from there soon.
const FIRST_PING_WITHIN: Duration = Duration::from_millis(300);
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
        let Some(stored) = self.read_players(pairing).await? else { return Ok(Seated::Nobody) };
        let players = stored.as_ref().map(StoredPlayer::player);
        let pair = Pair { players, fair_play: stored.as_ref().map(StoredPlayer::fair_play) };
        let is_from_queue = matches!(pairing[Seat::First].1, Right::Ticket(_));
        if is_from_queue && (pair.is_blocked() || pair.is_bot_and_person()) {
            return Ok(Seated::Barred);
        }
        // Only a node of the first release gives a guest a ticket.
        if is_from_queue && !pair.guests().is_empty() {
            return Ok(Seated::Absent(pair.guests()));
        }

        let [first, second] = pairing.0.map(|(id, right)| self.confirm(id, right));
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
            entrants: players.map(Entrant::from),
        };
        let (id, host) = (self.store.new_match_id(), self.membership.id());
        let record = MatchRecord { id, setup, actions: Vec::new(), status: Status::Forming { host } };
        let claim = self.matches.claim(id);
        if let Some(why) = labels.friendly_because {
            self.store.put_friendly_because(id, why).await?;
        }
        let deadline = confirmed + CONFIRMATION_LASTS;
        let outcome = lifecycle::form(&self.store, &record, host, pairing, &stored, deadline).await;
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
        let has_terms = |fair_play: &FairPlay| {
            fair_play.queue_terms(self.pair_limit, self.clock.now()) != QueueTerms::default()
        };
        // If this fails or leaves terms behind, the matchmaker finds them stale.
        self.store.take_tickets(&tickets, pair.fair_play.0.into_iter().any(has_terms)).await.ok();
        Ok(Seated::Both)
    }

    /// `None` unless they are two, and each holds their right.
    async fn read_players(&self, pairing: Pairing) -> Result<Option<BySeat<StoredPlayer>>> {
        let ids = pairing.0.map(|(id, _)| id);
        let holding_rights = |stored: Vec<StoredPlayer>| {
            let stored = BySeat(<[_; 2]>::try_from(stored).ok()?);
            let holds = |seat| pairing[seat].1.is_held_by(stored[seat].player());
            (ids[0] != ids[1] && Seat::BOTH.into_iter().all(holds)).then_some(stored)
        };
        if let Some(stored) = holding_rights(self.store.stored_players(&ids).await?) {
            return Ok(Some(stored));
        }
        // One may be half way through a settlement, or in a pairing that comes to nothing.
        tokio::try_join!(resolve_player(&self.store, ids[0]), resolve_player(&self.store, ids[1]))?;
        Ok(holding_rights(self.store.stored_players(&ids).await?))
    }

    /// Whether a socket of the player answers a ping. `None` if a node that has one did not say.
    async fn confirm(&self, player: PlayerId, right: Right) -> Result<Option<bool>> {
        let probe =
            |node| self.messenger.ask(node, self.probe_timeout, move |id| NodeMessage::Probe { id, player });
        let queued_at = match right {
            Right::Ticket(Ticket { node, .. }) if self.membership.is_alive(node) => Some(node),
            _ => None,
        };
        let mut replies: FuturesUnordered<_> = queued_at.into_iter().map(probe).collect();
        if let Ok(Some(Some(true))) = timeout(FIRST_PING_WITHIN, replies.next()).await {
            return Ok(Some(true));
        }
        // They may have come back to a node that said no.
        let is_still_asked = |node| Some(node) == queued_at && !replies.is_empty();
        let mut nodes = self.tracker.nodes_of(player).await?;
        nodes.retain(|&node| !is_still_asked(node));
        replies.extend(nodes.into_iter().map(probe));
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
