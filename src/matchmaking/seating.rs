//! Turns a pairing into a match. The steps are recorded, so that any node can finish or undo them:
//! confirm both sockets, record the pairing, index it, seat each player, and decide.

use std::time::{Duration, Instant};

use barricade_engine::{BySeat, Seat};
use futures_util::{StreamExt, stream::FuturesUnordered};

use super::Matchmaking;
use crate::{
    cluster::NodeMessage,
    failpoint,
    lifecycle::{self, Pairing, Right},
    matches::{seats, state::MatchState},
    metrics::METRICS,
    model::{Entrant, Live, MatchId, MatchRecord, PlayerId, Setup, Status},
    store::{Result, StoreError},
};

/// How much longer than a ping's own deadline another node has to report on it.
const REPORT_WITHIN: Duration = Duration::from_secs(1);
/// After this long, as on waking from a pause, an answered ping proves nothing.
const CONFIRMATION_LASTS: Duration = Duration::from_secs(4);

#[derive(Debug, PartialEq)]
pub enum Seated {
    Both,
    /// These players' sockets did not answer.
    Absent(Vec<PlayerId>),
    /// A player's right was gone, or the pairing took too long.
    Nobody,
}

/// Seats by a fair lot.
pub fn by_lot(mut pair: [(PlayerId, Right); 2]) -> Pairing {
    if rand::random() {
        pair.reverse();
    }
    BySeat(pair)
}

impl Matchmaking {
    pub(super) async fn seat(&self, pairing: Pairing) -> Result<Seated> {
        if !self.cluster.is_repaired() {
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
            Ok(seats::standing(self.store(), id).await?.filter(|player| right.is_held_by(player)))
        });
        let (Some(first), Some(second)) = tokio::try_join!(first, second)? else { return Ok(Seated::Nobody) };
        let players = BySeat([first, second]);
        if players[Seat::First].id == players[Seat::Second].id {
            return Ok(Seated::Nobody);
        }

        let [first, second] = pairing.0.map(|(id, _)| self.confirm(id));
        let answers = BySeat(tokio::try_join!(first, second)?.into());
        if answers.0 != [Some(true); 2] {
            let absent = Seat::BOTH.into_iter().filter(|&seat| answers[seat] == Some(false));
            return Ok(Seated::Absent(absent.map(|seat| pairing[seat].0).collect()));
        }
        let confirmed = Instant::now();
        failpoint::reach("pairing.confirmed");

        let setup = Setup {
            ranked: matches!(pairing[Seat::First].1, Right::Ticket(_)),
            started_at: self.cluster.now(),
            entrants: players.as_ref().map(Entrant::from),
        };
        let (id, host) = (MatchId::random(), self.cluster.id);
        let record = MatchRecord { id, setup, actions: Vec::new(), status: Status::Forming { host } };
        let claim = self.matches.claim(id);
        let outcome =
            lifecycle::form(self.store(), &record, host, pairing, confirmed + CONFIRMATION_LASTS).await;
        let Ok(Some(tickets)) = outcome else {
            // Whatever was written, this undoes it or, if the match did go live, runs it.
            self.matches.recover(id, host);
            return outcome.map(|_| Seated::Nobody);
        };

        let record = MatchRecord { status: Status::Live(Live::new(host)), ..record };
        let names = players.as_ref().map(|player| player.name.clone());
        if let Ok(state) = MatchState::new(record, names, self.matches.rules, self.cluster.now()) {
            self.matches.run(state);
        }
        drop(claim);
        METRICS.matches_started.inc();
        // If this fails, the matchmaker finds the tickets stale.
        self.store().dequeue(&tickets).await.ok();
        Ok(Seated::Both)
    }

    /// Whether a socket of the player answers a ping. `None` if a node that has one did not say.
    async fn confirm(&self, player: PlayerId) -> Result<Option<bool>> {
        let patience = Duration::from_secs(self.settings.confirm_secs) + REPORT_WITHIN;
        let probe = |node| self.cluster.ask(node, patience, move |id| NodeMessage::Probe { id, player });
        let mut replies: FuturesUnordered<_> =
            self.cluster.nodes_of(player).await?.into_iter().map(probe).collect();
        let mut verdict = Some(false);
        while let Some(reply) = replies.next().await {
            match reply {
                Some(true) => return Ok(reply),
                Some(false) => {}
                None => verdict = None,
            }
        }
        Ok(verdict)
    }
}
