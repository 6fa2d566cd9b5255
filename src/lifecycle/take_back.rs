//! Takes a result back from its players. Any node may run this, at any time and any number of times: a player's
//! scores change in the same write that notes that they have.

use barricade_engine::Seat;

use super::settlement;
use crate::{
    failpoint,
    model::{Finished, MatchRecord, Millis, Player, ScoreChange, Voided},
    store::{PlayerRecords, Result, Store, StoreError},
};

/// After this long, nobody will restore a result that a failover took away.
pub const RESTORED_WITHIN_MS: u64 = 120_000;

/// It does nothing to an unfinished match.
pub async fn void_result(store: &Store, record: &MatchRecord, voided: Voided, now: Millis) -> Result<()> {
    let Some(finished) = record.finished() else { return Ok(()) };
    // Only what has been applied can be taken back.
    settlement::settle(store, record).await?;
    store.mark_voided(record.id, voided).await?;
    failpoint::reach("undo.marked");
    for seat in Seat::BOTH {
        let player = take_back(store, record, &finished, seat, now).await?;
        failpoint::reach("undo.applied");
        if let Some(player) = player.filter(|_| record.counts()) {
            store.rank(&player).await?;
        }
        failpoint::reach("undo.ranked");
    }
    Ok(())
}

/// Returns the player as they are with the result taken back.
async fn take_back(
    store: &Store,
    record: &MatchRecord,
    finished: &Finished,
    seat: Seat,
    now: Millis,
) -> Result<Option<Player>> {
    let id = record.setup.entrants[seat].id;
    loop {
        if store.is_taken_back(id, record.id).await? {
            return store.player(id).await;
        }
        let Some(stored) = store.stored_records(id).await? else { return Ok(None) };
        // Read after the records: if they are unchanged at the write, so is this.
        let was_applied = store.has_result(id, record).await?;
        let mut after = stored.records();
        if !was_applied && now < finished.ended_at + RESTORED_WITHIN_MS && after.player.name.is_some() {
            return Err(StoreError::Unavailable("the result has yet to reach one of its players".into()));
        }
        let change =
            if was_applied { reverse(&mut after, record, finished, seat) } else { ScoreChange::default() };
        if after.player.name.is_some() {
            after.moderation.on_voided(record.id, change, now);
        }
        if store.take_back(&stored, &after, record.id, change).await? {
            return Ok(Some(after.player));
        }
    }
}

/// Undoes what settlement did, and returns what that added to the scores.
fn reverse(
    records: &mut PlayerRecords,
    record: &MatchRecord,
    finished: &Finished,
    seat: Seat,
) -> ScoreChange {
    let PlayerRecords { player, fair_play, .. } = records;
    let floored =
        fair_play.forget_match(record.id, record.setup.entrants[seat.other()].id, finished.ended_at);
    if !record.counts() {
        return ScoreChange::default();
    }
    let count = if finished.outcome.winner == seat { &mut player.wins } else { &mut player.losses };
    *count = count.saturating_sub(1);
    player.revision += 1;
    floored.unwrap_or(finished.outcome.change(seat)).reversed().apply_to(player)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        cluster::testing::{TestStore, first_seat_won},
        model::Activity,
        store::{Durability, Ladder},
    };

    const VOIDED: Voided = Voided { at: 1, entry: None };

    async fn scores(store: &TestStore, record: &MatchRecord, seat: Seat) -> [u32; 4] {
        let player = store.read_player(record.setup.entrants[seat].id).await;
        [player.rating, player.trophies, player.wins, player.losses]
    }

    async fn change(store: &Store, record: &MatchRecord, seat: Seat, change: impl FnMut(&mut Player)) {
        store.update_player(record.setup.entrants[seat].id, Durability::Primary, change).await.unwrap();
    }

    #[actix_web::test]
    async fn a_result_is_taken_back_once_even_before_it_was_settled() {
        let store = TestStore::open();
        let record = store.add_match(first_seat_won).await;
        let void = || void_result(&store, &record, VOIDED, 1);
        tokio::try_join!(void(), void(), settlement::settle(&store, &record)).unwrap();
        void().await.unwrap();
        for seat in Seat::BOTH {
            assert_eq!(scores(&store, &record, seat).await, [1200, 0, 0, 0]);
        }
        assert_eq!(store.ladder_size(Ladder::Rating).await.unwrap(), 0);
    }

    #[actix_web::test]
    async fn taking_back_stops_at_the_floors() {
        let store = TestStore::open();
        let record = store.add_match(first_seat_won).await;
        settlement::settle(&store, &record).await.unwrap();
        change(&store, &record, Seat::First, |player| (player.rating, player.trophies) = (105, 10)).await;
        void_result(&store, &record, VOIDED, 1).await.unwrap();
        assert_eq!(scores(&store, &record, Seat::First).await, [100, 0, 0, 0]);
    }

    #[actix_web::test]
    async fn a_loss_that_a_floor_cut_short_gives_back_only_what_it_took() {
        let store = TestStore::open();
        let record = store.add_match(first_seat_won).await;
        // As when another result is voided during the match.
        change(&store, &record, Seat::Second, |player| player.rating = 105).await;
        settlement::settle(&store, &record).await.unwrap();
        assert_eq!(scores(&store, &record, Seat::Second).await, [100, 0, 0, 1]);
        void_result(&store, &record, VOIDED, 1).await.unwrap();
        assert_eq!(scores(&store, &record, Seat::Second).await, [105, 0, 0, 0]);
    }

    #[actix_web::test]
    async fn a_result_that_never_reached_a_player_is_waited_for_and_then_not_taken_from_them() {
        let store = TestStore::open();
        let record = store.add_match(first_seat_won).await;
        change(&store, &record, Seat::Second, |player| player.activity = Activity::Idle).await;
        let ended_at = record.finished().unwrap().ended_at;
        assert!(void_result(&store, &record, VOIDED, ended_at).await.is_err());
        void_result(&store, &record, VOIDED, ended_at + RESTORED_WITHIN_MS).await.unwrap();
        assert_eq!(scores(&store, &record, Seat::Second).await, [1200, 0, 0, 0]);
    }
}
