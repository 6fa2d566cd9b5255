//! Matches' timelines. Each is one value, a list of encoded segments, so a segment that this release cannot
//! read is kept as it is.

use serde::{Deserialize, Serialize};

use super::{Commit, Result, Store, codec, keys};
use crate::model::{MAX_SEGMENTS, MatchId, Segment, Timeline};

/// A timeline as it is stored.
#[derive(Default, Serialize, Deserialize)]
struct StoredTimeline(Vec<Vec<u8>>);

/// The epoch and the revision, with which every segment starts.
fn position(segment: &[u8]) -> (u32, u32) {
    postcard::from_bytes(segment).unwrap_or_default()
}

impl StoredTimeline {
    /// One that cannot be read counts as none, since its match stands without it.
    fn decode(bytes: Option<&[u8]>) -> Self {
        bytes.and_then(|bytes| postcard::from_bytes(bytes).ok()).unwrap_or_default()
    }

    fn read(&self) -> Timeline {
        Timeline(self.0.iter().filter_map(|segment| postcard::from_bytes(segment).ok()).collect())
    }

    /// False if it holds this revision of the segment, or a later one.
    fn merge(&mut self, segment: &Segment) -> bool {
        match self.0.binary_search_by_key(&segment.epoch, |stored| position(stored).0) {
            Ok(index) if position(&self.0[index]).1 >= segment.revision => return false,
            Ok(index) => self.0[index] = codec::to_binary(segment),
            Err(index) => self.0.insert(index, codec::to_binary(segment)),
        }
        if self.0.len() > MAX_SEGMENTS {
            self.0.remove(1);
        }
        true
    }
}

impl Store {
    pub(crate) async fn timeline(&self, id: MatchId) -> Result<Timeline> {
        Ok(StoredTimeline::decode(self.timeline_bytes(id).await?.as_deref()).read())
    }

    /// Also of an archived match.
    pub(crate) async fn timeline_bytes(&self, id: MatchId) -> Result<Option<Vec<u8>>> {
        self.or_archived(id, self.backend.get(&keys::timeline(id)).await?, |notes| notes.timeline).await
    }

    pub(crate) async fn restore_timeline(&self, id: MatchId, bytes: Vec<u8>) -> Result<()> {
        self.backend.write(Commit::default().set(&keys::timeline(id), bytes)).await
    }

    /// Returns the timeline as it then stands. A match's first save, which is most matches' only one, takes one call.
    pub(crate) async fn save_segment(&self, id: MatchId, segment: &Segment) -> Result<Timeline> {
        let (key, mut is_first) = (keys::timeline(id), (segment.epoch, segment.revision) == (1, 1));
        self.compare_and_set(async || {
            let bytes = if std::mem::take(&mut is_first) { None } else { self.backend.get(&key).await? };
            let mut stored = StoredTimeline::decode(bytes.as_deref());
            let is_news = stored.merge(segment);
            let commit = Commit::default().expect(&key, bytes).set(&key, codec::to_binary(&stored));
            Ok((stored.read(), is_news.then_some(commit)))
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{cluster::testing::TestStore, model::NodeId};

    const MATCH: MatchId = MatchId(1);

    async fn save(store: &Store, epoch: u32, revision: u32) -> Vec<(u32, u32)> {
        let mut segment = Segment::new(epoch, NodeId(1), 0, 0);
        segment.revision = revision;
        let saved = store.save_segment(MATCH, &segment).await.unwrap();
        assert_eq!(store.timeline(MATCH).await.unwrap(), saved);
        saved.0.iter().map(|segment| (segment.epoch, segment.revision)).collect()
    }

    #[actix_web::test]
    async fn a_late_save_replaces_neither_a_newer_one_nor_another_owners() {
        let store = TestStore::open();
        save(&store, 2, 2).await;
        assert_eq!(save(&store, 1, 1).await, [(1, 1), (2, 2)]);
        assert_eq!(save(&store, 2, 1).await, [(1, 1), (2, 2)]);
    }

    #[actix_web::test]
    async fn the_first_owner_and_the_latest_are_kept() {
        let store = TestStore::open();
        for epoch in 1..40 {
            save(&store, epoch, 1).await;
        }
        let epochs: Vec<_> = save(&store, 40, 1).await.into_iter().map(|(epoch, _)| epoch).collect();
        assert_eq!(epochs, [1].into_iter().chain(26..=40).collect::<Vec<_>>());
    }
}
