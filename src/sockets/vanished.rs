//! The seated players who have lately vanished from this node, and whether they are so many that the fault is ours.

use std::time::Duration;

use hashlink::LinkedHashMap;
use tokio::time::Instant;

use crate::model::{MatchId, PlayerId};

const MIN_PLAYERS: usize = 20;

/// The seated players who still have a socket here.
#[derive(Clone, Copy, Default)]
pub struct Remaining {
    pub answering: usize,
    /// They time out one by one, and the first must not forfeit before the last is counted.
    pub silent: usize,
}

struct Entry {
    match_id: MatchId,
    vanished_at: Instant,
    visited_at: Option<Instant>,
}

/// Whoever was visited longest ago comes first, and before any visit whoever vanished first.
#[derive(Default)]
pub struct Vanished(LinkedHashMap<PlayerId, Entry>);

impl Vanished {
    pub fn insert(&mut self, player: PlayerId, match_id: MatchId, vanished_at: Instant) {
        self.0.insert(player, Entry { match_id, vanished_at, visited_at: None });
    }

    pub fn remove(&mut self, player: PlayerId) {
        self.0.remove(&player);
    }

    pub fn visit_again(&mut self, player: PlayerId) {
        self.0.get_mut(&player).into_iter().for_each(|entry| entry.visited_at = None);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn all(&self) -> Vec<(PlayerId, MatchId)> {
        self.0.iter().map(|(&player, entry)| (player, entry.match_id)).collect()
    }

    /// Forgets those who vanished over `window` before the latest.
    pub fn keep_latest(&mut self, window: Duration) {
        let Some(latest) = self.0.values().map(|entry| entry.vanished_at).max() else { return };
        self.0.retain(|_, entry| latest - entry.vanished_at <= window);
    }

    pub fn is_outage(&self, Remaining { answering, silent }: Remaining) -> bool {
        let gone = self.len() + silent;
        self.len() > 0 && gone >= MIN_PLAYERS && gone > answering
    }

    /// Those who were not visited within `period`, up to `most`, and further ones up to `least`.
    pub fn visit(&mut self, period: Duration, least: usize, most: usize) -> Vec<(PlayerId, MatchId)> {
        let now = Instant::now();
        let (due, others): (Vec<_>, Vec<_>) =
            self.0.iter().partition(|(_, entry)| entry.visited_at.is_none_or(|at| now - at >= period));
        let count = due.len().clamp(least, most);
        let chosen = due.into_iter().chain(others).take(count);
        let chosen: Vec<_> = chosen.map(|(&player, entry)| (player, entry.match_id)).collect();
        for (player, _) in &chosen {
            self.0.to_back(player).into_iter().for_each(|entry| entry.visited_at = Some(now));
        }
        chosen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vanished_at(seconds: impl IntoIterator<Item = u64>) -> Vanished {
        let (mut vanished, start) = (Vanished::default(), Instant::now());
        for (id, secs) in (0..).zip(seconds) {
            vanished.insert(PlayerId(id), MatchId(id), start + Duration::from_secs(secs));
        }
        vanished
    }

    #[test]
    fn an_outage_is_at_least_twenty_and_over_half() {
        let is_outage =
            |(gone, answering, silent)| vanished_at(vec![0; gone]).is_outage(Remaining { answering, silent });
        let cases = [(20, 19, 0), (20, 20, 0), (19, 0, 0), (1, 19, 19), (0, 0, 50)];
        assert_eq!(cases.map(is_outage), [true, false, false, true, false]);
    }

    #[test]
    fn only_those_within_one_window_count() {
        let mut vanished = vanished_at([0, 40, 10, 9]);
        vanished.keep_latest(Duration::from_secs(30));
        assert_eq!(vanished.all(), [1, 2].map(|id| (PlayerId(id), MatchId(id))));
    }

    #[tokio::test(start_paused = true)]
    async fn visits_serve_all_who_are_due_and_otherwise_go_round() {
        let (mut vanished, period) = (vanished_at([0; 5]), Duration::from_secs(30));
        let mut visit =
            || vanished.visit(period, 1, 3).iter().map(|(player, _)| player.0).collect::<Vec<_>>();
        assert_eq!([visit(), visit(), visit(), visit()], [vec![0, 1, 2], vec![3, 4], vec![0], vec![1]]);
        tokio::time::advance(period).await;
        assert_eq!(visit(), [2, 3, 4]);
    }
}
