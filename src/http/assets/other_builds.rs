//! Finds the files of other builds in the store. Anybody may ask for any build, so what that costs the store
//! does not depend on how many ask: a build is read whole and once, and only if the list of builds has it.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
    time::Duration,
};

use actix_web::web::Bytes;
use hashlink::LruCache;
use tokio::{
    sync::Mutex,
    time::{Instant, sleep_until},
};

use super::file::File;
use crate::{
    model::BuildId,
    protocol::Refusal,
    store::{BuildFiles, Store},
};

const CACHED_BUILDS: usize = 8;
const BETWEEN_LISTINGS: Duration = Duration::from_millis(100);
/// Or asking for more builds in turn than the cache holds would have each read and compressed every time.
const BETWEEN_EVICTIONS: Duration = Duration::from_secs(1);

/// By name.
type Files = Rc<BTreeMap<String, File>>;

pub struct OtherBuilds {
    store: Store,
    cache: RefCell<LruCache<BuildId, Files>>,
    /// Locked while the store is read, so that requests that come together share the read, or its failure.
    listing: Mutex<Option<Listing>>,
    next_listing: Cell<Instant>,
    next_eviction: Cell<Instant>,
}

struct Listing {
    began: Instant,
    builds: Result<BTreeSet<BuildId>, Refusal>,
}

impl OtherBuilds {
    pub fn new(store: Store) -> Self {
        Self {
            store,
            cache: RefCell::new(LruCache::new(CACHED_BUILDS)),
            listing: Mutex::default(),
            next_listing: Cell::new(Instant::now()),
            next_eviction: Cell::new(Instant::now()),
        }
    }

    fn cached(&self, build: BuildId) -> Option<Files> {
        self.cache.borrow_mut().get(&build).cloned()
    }

    /// `None` only if the store lacked the build after this call began, since its node may just have started.
    pub(super) async fn find(&self, build: BuildId) -> Result<Option<Files>, Refusal> {
        if let Some(files) = self.cached(build) {
            return Ok(Some(files));
        }
        let (asked, mut last) = (Instant::now(), self.listing.lock().await);
        if let Some(files) = self.cached(build) {
            return Ok(Some(files));
        }
        let listing = match &mut *last {
            Some(listing) if listing.began > asked => listing,
            stale => stale.insert(self.list().await),
        };
        let listed = listing.builds.as_mut().map_err(|refusal| refusal.clone())?;
        if !listed.contains(&build) {
            return Ok(None);
        }
        self.admit()?;
        let found = self.store.read_build(build, |files| by_name(build, files)).await.map_err(Refusal::from);
        match &found {
            Ok(Some(files)) => _ = self.cache.borrow_mut().insert(build, files.clone()),
            Ok(None) => _ = listed.remove(&build),
            Err(refusal) => listing.builds = Err(refusal.clone()),
        }
        found
    }

    async fn list(&self) -> Listing {
        sleep_until(self.next_listing.get()).await;
        let began = Instant::now();
        self.next_listing.set(began + BETWEEN_LISTINGS);
        let builds = self.store.builds().await.map(|listed| listed.into_keys().collect());
        Listing { began, builds: builds.map_err(Refusal::from) }
    }

    /// Whether the cache may take another build now.
    fn admit(&self) -> Result<(), Refusal> {
        let now = Instant::now();
        if self.cache.borrow().len() == CACHED_BUILDS {
            if now < self.next_eviction.get() {
                return Err(Refusal::unavailable().retry_after(self.next_eviction.get() - now));
            }
            self.next_eviction.set(now + BETWEEN_EVICTIONS);
        }
        Ok(())
    }
}

fn by_name(build: BuildId, files: BuildFiles) -> Files {
    let file = |(name, content): (&str, &[u8])| {
        (name.to_owned(), File::new(build, name, Bytes::copy_from_slice(content)))
    };
    Rc::new(files.into_iter().map(file).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{cluster::testing::TestStore, protocol::Code};

    #[actix_web::test]
    async fn more_builds_than_the_cache_holds_are_read_only_now_and_then() {
        let store = TestStore::open();
        let others = OtherBuilds::new(store.clone());
        let ids: Vec<_> = (0..=CACHED_BUILDS as u8).map(|number| BuildId([number; 6])).collect();
        for &id in &ids {
            store.put_build(id, &vec![("a.js", b"a")], 3_600_000, 0).await.unwrap();
            assert!(others.find(id).await.unwrap().unwrap().contains_key("a.js"));
        }
        assert_eq!(others.cache.borrow().len(), CACHED_BUILDS);

        // Keeps the pause from ending, however slowly this test runs.
        let pause_ends = others.next_eviction.get();
        others.next_eviction.set(pause_ends + Duration::from_secs(3600));
        assert_eq!(others.find(ids[0]).await.err().map(|refusal| refusal.code), Some(Code::Unavailable));
        assert!(others.find(ids[1]).await.unwrap().is_some());
        others.next_eviction.set(Instant::now());
        assert!(others.find(ids[0]).await.unwrap().is_some());
        assert!(others.next_eviction.get() > pause_ends);
    }
}
