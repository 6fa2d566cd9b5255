//! Rematches. Each player marks their own record and then reads the other's, so of two who press
//! together at least one sees both marks.

use barricade_engine::BySeat;

use super::{Matchmaking, seating::Seated};
use crate::{
    cluster::NodeMessage,
    lifecycle::Right,
    matches::seats,
    model::{Activity, LastMatch, MatchId, MatchRecord, Player, PlayerId},
    protocol::{Code, Refusal, ServerMessage},
    store::{Durability, Result},
};

fn away() -> Refusal {
    Refusal::new(Code::OpponentAway, "Your opponent has left.")
}

fn moved_on() -> Refusal {
    Refusal::new(Code::OpponentBusy, "Your opponent has gone on to another match.")
}

fn is_ready(player: &Player, after: MatchId) -> bool {
    player.activity == Activity::Idle && player.last.is_some_and(|last| last.match_id == after)
}

impl Matchmaking {
    pub async fn rematch(&self, id: PlayerId, match_id: MatchId) -> Result<(), Refusal> {
        let record = self.store().record(match_id).await?.filter(MatchRecord::has_started);
        let record = record.ok_or_else(Refusal::no_such_match)?;
        let players = record.setup.players();
        let other = players[record.setup.seat_of(id).ok_or_else(Refusal::not_seated)?.other()];
        if record.finished().is_none() {
            return Err(Refusal::new(Code::MatchLive, "The match is not over yet."));
        }
        let player = self.asker(id).await?;
        if player.last.is_none_or(|last| last.match_id != match_id) {
            return Err(Refusal::new(Code::MatchOver, "Only your last match can be played again."));
        }
        if let Some(ticket) = player.ticket() {
            // A refusal must leave the ticket as it was.
            self.opponent(other, match_id).await??;
            self.end_ticket(&ticket).await?;
        }

        let offer = |player: &mut Player| {
            if is_ready(player, match_id) {
                player.last = Some(LastMatch { match_id, opponent: other, rematch_offered: true });
            }
        };
        self.store().update_player(id, Durability::Primary, offer).await?;
        let refusal = match self.opponent(other, match_id).await? {
            Ok(opponent) if opponent.rematch_offer().is_some() => {
                let swapped = BySeat::from_fn(|seat| (players[seat.other()], Right::Rematch(match_id)));
                match self.seat(swapped).await? {
                    Seated::Both => return Ok(()),
                    Seated::Absent(_) => away(),
                    Seated::Nobody => moved_on(),
                }
            }
            Ok(_) => return Ok(self.announce_offer(id, other, match_id).await?),
            Err(refusal) => refusal,
        };
        // The opponent's own request may have seated us both.
        if seats::standing(self.store(), id).await?.is_some_and(|player| player.seated_in().is_some()) {
            return Ok(());
        }
        self.store().update_player(id, Durability::Primary, |player| _ = player.end_rematch_offer()).await?;
        Err(refusal)
    }

    /// The opponent's record, or why they cannot play the match again.
    async fn opponent(&self, id: PlayerId, after: MatchId) -> Result<Result<Player, Refusal>> {
        Ok(match seats::standing(self.store(), id).await?.filter(Player::may_play) {
            Some(opponent) if !is_ready(&opponent, after) => Err(moved_on()),
            Some(opponent) if !self.cluster.nodes_of(id).await?.is_empty() => Ok(opponent),
            _ => Err(away()),
        })
    }

    async fn announce_offer(&self, id: PlayerId, other: PlayerId, match_id: MatchId) -> Result<()> {
        self.tell(other, ServerMessage::RematchOffered { match_id }).await?;
        self.tell(id, ServerMessage::RematchPending { match_id }).await?;
        // Whoever left meanwhile may have missed the mark, or withdrawn it before it was announced.
        let mut are_here = true;
        for player in [id, other] {
            are_here &= !self.cluster.nodes_of(player).await?.is_empty();
        }
        let end = |player: &mut Player| _ = !are_here && player.end_rematch_offer();
        let player = self.store().update_player(id, Durability::Primary, end).await?;
        if player.is_some_and(|player| is_ready(&player, match_id) && player.rematch_offer().is_none()) {
            for player in [id, other] {
                self.tell(player, ServerMessage::RematchWithdrawn { match_id }).await?;
            }
        }
        Ok(())
    }

    /// Withdraws or declines the rematch of this match.
    pub async fn unrematch(&self, id: PlayerId, match_id: MatchId) -> Result<()> {
        match self.store().player(id).await? {
            Some(player) if is_ready(&player, match_id) => self.withdraw_rematch(&player).await,
            _ => Ok(()),
        }
    }

    /// Ends any offer between the player and their last opponent, and tells both.
    pub async fn withdraw_rematch(&self, player: &Player) -> Result<()> {
        let Some(LastMatch { match_id, opponent, rematch_offered }) = player.last else { return Ok(()) };
        let mut ended = false;
        for id in [Some(opponent), rematch_offered.then_some(player.id)].into_iter().flatten() {
            let end = |player: &mut Player| {
                ended |= player.rematch_offer() == Some(match_id) && player.end_rematch_offer()
            };
            self.store().update_player(id, Durability::Primary, end).await?;
        }
        for id in [player.id, opponent].into_iter().filter(|_| ended) {
            self.tell(id, ServerMessage::RematchWithdrawn { match_id }).await?;
        }
        Ok(())
    }

    pub(super) async fn tell(&self, player: PlayerId, message: ServerMessage) -> Result<()> {
        self.cluster.send_to_player(player, NodeMessage::Tell { player, message: Box::new(message) }).await
    }
}
