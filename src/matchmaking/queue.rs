//! Taking and dropping tickets.

use super::Matchmaking;
use crate::{
    cluster::NodeMessage,
    matches::seats,
    model::{Activity, Player, PlayerId, Ticket, TicketId},
    protocol::Refusal,
    store::{Durability, Result},
};

impl Matchmaking {
    /// Returns the player's ticket, new or not. Their sockets on other nodes are told.
    pub async fn queue(&self, id: PlayerId) -> Result<Ticket, Refusal> {
        let (ticket_id, since, node) = (TicketId::random(), self.cluster.now(), self.cluster.id);
        let take = |player: &mut Player| {
            if player.activity == Activity::Idle && player.may_play() {
                let (rating, last_opponent) = (player.rating, player.last.map(|last| last.opponent));
                let ticket = Ticket { id: ticket_id, player: id, rating, since, last_opponent, node };
                player.activity = Activity::Queued(ticket);
            }
        };
        loop {
            let player = self.store().update_player(id, Durability::Primary, take).await?;
            let Some((ticket, player)) = player.and_then(|player| Some((player.ticket()?, player))) else {
                self.asker(id).await?;
                continue;
            };
            self.list(&ticket).await?;
            self.withdraw_rematch(&player).await?;
            for other in self.cluster.nodes_of(id).await?.into_iter().filter(|&other| other != node) {
                self.cluster.send(other, NodeMessage::Refresh { player: id });
            }
            return Ok(ticket);
        }
    }

    /// Puts a ticket that a player's record holds where the matchmaker sees it.
    pub async fn list(&self, ticket: &Ticket) -> Result<()> {
        self.store().enqueue(ticket).await?;
        if let Some(leader) = self.cluster.leader() {
            self.cluster.send(leader, NodeMessage::Queued);
        }
        Ok(())
    }

    /// Ends whatever ticket the player holds, and returns their record. A pairing that is under way
    /// is decided first, so they may turn out to be seated.
    pub async fn unqueue(&self, id: PlayerId) -> Result<Option<Player>> {
        loop {
            let player = seats::standing(self.store(), id).await?;
            match player.as_ref().and_then(Player::ticket) {
                Some(ticket) => self.end_ticket(&ticket).await?,
                None => return Ok(player),
            }
        }
    }

    /// Ends this ticket, and no later one of the same player.
    pub(super) async fn end_ticket(&self, ticket: &Ticket) -> Result<()> {
        let drop_it = |player: &mut Player| {
            if player.ticket() == Some(*ticket) {
                player.activity = Activity::Idle;
            }
        };
        let player = self.store().update_player(ticket.player, Durability::Primary, drop_it).await?;
        // A player who was just seated gets the ticket back if that pairing is void.
        if player.is_none_or(|player| player.seated_in().is_none()) {
            self.store().dequeue(&[*ticket]).await?;
        }
        self.cluster.refresh(ticket.player).await
    }

    /// Takes the ticket out of the queue if its player no longer holds it. Returns whether they do.
    pub(super) async fn check_ticket(&self, ticket: &Ticket) -> Result<bool> {
        let player = seats::standing(self.store(), ticket.player).await?;
        let is_held = player.is_some_and(|player| player.may_play() && player.ticket() == Some(*ticket));
        if !is_held {
            self.store().dequeue(&[*ticket]).await?;
        }
        Ok(is_held)
    }
}
