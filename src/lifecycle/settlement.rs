//! Applies a stored result to its players. Any node may run this, at any time and any number of
//! times: each step is conditional on the player still being in this very match.

use barricade_engine::Seat;
use futures_util::future::try_join_all;

use crate::{
    failpoint,
    model::{
        Activity, FairPlay, Finished, LastMatch, MatchRecord, Player, Reason, Strike, StrikeCause, Uncounted,
    },
    store::{Durability, Result, Store, StoredPlayer, Update},
};

/// Whether both players have the result and are free. It only reads.
pub async fn is_settled(store: &Store, record: &MatchRecord) -> Result<bool> {
    let [first, second] = record.setup.players().0.map(|id| store.player(id));
    let (first, second) = tokio::try_join!(first, second)?;
    Ok(!first.into_iter().chain(second).any(|player| is_in_match(&player, record)))
}

/// Whether the player has yet to be freed from this match.
pub(crate) fn is_in_match(player: &Player, record: &MatchRecord) -> bool {
    player.seated_in() == Some(record.id) || player.activity == Activity::Settled(record.id)
}

/// Returns how many of its players were still in the match. It does nothing to an unfinished match.
pub async fn settle(store: &Store, record: &MatchRecord) -> Result<usize> {
    let Some(finished) = record.finished() else { return Ok(0) };
    let (strike, mut settled) = (strike_for(store, record, &finished).await?, Vec::new());
    let change = |player: &mut Player, fair_play: &mut FairPlay| {
        let Some(seat) = record.setup.seat_of(player.id) else { return };
        let is_seated = player.seated_in() == Some(record.id);
        if record.setup.ranked && is_seated && !fair_play.is_for_load_tests(player) {
            fair_play.add_ranked(record.setup.entrants[seat.other()].id, finished.ended_at);
            if let Some((_, cause)) = strike.filter(|&(struck, _)| struck == seat) {
                fair_play.add_strike(Strike { match_id: record.id, at: finished.ended_at, cause });
            }
        }
        apply(player, fair_play, record, &finished, seat);
    };
    for ids in record.setup.players().0.chunks(store.players_per_call()) {
        let history = Some((record.id, finished.ended_at));
        let update = Update { durability: Durability::Replicated, history, known: None };
        settled.extend(store.update_together(ids, update, change).await?);
        failpoint::reach("settlement.applied");
    }
    settled.retain(|stored| stored.player().activity == Activity::Settled(record.id));
    // Nobody is free before both have the result, so a free player's last match is whole.
    for players in settled.chunks(store.players_per_call()) {
        release_together(store, record, players).await?;
    }
    Ok(settled.len())
}

/// As [`release`], for players who have just been given the result of `record`.
async fn release_together(store: &Store, record: &MatchRecord, settled: &[StoredPlayer]) -> Result<()> {
    let ranked: Vec<_> =
        settled.iter().map(StoredPlayer::player).filter(|player| player.results() > 0).collect();
    if record.counts() {
        store.rank_after_result(&ranked).await?;
    } else {
        try_join_all(ranked.iter().map(|player| store.rank(player))).await?;
    }
    failpoint::reach("settlement.ranked");
    let ids: Vec<_> = settled.iter().map(|stored| stored.player().id).collect();
    let update = Update { durability: Durability::Replicated, known: Some(settled.to_vec()), history: None };
    store.update_together(&ids, update, |player, _| free(player, &Activity::Settled(record.id))).await?;
    failpoint::reach("settlement.freed");
    Ok(())
}

fn free(player: &mut Player, from: &Activity) {
    if player.activity == *from {
        player.activity = Activity::Idle;
    }
}

/// Who gets a strike for this result, and why.
async fn strike_for(
    store: &Store,
    record: &MatchRecord,
    Finished { outcome, .. }: &Finished,
) -> Result<Option<(Seat, StrikeCause)>> {
    let (seat, cause) = match (outcome.uncounted, outcome.reason) {
        _ if !record.setup.ranked => return Ok(None),
        (Some(Uncounted::Stalling), _) => (outcome.winner, StrikeCause::Stalling),
        (None, Reason::Abandonment) => (outcome.winner.other(), StrikeCause::Abandonment),
        _ => return Ok(None),
    };
    let is_excused = store.turn(record.id).await?.is_some_and(|turn| turn.excused[seat]);
    Ok((!is_excused).then_some((seat, cause)))
}

/// Puts a settled player on the ladders, and frees them.
pub async fn release(store: &Store, settled: &Player) -> Result<()> {
    if settled.results() > 0 {
        store.rank(settled).await?;
    }
    store.update_player(settled.id, Durability::Replicated, |player| free(player, &settled.activity)).await?;
    Ok(())
}

pub(super) fn apply(
    player: &mut Player,
    fair_play: &mut FairPlay,
    record: &MatchRecord,
    finished: &Finished,
    seat: Seat,
) {
    if player.seated_in() == Some(record.id) {
        count(player, fair_play, record, finished, seat);
        player.activity = Activity::Settled(record.id);
    }
}

/// Adds the result to the player's scores.
pub(super) fn count(
    player: &mut Player,
    fair_play: &mut FairPlay,
    record: &MatchRecord,
    Finished { outcome, .. }: &Finished,
    seat: Seat,
) {
    if record.counts() {
        let applied = outcome.change(seat).apply_to(player);
        if applied != outcome.change(seat) {
            fair_play.add_floored(record.id, applied);
        }
        *(if outcome.winner == seat { &mut player.wins } else { &mut player.losses }) += 1;
        player.revision += 1;
    }
    let opponent = record.setup.entrants[seat.other()].id;
    player.last = Some(LastMatch { match_id: record.id, opponent, rematch_offered: false });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        cluster::testing::{TestStore, first_seat_won},
        store::Ladder,
    };

    #[actix_web::test]
    async fn a_result_counts_once_however_often_it_is_settled() {
        let store = TestStore::open();
        let record = store.add_match(first_seat_won).await;
        assert!(!is_settled(&store, &record).await.unwrap());
        let (one, other) = tokio::join!(settle(&store, &record), settle(&store, &record));
        assert!(one.is_ok() && other.is_ok() && is_settled(&store, &record).await.unwrap());
        assert_eq!(settle(&store, &record).await.unwrap(), 0);

        let [winner, loser] = record.setup.players().0;
        assert_eq!(store.ladder(Ladder::Rating, 0, 9).await.unwrap(), [(winner, 1220), (loser, 1180)]);
        assert_eq!(store.read_player(winner).await.wins, 1);
    }
}
