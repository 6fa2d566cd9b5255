//! Redis can go back in time: a promoted replica, or an append-only file, may lack the newest writes.
//! Each actor writes its own record back. This restores what lies in its players' slots: seats and results.

use std::time::{Duration, Instant};

use barricade_engine::Seat;

use super::{resolve_player, settlement};
use crate::{
    cluster::Tracker,
    model::{Activity, Entrant, FairPlay, MatchId, MatchRecord, Millis, Player, Seating, Setup},
    retry::Backoff,
    store::{Durability, HistoryCursor, Result, Store, Update},
};

/// How long other nodes have to restore a player's earlier matches. A dead node never restores its own.
const EARLIER_MATCHES_TIMEOUT: Duration = Duration::from_secs(4);
/// From reading a player's scores to the start of their match, at most.
const SEATING_TAKES_MS: u64 = 10_000;

/// Settles a match that just ended here, even for a player whose seat a failover lost.
pub async fn settle_as_owner(store: &Store, record: &MatchRecord) -> Result<()> {
    if settlement::settle(store, record).await? < 2 {
        restore_result(store, record).await?;
    }
    Ok(())
}

/// Whether the player has every result that they had when they were seated. Results must count in
/// their order, because rating and trophies are clamped at a minimum.
/// After a void the scores no longer tell, and waiting would let the player be seated elsewhere meanwhile.
async fn has_earlier_results(
    store: &Store,
    player: &Player,
    entrant: Entrant,
    setup: &Setup,
) -> Result<bool> {
    let is_since_seating = |at: Millis| at + SEATING_TAKES_MS >= setup.started_at;
    Ok((player.rating, player.trophies) == (entrant.rating, entrant.trophies)
        || store.moderation(player.id).await?.voided_at.is_some_and(is_since_seating))
}

/// Seats a player again in a live match, if the store has lost their seat.
pub(super) async fn restore_seat(
    store: &Store,
    tracker: &Tracker,
    match_id: MatchId,
    entrant: Entrant,
) -> Result<()> {
    let (began, mut backoff) = (Instant::now(), Backoff::default());
    if store.player(entrant.id).await?.is_none_or(|player| player.seated_in() == Some(match_id)) {
        return Ok(());
    }
    loop {
        let Some(before) = resolve_player(store, entrant.id).await? else { return Ok(()) };
        // Read after the player: if they are unchanged at the write, the result cannot have counted.
        let Some(record) = store.record(match_id).await?.filter(|record| record.live().is_some()) else {
            return Ok(());
        };
        // A live match is in their history if the store has lost its result. A seat would count it again.
        if before.seated_in() == Some(match_id) || store.is_in_history(entrant.id, &record).await? {
            return Ok(());
        }
        let is_late = began.elapsed() > EARLIER_MATCHES_TIMEOUT;
        if before.seated_in().is_none()
            && (is_late || has_earlier_results(store, &before, entrant, &record.setup).await?)
        {
            let sit_down = |player: &mut Player| {
                if *player == before {
                    player.activity = Activity::Seated(Seating { match_id, ticket: None, invite: None });
                }
            };
            store.update_player(entrant.id, Durability::Replicated, sit_down).await?;
            tracker.refresh(entrant.id).await?;
        } else if is_late {
            // They are in another match. `restore_result` will count this one all the same.
            return Ok(());
        } else {
            backoff.wait().await;
        }
    }
}

/// Counts a settled match for a player who had lost their seat in it. A result joins the history in
/// the write that counts it, so the history tells whether it has. Only for a match that just ended.
pub(super) async fn restore_result(store: &Store, record: &MatchRecord) -> Result<()> {
    let Some(finished) = record.finished() else { return Ok(()) };
    let (entry, began) = (HistoryCursor { ended_at: finished.ended_at, match_id: record.id }, Instant::now());
    let mut backoff = Backoff::default();
    for seat in Seat::BOTH {
        let entrant = record.setup.entrants[seat];
        while let Some(before) = store.player(entrant.id).await?.filter(|player| player.name.is_some()) {
            if store.is_in_history(entrant.id, record).await? {
                if before.results() > 0 {
                    store.rank(&before).await?;
                }
                break;
            }
            if before.seated_in() == Some(record.id) {
                settlement::settle(store, record).await?;
            } else if !record.counts() {
                store.add_to_history(entrant.id, entry).await?;
            } else if has_earlier_results(store, &before, entrant, &record.setup).await?
                || began.elapsed() > EARLIER_MATCHES_TIMEOUT
            {
                let count = |player: &mut Player, fair_play: &mut FairPlay| {
                    if *player == before {
                        settlement::count(player, fair_play, record, &finished, seat);
                    }
                };
                let history = Some((record.id, finished.ended_at));
                let update = Update { durability: Durability::Replicated, history, known: None };
                store.update_with_fair_play(entrant.id, update, count).await?;
            } else {
                backoff.wait().await;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        cluster::testing::{TestNode, TestStore, first_seat_won, live_on},
        model::{NodeId, PlayerId, ScoreChange},
        store::PlayerRecords,
    };

    async fn lose_seat(store: &Store, id: PlayerId) {
        let forget = |player: &mut Player| player.activity = Activity::Idle;
        store.update_player(id, Durability::Primary, forget).await.unwrap();
    }

    #[actix_web::test]
    async fn a_lost_seat_in_a_live_match_is_restored() {
        let node = TestNode::join().await;
        let record = node.data.add_match(live_on(NodeId(1))).await;
        let entrant = record.setup.entrants[Seat::First];
        lose_seat(&node.store, entrant.id).await;
        restore_seat(&node.store, &node.tracker, record.id, entrant).await.unwrap();
        assert_eq!(node.data.read_player(entrant.id).await.seated_in(), Some(record.id));
    }

    #[actix_web::test]
    async fn repair_does_not_wait_for_scores_that_a_void_has_changed() {
        let node = TestNode::join().await;
        let record = node.data.add_match(live_on(NodeId(1))).await;
        let entrant = record.setup.entrants[Seat::First];
        let void = |records: &mut PlayerRecords| {
            let change = ScoreChange { rating: 20, trophies: 0 }.apply_to(&mut records.player);
            records.moderation.on_voided(MatchId(1), change, record.setup.started_at);
        };
        let player = node.store.update_records(entrant.id, void).await.unwrap().unwrap().player;
        assert!(has_earlier_results(&node.store, &player, entrant, &record.setup).await.unwrap());
        let later = Setup { started_at: record.setup.started_at + 60_000, ..record.setup };
        assert!(!has_earlier_results(&node.store, &player, entrant, &later).await.unwrap());
    }

    #[actix_web::test]
    async fn a_result_counts_once_for_a_player_whose_seat_was_lost() {
        let store = TestStore::open();
        let record = store.add_match(first_seat_won).await;
        let winner = record.setup.players()[Seat::First];
        lose_seat(&store, winner).await;
        for _ in 0..2 {
            settle_as_owner(&store, &record).await.unwrap();
            assert_eq!(store.read_player(winner).await.wins, 1);
        }
    }
}
