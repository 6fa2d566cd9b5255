//! Applies a stored result to its players. Any node may run this, at any time and any number of
//! times: each step is conditional on the player still being in this very match.

use barricade_engine::Seat;

use crate::{
    failpoint,
    model::{Activity, Finished, LastMatch, MatchRecord, Player},
    store::{Durability, Result, Store},
};

/// Results being settled at a time. When thousands end together, more would queue in front of actions.
pub(super) const AT_ONCE: usize = 64;

pub async fn settle(store: &Store, record: &MatchRecord) -> Result<()> {
    settle_seated(store, record).await.map(drop)
}

/// For the match's owner, who also answers for a seat that a failover lost.
pub(super) async fn settle_own(store: &Store, record: &MatchRecord) -> Result<()> {
    if settle_seated(store, record).await? < 2 {
        super::repair::restore_result(store, record).await?;
    }
    Ok(())
}

/// Returns how many of its players were still in the match.
async fn settle_seated(store: &Store, record: &MatchRecord) -> Result<usize> {
    let Some(finished) = record.finished() else { return Ok(0) };
    let mut settled = Vec::new();
    for seat in Seat::BOTH {
        let (id, entry) = (record.setup.entrants[seat].id, (record.id, finished.ended_at));
        let player =
            store.update_player_and_history(id, entry, |player| apply(player, record, &finished, seat));
        settled.extend(player.await?.filter(|player| player.activity == Activity::Settled(record.id)));
        failpoint::reach("settlement.applied");
    }
    // Nobody is free before both have the result, so a free player's last match is whole.
    for player in &settled {
        release(store, player).await?;
    }
    Ok(settled.len())
}

/// Puts a settled player on the ladders, and frees them.
pub async fn release(store: &Store, settled: &Player) -> Result<()> {
    if settled.results() > 0 {
        store.rank(settled).await?;
    }
    failpoint::reach("settlement.ranked");
    let free = |player: &mut Player| {
        if player.activity == settled.activity {
            player.activity = Activity::Idle;
        }
    };
    store.update_player(settled.id, Durability::Replicated, free).await?;
    failpoint::reach("settlement.freed");
    Ok(())
}

fn apply(player: &mut Player, record: &MatchRecord, finished: &Finished, seat: Seat) {
    if player.seated_in() == Some(record.id) {
        count(player, record, finished, seat);
        player.activity = Activity::Settled(record.id);
    }
}

pub(super) fn count(
    player: &mut Player,
    record: &MatchRecord,
    Finished { outcome, .. }: &Finished,
    seat: Seat,
) {
    if record.setup.ranked {
        player.rating = player.rating.saturating_add_signed(outcome.rating_change[seat]);
        player.trophies = player.trophies.saturating_add_signed(outcome.trophy_change[seat]);
        *(if outcome.winner == seat { &mut player.wins } else { &mut player.losses }) += 1;
        player.revision += 1;
    }
    let opponent = record.setup.entrants[seat.other()].id;
    player.last = Some(LastMatch { match_id: record.id, opponent, rematch_offered: false });
}
