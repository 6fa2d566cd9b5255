//! Takes and drops tickets. The player's record holds the ticket, and the queue in the store lists it.

use std::{rc::Rc, time::Duration};

use super::{RematchOffers, eligibility::resolve_unseated};
use crate::{
    cluster::{Clock, ClusterParts, Membership, Messenger, NodeMessage, NoticeBoard, Tracker},
    lifecycle::resolve_player,
    model::{Activity, FairPlay, Player, PlayerId, StrikeCause, Strikes, Ticket, TicketId},
    protocol::{Code, Refusal, WithdrawalReason},
    settings,
    store::{Durability, Result, Store, Update},
};

fn cooling_down(strikes: Strikes) -> Refusal {
    let cause = match strikes.last {
        StrikeCause::Abandonment => "you left a ranked match",
        StrikeCause::Stalling => "your opponent walked away from your long turn",
    };
    let minutes = strikes.cool_down_ms.div_ceil(60_000);
    let message = format!(
        "The queue is closed to you for {minutes} min after repeated strikes. The last was because {cause}."
    );
    Refusal::new(Code::CoolingDown, message).retry_after(Duration::from_millis(strikes.cool_down_ms))
}

pub struct Queue {
    store: Store,
    clock: Rc<Clock>,
    membership: Rc<Membership>,
    messenger: Rc<Messenger>,
    tracker: Rc<Tracker>,
    notices: Rc<NoticeBoard>,
    offers: Rc<RematchOffers>,
    pair_limit: usize,
    first_cool_down_ms: u64,
}

impl Queue {
    pub(super) fn new(cluster: &ClusterParts, offers: Rc<RematchOffers>, rules: &settings::FairPlay) -> Self {
        Self {
            store: cluster.store.clone(),
            clock: cluster.clock.clone(),
            membership: cluster.membership.clone(),
            messenger: cluster.messenger.clone(),
            tracker: cluster.tracker.clone(),
            notices: cluster.notices.clone(),
            offers,
            pair_limit: rules.ranked_per_pair,
            first_cool_down_ms: rules.cool_down_secs * 1000,
        }
    }

    /// The player's strikes, and for how long they close the queue.
    pub fn strikes(&self, fair_play: &FairPlay) -> Option<Strikes> {
        fair_play.strikes(self.first_cool_down_ms, self.clock.now())
    }

    /// Returns the player's ticket, new or not. Their sockets on other nodes are told.
    pub async fn join(&self, id: PlayerId) -> Result<Ticket, Refusal> {
        let (ticket_id, since, node) = (TicketId::random(), self.clock.now(), self.membership.id());
        let closed_by = |fair_play: &FairPlay| {
            fair_play.strikes(self.first_cool_down_ms, since).filter(|strikes| strikes.cool_down_ms > 0)
        };
        let if_open = self.notices.check_not_paused();
        let take = |player: &mut Player, fair_play: &mut FairPlay| {
            let is_open = if_open.is_ok() && closed_by(fair_play).is_none() && !fair_play.is_guest(player);
            if player.activity == Activity::Idle && player.may_play() && is_open {
                let (rating, last_opponent) = (player.rating, player.last.map(|last| last.opponent));
                let ticket = Ticket { id: ticket_id, player: id, rating, since, last_opponent, node };
                player.activity = Activity::Queued(ticket);
            }
        };
        loop {
            let updated = self.store.update_with_fair_play(id, Update::default(), take).await?;
            let (player, fair_play) = updated.ok_or_else(Refusal::sign_in_required)?;
            if fair_play.is_guest(&player) {
                return Err(Refusal::account_required("Ranked play"));
            }
            let Some(ticket) = player.ticket() else {
                resolve_unseated(&self.store, id).await?;
                if_open.clone()?;
                match closed_by(&fair_play) {
                    Some(strikes) => return Err(cooling_down(strikes)),
                    None => continue,
                }
            };
            self.list_with(&ticket, &fair_play, ticket.id == ticket_id).await?;
            self.offers.withdraw(&player, WithdrawalReason::MovedOn).await?;
            self.tracker.refresh_elsewhere(id).await?;
            return Ok(ticket);
        }
    }

    /// Puts a ticket that a player's record holds where the matchmaker sees it, with their terms as they are now.
    pub async fn list(&self, ticket: &Ticket) -> Result<()> {
        self.list_with(ticket, &self.store.fair_play(ticket.player).await?, false).await
    }

    /// Tells the matchmaker of a change to the player's blocks, or that they are a bot, if they are searching.
    pub async fn renew_terms(&self, player: &Player) -> Result<()> {
        match player.ticket() {
            Some(ticket) => self.list(&ticket).await,
            None => Ok(()),
        }
    }

    async fn list_with(&self, ticket: &Ticket, fair_play: &FairPlay, is_new: bool) -> Result<()> {
        let terms = fair_play.queue_terms(self.pair_limit, self.clock.now());
        match is_new {
            true => self.store.enqueue_new(ticket, &terms).await?,
            false => self.store.enqueue_with_terms(ticket, &terms).await?,
        }
        if let Some(leader) = self.membership.leader() {
            self.messenger.send(leader, NodeMessage::Queued);
        }
        Ok(())
    }

    /// Ends whatever ticket the player holds, and returns their record. A pairing that is under way
    /// is decided first, so they may turn out to be seated.
    pub async fn leave(&self, id: PlayerId) -> Result<Option<Player>> {
        loop {
            let player = resolve_player(&self.store, id).await?;
            match player.as_ref().and_then(Player::ticket) {
                Some(ticket) => self.end_ticket(&ticket).await?,
                None => return Ok(player),
            }
        }
    }

    /// Ends this ticket, and no later one of the same player.
    pub(super) async fn end_ticket(&self, ticket: &Ticket) -> Result<()> {
        let end = |player: &mut Player| {
            if player.ticket() == Some(*ticket) {
                player.activity = Activity::Idle;
            }
        };
        let ending = async {
            let player = self.store.update_player(ticket.player, Durability::Primary, end).await?;
            // A player who was just seated gets the ticket back if that pairing is void.
            if player.is_none_or(|player| player.seated_in().is_none()) {
                self.store.dequeue(&[*ticket]).await?;
            }
            Result::<()>::Ok(())
        };
        self.tracker.refresh_after(ticket.player, ending).await
    }

    /// Takes the ticket out of the queue if its player no longer holds it. Returns whether they still do.
    pub(super) async fn remove_if_stale(&self, ticket: &Ticket) -> Result<bool> {
        let player = resolve_player(&self.store, ticket.player).await?;
        let is_held = player.is_some_and(|player| player.may_play() && player.ticket() == Some(*ticket));
        if !is_held {
            // Whoever ended the ticket may have died before saying so.
            self.tracker.refresh_after(ticket.player, self.store.dequeue(&[*ticket])).await?;
        }
        Ok(is_held)
    }

    /// Removes a listed ticket that is stale, or whose player has no socket left.
    pub(super) async fn audit(&self, ticket: &Ticket) -> Result<()> {
        if self.remove_if_stale(ticket).await? && !self.tracker.is_online(ticket.player).await? {
            self.end_ticket(ticket).await?;
        }
        Ok(())
    }
}
