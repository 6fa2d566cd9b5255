//! Turns a pairing into a match: record it, index it, seat each player, and make it live.

use std::time::Instant;

use barricade_engine::{BySeat, Seat};

use super::{resolve_player, void};
use crate::{
    failpoint,
    model::{
        Activity, FairPlay, InviteId, Live, MatchId, MatchRecord, NodeId, Player, PlayerId, Seating, Status,
        Ticket,
    },
    store::{Durability, Result, Store, StoredPlayer, Update},
};

/// A player's right to a seat, which their record must still show when they are seated.
#[derive(Clone, Copy, Debug)]
pub enum Right {
    Ticket(Ticket),
    Inviter(InviteId),
    Invitee,
    Rematch(MatchId),
}

impl Right {
    pub fn is_held_by(self, player: &Player) -> bool {
        let is_free = matches!(player.activity, Activity::Idle | Activity::Queued(_));
        player.may_play()
            && match self {
                Self::Ticket(ticket) => player.ticket() == Some(ticket),
                Self::Inviter(invite) => is_free && player.invite == Some(invite),
                Self::Invitee => is_free,
                Self::Rematch(id) => player.activity == Activity::Idle && player.rematch_offer() == Some(id),
            }
    }
}

pub type Pairing = BySeat<(PlayerId, Right)>;

/// Stores the forming `record`, and makes it live on `host` if both players are seated before `deadline`.
/// Returns the players as they were seated, if it went live.
///
/// A player is seated only while their record of fair play is still as in `checked`, so a block that is stored
/// before their seat stops the match, and one that is stored after it does not.
///
/// On any other outcome, errors included, the caller must have recovery look at the match.
pub async fn form(
    store: &Store,
    record: &MatchRecord,
    host: NodeId,
    pairing: Pairing,
    checked: &BySeat<StoredPlayer>,
    deadline: Instant,
) -> Result<Option<BySeat<Player>>> {
    // The record comes first: once it is void or gone, a host that wakes late cannot go on.
    if !store.create_record(record).await? {
        return Ok(None);
    }
    failpoint::reach("pairing.recorded");
    store.add_duty(record, host).await?;
    failpoint::reach("pairing.indexed");

    // In the order of their ids, so that two pairings of the same players cannot block each other.
    let mut in_order = Seat::BOTH;
    in_order.sort_by_key(|&seat| pairing[seat].0);
    let mut seated = BySeat::<Option<Player>>::default();
    for (seat, point) in in_order.into_iter().zip(["pairing.seated_first", "pairing.seated_second"]) {
        match seat_player(store, pairing[seat], &checked[seat], record.id).await? {
            Some(player) => seated[seat] = Some(player),
            None => return abort(store, record).await.map(|()| None),
        }
        failpoint::reach(point);
    }

    if Instant::now() > deadline || !store.advance(record, &[], &Status::Live(Live::new(host))).await? {
        return abort(store, record).await.map(|()| None);
    }
    failpoint::reach("pairing.decided");
    let BySeat([first, second]) = seated;
    Ok(first.zip(second).map(|players| BySeat(players.into())))
}

async fn seat_player(
    store: &Store,
    (id, right): (PlayerId, Right),
    checked: &StoredPlayer,
    match_id: MatchId,
) -> Result<Option<Player>> {
    let take_seat = |player: &mut Player, fair_play: &mut FairPlay| {
        if right.is_held_by(player) && fair_play == checked.fair_play() {
            let invite = player.invite.take_if(|_| matches!(right, Right::Inviter(_)));
            player.activity = Activity::Seated(Seating { match_id, ticket: player.ticket(), invite });
        }
    };
    loop {
        let update =
            Update { durability: Durability::Replicated, known: Some(vec![checked.clone()]), history: None };
        let Some((player, fair_play)) = store.update_with_fair_play(id, update, take_seat).await? else {
            return Ok(None);
        };
        match player.seated_in() {
            Some(seat) if seat == match_id => return Ok(Some(player)),
            _ if fair_play != *checked.fair_play() => return Ok(None),
            // Another pairing may hold them only for a moment.
            _ if resolve_player(store, id).await?.is_some_and(|player| right.is_held_by(&player)) => {}
            _ => return Ok(None),
        }
    }
}

/// Frees the players now, because whoever voided the pairing may have done so before they were seated.
async fn abort(store: &Store, record: &MatchRecord) -> Result<()> {
    void::mark_void(store, record).await?;
    // A write that ran twice can report failure for a match that did go live.
    if store.record(record.id).await?.is_none_or(|record| !record.has_started()) {
        void::unseat_both(store, record).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::{
        cluster::testing::TestStore,
        model::{Entrant, Setup},
    };

    const HOST: NodeId = NodeId(1);

    /// Forms a match of an inviter and an invitee, and returns its status and its players.
    async fn form_friendly(is_invite_open: bool, time_allowed: Duration) -> (Status, [Player; 2]) {
        let (store, invite) = (TestStore::open(), InviteId(7));
        let ids = [store.add_player("ada").await, store.add_player("bob").await];
        let hold = |player: &mut Player| player.invite = is_invite_open.then_some(invite);
        store.update_player(ids[0], Durability::Primary, hold).await.unwrap();
        let read = async || [store.read_player(ids[0]).await, store.read_player(ids[1]).await];

        let setup = Setup {
            ranked: false,
            started_at: 0,
            entrants: BySeat(read().await).as_ref().map(Entrant::from),
        };
        let status = Status::Forming { host: HOST };
        let record = MatchRecord { id: MatchId(9), setup, actions: Vec::new(), status };
        let pairing = BySeat([(ids[0], Right::Inviter(invite)), (ids[1], Right::Invitee)]);
        let stored = store.stored_players(&ids).await.unwrap();
        let checked = BySeat::from_fn(|seat| stored[seat.index()].clone());
        let deadline = Instant::now() + time_allowed;
        let seated = form(&store, &record, HOST, pairing, &checked, deadline).await.unwrap();
        let stored = store.record(record.id).await.unwrap().unwrap();
        assert_eq!(seated.is_some(), stored.has_started());
        (stored.status, read().await)
    }

    #[actix_web::test]
    async fn a_match_goes_live_with_both_seated_and_the_invitation_used() {
        let (status, players) = form_friendly(true, Duration::from_secs(60)).await;
        assert_eq!(status, Status::Live(Live::new(HOST)));
        assert_eq!(players.map(|player| (player.seated_in(), player.invite)), [(Some(MatchId(9)), None); 2]);
    }

    #[actix_web::test]
    async fn a_right_that_is_gone_leaves_both_players_free() {
        let (status, players) = form_friendly(false, Duration::from_secs(60)).await;
        assert_eq!((status, players.map(|player| player.seated_in())), (Status::Void, [None; 2]));
    }

    #[actix_web::test]
    async fn a_late_pairing_is_void_and_gives_the_invitation_back() {
        let (status, [inviter, _]) = form_friendly(true, Duration::ZERO).await;
        assert_eq!((status, inviter.seated_in(), inviter.invite), (Status::Void, None, Some(InviteId(7))));
    }
}
