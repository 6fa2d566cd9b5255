//! The cache's bounds, and what it must not keep.

use futures_util::future::join_all;
use tokio::{task::yield_now, time::advance};

use super::*;
use crate::cluster::testing::{TestStore, first_seat_won, settings};

struct Fixture {
    cache: FinishedCache,
    record: MatchRecord,
    loads: Cell<u32>,
}

impl Fixture {
    async fn new() -> Self {
        let record = TestStore::open().add_match(first_seat_won).await;
        Self { cache: FinishedCache::default(), record, loads: Cell::new(0) }
    }

    async fn load(&self, id: u64, read_in: Generation, is_settled: bool) {
        let load = async |record| {
            self.loads.set(self.loads.get() + 1);
            yield_now().await;
            let state = MatchState::new(record, BySeat::default(), (&settings(&[])).into(), 0);
            Ok(FinishedMatch::new(state.unwrap(), is_settled))
        };
        let record = MatchRecord { id: MatchId(id), ..self.record.clone() };
        self.cache.get_or_load(record, read_in, load).await.unwrap();
    }

    fn has(&self, id: u64) -> bool {
        self.cache.get(MatchId(id)).is_some()
    }
}

#[actix_web::test]
async fn concurrent_misses_share_one_load_which_lasts_for_the_lifetime() {
    let fixture = Fixture::new().await;
    tokio::time::pause();
    join_all((0..9).map(|_| fixture.load(1, Generation(0), true))).await;
    assert_eq!((fixture.loads.get(), fixture.has(1)), (1, true));
    advance(LIFETIME).await;
    assert!(!fixture.has(1));
    fixture.load(1, Generation(0), true).await;
    assert_eq!((fixture.loads.get(), fixture.has(1)), (2, true));
}

#[actix_web::test]
async fn the_oldest_match_makes_room() {
    let mut fixture = Fixture::new().await;
    tokio::time::pause();
    let shuffle = ["d1", "d9", "e1", "e9"].map(|action| action.parse().unwrap());
    fixture.record.actions = shuffle.repeat(MAX_BYTES / BYTES_PER_ACTION / 10);
    for id in 1..=3 {
        fixture.load(id, Generation(0), true).await;
    }
    assert_eq!([1, 2, 3].map(|id| fixture.has(id)), [false, true, true]);
}

#[actix_web::test]
async fn a_result_that_has_not_counted_is_not_kept() {
    let fixture = Fixture::new().await;
    fixture.load(1, Generation(0), false).await;
    assert!(!fixture.has(1));
    fixture.load(1, Generation(0), true).await;
    assert!(fixture.has(1));
}

#[actix_web::test]
async fn what_was_read_before_it_was_forgotten_is_not_kept() {
    let fixture = Fixture::new().await;
    fixture.load(1, Generation(0), true).await;
    fixture.cache.forget(|_| false);
    assert!(fixture.has(1));

    let before = fixture.cache.generation();
    tokio::join!(biased; fixture.load(2, before, true), async { fixture.cache.forget(|_| true) });
    fixture.load(3, before, true).await;
    assert_eq!(([1, 2, 3].map(|id| fixture.has(id)), fixture.cache.bytes.get()), ([false; 3], 0));
}
