//! Keeps this node's build in the store, for the nodes of other builds to serve.

use std::{rc::Rc, time::Duration};

use actix_web::web::Bytes;
use tokio::time::{Instant, sleep};

use crate::{
    cluster::Clock,
    model::BuildId,
    store::{Priority, Result, Store},
};

const HOUR_MS: u64 = 3_600_000;
/// How long a build outlives its last node, for the tabs that still run it.
const OUTLIVES_MS: u64 = 24 * HOUR_MS;
/// The first of its nodes to find a build this old stores it again.
const RENEW_AFTER_MS: u64 = HOUR_MS;
const CHECK_EVERY: Duration = Duration::from_secs(60);
const RETRY_AFTER: Duration = Duration::from_secs(5);
/// How soon a rewind is noticed. That asks nothing of the store.
const TICK: Duration = Duration::from_millis(500);

pub struct BuildKeeper {
    store: Store,
    clock: Rc<Clock>,
    build: BuildId,
    files: Vec<(String, Bytes)>,
}

/// The outcome of one attempt to have the build stored.
struct Check {
    at: Instant,
    rewinds: u64,
    has_failed: bool,
}

impl BuildKeeper {
    pub(super) fn new(store: Store, clock: Rc<Clock>, build: BuildId, files: Vec<(String, Bytes)>) -> Self {
        Self { store, clock, build, files }
    }

    /// Makes the first attempt, and returns the task that goes on from there. A failure stops neither.
    pub async fn start(self) -> impl Future<Output = ()> {
        let mut last = self.check(false).await;
        async move {
            loop {
                sleep(TICK).await;
                let pause = if last.has_failed { RETRY_AFTER } else { CHECK_EVERY };
                if last.at.elapsed() >= pause || last.rewinds != self.store.rewinds() {
                    last = self.check(last.has_failed).await;
                }
            }
        }
    }

    async fn check(&self, had_failed: bool) -> Check {
        let rewinds = self.store.rewinds();
        let outcome = Priority::Read.run(self.store_if_due()).await;
        // A lost store is logged by whoever watches for that.
        if let Err(error) = &outcome
            && !had_failed
            && self.store.loss_guard().check().is_ok()
        {
            tracing::warn!(%error, build = %self.build, "cannot keep the page's files in the store; trying again");
        }
        Check { at: Instant::now(), rewinds, has_failed: outcome.is_err() }
    }

    async fn store_if_due(&self) -> Result<()> {
        let (listed, now) = (self.store.builds().await?, self.clock.now());
        let is_fresh = listed.get(&self.build).is_some_and(|&expires_at| expires_at > now + OUTLIVES_MS);
        // A Redis that evicts keys may have dropped the files and kept the list.
        if is_fresh && self.store.has_build(self.build).await? {
            return Ok(());
        }
        let files = self.files.iter().map(|(name, content)| (name.as_str(), &content[..])).collect();
        self.store.put_build(self.build, &files, OUTLIVES_MS + RENEW_AFTER_MS, now).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        cluster::testing::TestNode,
        store::{Commit, Key},
    };

    const OURS: BuildId = BuildId([1; 6]);
    const OTHER: BuildId = BuildId([2; 6]);

    fn keeper(node: &TestNode) -> BuildKeeper {
        BuildKeeper::new(node.store.clone(), node.clock.clone(), OURS, vec![("a.js".into(), "a".into())])
    }

    #[actix_web::test]
    async fn a_build_is_written_again_only_once_it_has_less_than_a_day_left() {
        let node = TestNode::join().await;
        for (left_ms, is_renewed) in [(OUTLIVES_MS + 600_000, false), (OUTLIVES_MS - 1, true)] {
            node.store.put_build(OURS, &Vec::new(), left_ms, node.clock.now()).await.unwrap();
            keeper(&node).store_if_due().await.unwrap();
            assert_eq!(
                node.store.read_build(OURS, |files| files.len() == 1).await.unwrap(),
                Some(is_renewed)
            );
            assert!(node.store.builds().await.unwrap()[&OURS] > node.clock.now() + OUTLIVES_MS);
        }
    }

    #[actix_web::test]
    async fn evicted_files_are_stored_again_and_expired_builds_leave_the_list() {
        let node = TestNode::join().await;
        keeper(&node).store_if_due().await.unwrap();
        node.store.put_build(OTHER, &Vec::new(), 1, node.clock.now() - HOUR_MS).await.unwrap();
        let evict = Commit::default().delete(&Key(format!("{{builds}}:{OURS}")));
        node.store.backend().commit(evict).await.unwrap();
        assert!(!node.store.has_build(OURS).await.unwrap());

        keeper(&node).store_if_due().await.unwrap();
        assert!(node.store.has_build(OURS).await.unwrap());
        assert_eq!(node.store.builds().await.unwrap().into_keys().collect::<Vec<_>>(), [OURS]);
    }
}
