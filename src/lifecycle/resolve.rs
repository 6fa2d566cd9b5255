//! Finishes whatever sequence a player is half way through, whoever died between two of its writes.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{settlement, void};
use crate::{
    model::{Activity, FairPlay, MatchId, MatchRecord, Player, PlayerId, Seating, Status},
    store::{Result, Store},
};

/// Seating takes a few round trips. A pairing that is undecided for this long is made void.
const FORMING_TIMEOUT: Duration = Duration::from_millis(1500);
const POLL: Duration = Duration::from_millis(10);

/// Returns the player's record once they are idle, queued, or seated in a live match.
///
/// This may write: it settles a finished match, and waits for an undecided pairing or voids it. To only
/// read, use [`preview_player`].
pub async fn resolve_player(store: &Store, id: PlayerId) -> Result<Option<Player>> {
    let began = Instant::now();
    loop {
        let Some(player) = store.player(id).await? else { return Ok(None) };
        let match_id = match &player.activity {
            Activity::Idle | Activity::Queued(_) => return Ok(Some(player)),
            Activity::Seated(Seating { match_id, .. }) | Activity::Settled(match_id) => *match_id,
        };
        let record = record_of(store, &player, match_id).await?;
        match record.as_ref().map(|record| (record, record.status)) {
            Some((record, Status::Finished(_))) => drop(settlement::settle(store, record).await?),
            _ if player.seated_in().is_none() => settlement::release(store, &player).await?,
            Some((_, Status::Live(_))) => return Ok(Some(player)),
            Some((_, Status::Forming { .. })) if began.elapsed() < FORMING_TIMEOUT => sleep(POLL).await,
            Some((record, Status::Forming { .. })) => void::mark_void(store, record).await?,
            Some((_, Status::Void)) | None => void::unseat(store, id, match_id).await?,
        }
    }
}

/// A seat outlasts its match's move to the archive only if the player's shard has gone back by minutes. A seat in a
/// pairing that a failover lost is far likelier, and must not keep a player waiting for PostgreSQL.
async fn record_of(store: &Store, player: &Player, id: MatchId) -> Result<Option<MatchRecord>> {
    match store.record(id).await? {
        None if player.seated_in().is_some() => Box::pin(store.record_unless_archive_is_away(id)).await,
        found => Ok(found),
    }
}

/// The record that [`resolve_player`] would return, worked out in memory. It never writes.
pub async fn preview_player(store: &Store, id: PlayerId) -> Result<Option<Player>> {
    let began = Instant::now();
    loop {
        let Some(mut player) = store.player(id).await? else { return Ok(None) };
        if let Some(match_id) = player.seated_in() {
            let record = record_of(store, &player, match_id).await?;
            match record.as_ref().map(|record| (record, record.status)) {
                Some((_, Status::Live(_))) => {}
                Some((_, Status::Forming { .. })) if began.elapsed() < FORMING_TIMEOUT => {
                    sleep(POLL).await;
                    continue;
                }
                Some((record, Status::Finished(finished))) => {
                    record.setup.seat_of(id).inspect(|&seat| {
                        settlement::apply(&mut player, &mut FairPlay::default(), record, &finished, seat)
                    });
                }
                _ => void::leave_seat(&mut player, match_id),
            }
        }
        if matches!(player.activity, Activity::Settled(_)) {
            player.activity = Activity::Idle;
        }
        return Ok(Some(player));
    }
}

#[cfg(test)]
mod tests {
    use barricade_engine::Seat;

    use super::*;
    use crate::{
        cluster::testing::{TestStore, first_seat_won, live_on},
        model::NodeId,
    };

    /// Also checks that a preview foretells the outcome, and changes nothing.
    async fn resolve_first(store: &TestStore, record: &MatchRecord) -> Player {
        let id = record.setup.players()[Seat::First];
        let (before, preview) = (store.read_player(id).await, preview_player(store, id).await.unwrap());
        assert_eq!(store.read_player(id).await, before, "a preview wrote to the player");
        assert_eq!(
            store.record(record.id).await.unwrap().as_ref(),
            Some(record),
            "a preview wrote to the match"
        );
        assert_eq!(resolve_player(store, id).await.unwrap(), preview);
        preview.unwrap()
    }

    #[actix_web::test]
    async fn a_seat_in_a_live_match_is_kept() {
        let store = TestStore::open();
        let record = store.add_match(live_on(NodeId(1))).await;
        assert_eq!(resolve_first(&store, &record).await.seated_in(), Some(record.id));
    }

    #[actix_web::test]
    async fn a_finished_match_is_settled_for_both_players() {
        let store = TestStore::open();
        let record = store.add_match(first_seat_won).await;
        let (winner, loser) = (resolve_first(&store, &record).await, record.setup.players()[Seat::Second]);
        assert_eq!((winner.activity, winner.wins), (Activity::Idle, 1));
        assert_eq!(store.read_player(loser).await.losses, 1);
    }

    #[actix_web::test]
    async fn a_pairing_that_its_host_never_decides_is_made_void() {
        let store = TestStore::open();
        let record = store.add_match(|_| Status::Forming { host: NodeId(1) }).await;
        assert_eq!(resolve_first(&store, &record).await.activity, Activity::Idle);
        assert_eq!(store.record(record.id).await.unwrap().unwrap().status, Status::Void);
    }
}
