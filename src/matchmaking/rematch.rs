//! Rematches. Each player marks their own record and then reads the other's, so of two who press
//! together at least one sees both marks.

use std::rc::Rc;

use barricade_engine::BySeat;

use super::{
    Queue, RematchOffers,
    eligibility::resolve_unseated,
    offers::is_ready,
    seating::{Seated, Seater},
};
use crate::{
    cluster::Tracker,
    lifecycle::{Right, resolve_player},
    model::{LastMatch, MatchId, MatchRecord, Player, PlayerId},
    protocol::{Code, Refusal},
    store::{Durability, Result, Store},
};

fn away() -> Refusal {
    Refusal::new(Code::OpponentAway, "Your opponent has left.")
}

fn moved_on() -> Refusal {
    Refusal::new(Code::OpponentBusy, "Your opponent has gone on to another match.")
}

pub struct Rematches {
    store: Store,
    tracker: Rc<Tracker>,
    queue: Rc<Queue>,
    seater: Rc<Seater>,
    offers: Rc<RematchOffers>,
}

impl Rematches {
    pub(super) fn new(
        store: Store,
        tracker: Rc<Tracker>,
        queue: Rc<Queue>,
        seater: Rc<Seater>,
        offers: Rc<RematchOffers>,
    ) -> Self {
        Self { store, tracker, queue, seater, offers }
    }

    /// Offers a rematch, or starts it if the opponent has offered one too.
    pub async fn request(&self, id: PlayerId, match_id: MatchId) -> Result<(), Refusal> {
        let record = self.store.find_record(match_id).await?.filter(MatchRecord::has_started);
        let record = record.ok_or_else(Refusal::no_such_match)?;
        let players = record.setup.players();
        let other = players[record.setup.seat_of(id).ok_or_else(Refusal::not_seated)?.other()];
        if record.finished().is_none() {
            return Err(Refusal::new(Code::MatchLive, "The match is not over yet."));
        }
        let player = resolve_unseated(&self.store, id).await?;
        if player.last.is_none_or(|last| last.match_id != match_id) {
            return Err(Refusal::new(Code::MatchOver, "Only your last match can be played again."));
        }
        self.seater.check_not_paused()?;
        if let Some(ticket) = player.ticket() {
            // A refusal must leave the ticket as it was.
            self.resolve_opponent(id, other, match_id).await??;
            self.queue.end_ticket(&ticket).await?;
        }

        let offer = |player: &mut Player| {
            if is_ready(player, match_id) {
                player.last = Some(LastMatch { match_id, opponent: other, rematch_offered: true });
            }
        };
        self.store.update_player(id, Durability::Primary, offer).await?;
        let refusal = match self.resolve_opponent(id, other, match_id).await? {
            Ok(opponent) if opponent.rematch_offer().is_some() => {
                let swapped = BySeat::from_fn(|seat| (players[seat.other()], Right::Rematch(match_id)));
                match self.seater.seat(swapped).await? {
                    Seated::Both => return Ok(()),
                    Seated::Absent(_) => away(),
                    Seated::Barred | Seated::Nobody => moved_on(),
                }
            }
            Ok(_) => return Ok(self.offers.announce(id, other, match_id).await?),
            Err(refusal) => refusal,
        };
        // The opponent's own request may have seated us both.
        if resolve_player(&self.store, id).await?.is_some_and(|player| player.seated_in().is_some()) {
            return Ok(());
        }
        self.store.update_player(id, Durability::Primary, |player| _ = player.end_rematch_offer()).await?;
        Err(refusal)
    }

    /// The opponent's record, or why they cannot play the match again. Their block looks like another match.
    async fn resolve_opponent(
        &self,
        own: PlayerId,
        id: PlayerId,
        after: MatchId,
    ) -> Result<Result<Player, Refusal>> {
        let (opponent, ours, theirs) = tokio::try_join!(
            resolve_player(&self.store, id),
            self.store.fair_play(own),
            self.store.fair_play(id)
        )?;
        Ok(match opponent.filter(Player::may_play) {
            Some(opponent) if !is_ready(&opponent, after) => Err(moved_on()),
            Some(_) if ours.has_blocked(id) => {
                Err(Refusal::new(Code::OpponentBusy, "You have blocked this player."))
            }
            Some(_) if !self.tracker.is_online(id).await? => Err(away()),
            Some(_) if theirs.has_blocked(own) => Err(moved_on()),
            opponent => opponent.ok_or_else(away),
        })
    }
}
