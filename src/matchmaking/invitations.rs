//! Invitations to friendly matches. Seating takes the invitation out of the inviter's record,
//! which is what makes it good for one use.

use std::rc::Rc;

use super::{
    RematchOffers,
    eligibility::resolve_unseated,
    seating::{self, Seated, Seater},
};
use crate::{
    cluster::{Clock, Tracker},
    lifecycle::{Right, preview_player, resolve_player},
    model::{InviteId, Player, PlayerId},
    protocol::{Code, Refusal, ServerMessage, WithdrawalReason},
    settings,
    store::{Durability, Invite, Store},
};

fn unknown() -> Refusal {
    Refusal::new(Code::InviteUnknown, "There is no such invitation. It may have been withdrawn.")
}

fn busy() -> Refusal {
    Refusal::new(Code::OpponentBusy, "Your friend is in another match. Try again after it.")
}

pub struct Invitations {
    store: Store,
    clock: Rc<Clock>,
    tracker: Rc<Tracker>,
    seater: Rc<Seater>,
    offers: Rc<RematchOffers>,
    lifetime_ms: u64,
}

impl Invitations {
    pub(super) fn new(
        store: Store,
        clock: Rc<Clock>,
        tracker: Rc<Tracker>,
        seater: Rc<Seater>,
        offers: Rc<RematchOffers>,
        settings: &settings::Matchmaking,
    ) -> Self {
        Self { store, clock, tracker, seater, offers, lifetime_ms: settings.invite_secs * 1000 }
    }

    /// Makes an invitation, or gives the player's open one a new lifetime.
    pub async fn create(&self, from: PlayerId) -> Result<(), Refusal> {
        let (now, expires_in_ms) = (self.clock.now(), self.lifetime_ms);
        let held = resolve_unseated(&self.store, from).await?.invite;
        let mut open = None;
        if let Some(id) = held {
            // A link that has expired stays dead.
            open = self.store.invite(id).await?.filter(|invite| invite.expires_at > now).map(|_| id);
        }
        let mut invite = open.unwrap_or_else(InviteId::random);
        self.store.put_invite(invite, &Invite { from, expires_at: now + expires_in_ms }, now).await?;
        if open.is_none() {
            // Another tab may have made one meanwhile, whose link is out already.
            let hold = |player: &mut Player| {
                player.invite = player.invite.filter(|&other| Some(other) != held).or(Some(invite));
            };
            let player = self.store.update_player(from, Durability::Replicated, hold).await?;
            invite = player.and_then(|player| player.invite).unwrap_or(invite);
        }
        Ok(self.tracker.tell(from, ServerMessage::Invited { invite, expires_in_ms }).await?)
    }

    pub async fn withdraw(&self, from: PlayerId) -> Result<(), Refusal> {
        // A pairing that turns out void gives the invitation back, so it is decided first.
        while let Some(invite) = resolve_player(&self.store, from).await?.and_then(|player| player.invite) {
            self.store.delete_invite(invite).await?;
            let withdraw = |player: &mut Player| player.invite = player.invite.filter(|&open| open != invite);
            self.store.update_player(from, Durability::Replicated, withdraw).await?;
        }
        Ok(self.tracker.tell(from, ServerMessage::Uninvited).await?)
    }

    /// The player's own invitation and the milliseconds that it has left, unless it has expired.
    pub async fn held_by(&self, player: &Player) -> Result<Option<(InviteId, u64)>, Refusal> {
        let Some(id) = player.invite else { return Ok(None) };
        let left_ms =
            self.store.invite(id).await?.map(|invite| invite.expires_at.saturating_sub(self.clock.now()));
        Ok(left_ms.filter(|&left_ms| left_ms > 0).map(|left_ms| (id, left_ms)))
    }

    /// An invitation that can still be accepted, and who made it.
    pub async fn find_open(&self, id: &str) -> Result<(InviteId, Invite, Player), Refusal> {
        let id = id.parse().map_err(|_| unknown())?;
        let invite = self.store.invite(id).await?.ok_or_else(unknown)?;
        let inviter =
            preview_player(&self.store, invite.from).await?.filter(Player::may_play).ok_or_else(unknown)?;
        if invite.expires_at <= self.clock.now() {
            Err(Refusal::new(Code::InviteExpired, "This invitation has expired. Ask for a new one."))
        } else if inviter.invite != Some(id) {
            Err(Refusal::new(Code::InviteUsed, "This invitation has been used. Ask for a new one."))
        } else {
            Ok((id, invite, inviter))
        }
    }

    pub async fn accept(&self, invitee: PlayerId, invite: &str) -> Result<(), Refusal> {
        self.seater.check_not_paused()?;
        // The second round finds out why the first failed.
        for _ in 0..2 {
            let (id, _, inviter) = self.find_open(invite).await?;
            if inviter.id == invitee {
                return Err(Refusal::new(
                    Code::OwnInvite,
                    "This is your own invitation. Send it to a friend.",
                ));
            }
            let player = resolve_unseated(&self.store, invitee).await?;
            if inviter.seated_in().is_some() {
                return Err(busy());
            }
            let pairing =
                seating::in_random_order([(inviter.id, Right::Inviter(id)), (invitee, Right::Invitee)]);
            match self.seater.seat(pairing).await? {
                Seated::Both => {
                    // The match stands, whatever becomes of these notices.
                    for seated in [&player, &inviter] {
                        self.offers.withdraw(seated, WithdrawalReason::MovedOn).await.ok();
                    }
                    return Ok(());
                }
                Seated::Absent(absent) if absent.contains(&inviter.id) => {
                    return Err(Refusal::new(
                        Code::OpponentAway,
                        "Your friend is not online. Try again when they are.",
                    ));
                }
                Seated::Absent(_) => break,
                // The same words as for a match, so that a block does not show.
                Seated::Barred => return Err(busy()),
                Seated::Nobody => {}
            }
        }
        Err(Refusal::unavailable())
    }
}
