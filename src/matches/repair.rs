//! Redis can go back in time: a promoted replica, or an append-only file, may lack the newest writes.
//! Each actor writes its own record back. This restores what lies in other slots: seats, results and
//! the live index.

use std::{
    rc::Rc,
    time::{Duration, Instant},
};

use barricade_engine::Seat;
use foldhash::HashSet;
use futures_util::{StreamExt, stream};
use tokio::time::sleep;

use super::{Matches, adoption::AT_ONCE, seats, settlement};
use crate::{
    cluster::Cluster,
    model::{Activity, Entrant, MatchId, MatchRecord, Player, Seating},
    store::{Durability, HistoryCursor, Result, Store},
};

const RETRY_AFTER: Duration = Duration::from_millis(200);
/// How long other nodes have to restore a player's earlier matches. Those of a dead node never come.
const EARLIER_MATCHES_TAKE: Duration = Duration::from_secs(4);

impl Matches {
    /// After each interruption, checks every match that this node runs or lately ran.
    pub(super) async fn keep_repairing(self: &Rc<Self>) {
        let (cluster, mut disturbances) = (&self.cluster, self.cluster.disturbances());
        let mut repaired = cluster.store.backend().interruptions();
        while disturbances.changed().await.is_ok() {
            let interruptions = cluster.store.backend().interruptions();
            if std::mem::replace(&mut repaired, interruptions) == interruptions {
                continue;
            }
            let mut held: Vec<_> = self.actors.borrow().keys().copied().collect();
            held.extend(self.in_hand.borrow().keys());
            let retired = self.retired.borrow().keys(Instant::now());
            retired.into_iter().for_each(|id| self.recover(id, cluster.id));
            let indexed: HashSet<_> = self.own_duties().await.into_iter().collect();
            stream::iter(held)
                .for_each_concurrent(AT_ONCE, |id| self.repair(id, indexed.contains(&id)))
                .await;
        }
    }

    async fn repair(self: &Rc<Self>, id: MatchId, is_indexed: bool) {
        while self.is_running(id) || self.in_hand.borrow().contains_key(&id) {
            if matches!(self.try_repair(id, is_indexed).await, Ok(true)) && self.is_running(id) {
                return;
            }
            sleep(RETRY_AFTER).await;
        }
        self.recover(id, self.cluster.id);
    }

    /// False until the actor has written the record back.
    async fn try_repair(&self, id: MatchId, is_indexed: bool) -> Result<bool> {
        let cluster = &self.cluster;
        let is_ours = |record: &MatchRecord| record.live().is_some_and(|live| live.owner == cluster.id);
        let Some(record) = cluster.store.record(id).await?.filter(is_ours) else { return Ok(false) };
        if !is_indexed {
            cluster.store.add_duty(&record, cluster.id).await?;
        }
        for entrant in record.setup.entrants.0 {
            restore_seat(cluster, id, entrant).await?;
        }
        Ok(true)
    }
}

/// Whether the player has every result that they had when they sat down. Results must count in
/// their order, because of the floors.
fn is_as_they_sat(player: &Player, entrant: Entrant) -> bool {
    (player.rating, player.trophies) == (entrant.rating, entrant.trophies)
}

async fn restore_seat(cluster: &Rc<Cluster>, match_id: MatchId, entrant: Entrant) -> Result<()> {
    let (store, began) = (&cluster.store, Instant::now());
    if store.player(entrant.id).await?.is_none_or(|player| player.seated_in() == Some(match_id)) {
        return Ok(());
    }
    loop {
        let Some(before) = seats::standing(store, entrant.id).await? else { return Ok(()) };
        // Read after the player: if they are unchanged at the write, the result cannot have counted.
        let Some(record) = store.record(match_id).await?.filter(|record| record.live().is_some()) else {
            return Ok(());
        };
        // A live match is in their history if the store has lost its result. A seat would count it again.
        if before.seated_in() == Some(match_id) || store.is_in_history(entrant.id, &record).await? {
            return Ok(());
        }
        let is_late = began.elapsed() > EARLIER_MATCHES_TAKE;
        if before.seated_in().is_none() && (is_late || is_as_they_sat(&before, entrant)) {
            let sit_down = |player: &mut Player| {
                if *player == before {
                    player.activity = Activity::Seated(Seating { match_id, ticket: None, invite: None });
                }
            };
            store.update_player(entrant.id, Durability::Replicated, sit_down).await?;
            cluster.refresh(entrant.id).await?;
        } else if is_late {
            // They are in another match. `restore_result` will count this one all the same.
            return Ok(());
        } else {
            sleep(RETRY_AFTER).await;
        }
    }
}

/// Counts a settled match for a player who had lost their seat in it. A result joins the history in
/// the write that counts it, so the history tells whether it has. Only for a match that just ended.
pub(super) async fn restore_result(store: &Store, record: &MatchRecord) -> Result<()> {
    let Some(finished) = record.finished() else { return Ok(()) };
    let (entry, began) = (HistoryCursor { ended_at: finished.ended_at, match_id: record.id }, Instant::now());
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
            } else if !record.setup.ranked {
                store.add_to_history(entrant.id, entry).await?;
            } else if is_as_they_sat(&before, entrant) || began.elapsed() > EARLIER_MATCHES_TAKE {
                let count = |player: &mut Player| {
                    if *player == before {
                        settlement::count(player, record, &finished, seat);
                    }
                };
                store.update_player_and_history(entrant.id, (record.id, finished.ended_at), count).await?;
            } else {
                sleep(RETRY_AFTER).await;
            }
        }
    }
    Ok(())
}
