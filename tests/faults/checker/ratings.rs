//! Promises 3, 4 and 10: each player's figures equal a replay of their matches that stand, played one at a time.

use std::collections::BTreeSet;

use super::{
    Breach, Verdict,
    evidence::{Match, Player, Snapshot},
    timeline::Timeline,
};

pub fn check(store: &Snapshot, timeline: &Timeline, verdict: &mut Verdict) {
    for (id, stored) in &store.players {
        let mut matches = timeline.matches_of(store, id);
        for pair in matches.windows(2) {
            let (first, second) = (timeline.span(pair[0]), timeline.span(pair[1]));
            // No request ends a forfeited match, but its winner queues again only on hearing the result.
            let until = if pair[0].forfeited_by().is_some() { first.known_over } else { first.last_live };
            if pair[0].result.is_none() || until > second.began {
                verdict.report(Breach::DoubleSeated, format!("{id} in {} and {}", pair[0].id, pair[1].id));
            }
        }

        matches.retain(|played| played.result.is_some());
        let history = &store.histories[id];
        // The two orders differ after the clock has stepped back, and either will do.
        let as_played = history.iter().rev().eq(matches.iter().map(|played| &played.id));
        let as_stamped =
            history.iter().rev().map(|listed| store.matches.get(listed).map(|m| m.ended_at)).is_sorted();
        let is_whole = history.len() == matches.len() && matches.iter().all(|m| history.contains(&m.id));
        if !(is_whole && (as_played || as_stamped)) {
            let detail = format!("the history of {id}, {history:?}, is not their {} matches", matches.len());
            verdict.report(Breach::Miscounted, detail);
        }

        let mut replayed = Replay::new(id);
        for played in matches.iter().filter(|played| played.ranked) {
            if let Err(detail) = replayed.add(played) {
                verdict.report(Breach::Miscounted, format!("match {}, player {id}: {detail}", played.id));
                break;
            }
        }
        if !replayed.allows(stored) {
            verdict
                .report(Breach::Miscounted, format!("stored {stored:?}, replayed {:?}", replayed.standing));
        }
    }
    ladder(store, "rating", |player| player.rating, verdict);
    ladder(store, "trophies", |player| player.trophies, verdict);
}

/// A player's figures after some of their matches. The moment at which a void landed is not known, so what
/// depends on that has more than one right value.
struct Replay {
    /// With every voided match taken back.
    standing: Player,
    /// What the voided matches that were yet to be taken back can have added to the rating.
    undecided_rating: BTreeSet<i32>,
    voided_results: u32,
    /// Taking back a win stops at no trophies, so up to this many can stay.
    spare_trophies: i32,
}

impl Replay {
    fn new(id: &str) -> Self {
        let standing = Player { id: id.into(), rating: 1200, trophies: 0, wins: 0, losses: 0 };
        Self { standing, undecided_rating: [0].into(), voided_results: 0, spare_trophies: 0 }
    }

    fn add(&mut self, played: &Match) -> Result<(), String> {
        let player = &mut self.standing;
        let seat = played.seat_of(&player.id).expect("one of the player's matches");
        let result = played.result.as_ref().expect("a finished match");
        let (own, opponent) = (played.players[seat].rating, played.players[1 - seat].rating);
        if !self.undecided_rating.contains(&(own - player.rating)) {
            return Err(format!(
                "began at {own}, not {} plus one of {:?}",
                player.rating, self.undecided_rating
            ));
        }
        let shown = (result.rating_change[seat], result.trophy_change[seat]);
        if result.uncounted.is_some() {
            return if shown == (0, 0) {
                Ok(())
            } else {
                Err(format!("it is uncounted, yet changes {shown:?}"))
            };
        }
        let (won, results) = (result.winner == seat, player.wins + player.losses);
        let expected = 1.0 / (1.0 + 10f64.powf(f64::from(opponent - own) / 400.0));
        let elo = [results, results + self.voided_results].map(|results| {
            let k = if results < 30 { 40.0 } else { 20.0 };
            ((k * (f64::from(won) - expected)).round() as i32).max(100 - own)
        });
        let trophies = match (won, self.voided_results) {
            (true, _) => 30..=30,
            (false, 0) => -player.trophies.min(20)..=-player.trophies.min(20),
            (false, _) => -20..=0,
        };
        if !elo.contains(&shown.0) || !trophies.contains(&shown.1) {
            return Err(format!("the changes are {shown:?}, not one of {elo:?} and {trophies:?}"));
        }
        if played.is_voided {
            let with_it: Vec<_> = self.undecided_rating.iter().map(|sum| sum + shown.0).collect();
            self.undecided_rating.extend(with_it);
            self.voided_results += 1;
            self.spare_trophies += shown.1.max(0);
        } else {
            (player.rating, player.trophies) = (player.rating + shown.0, player.trophies + shown.1);
            *(if won { &mut player.wins } else { &mut player.losses }) += 1;
        }
        Ok(())
    }

    fn allows(&self, stored: &Player) -> bool {
        (0..=self.spare_trophies).contains(&(stored.trophies - self.standing.trophies))
            && *stored == Player { trophies: stored.trophies, ..self.standing.clone() }
    }
}

fn ladder(store: &Snapshot, by: &str, score: fn(&Player) -> i32, verdict: &mut Verdict) {
    let listed = &store.ladders[by];
    let mut by_id: Vec<_> = listed.iter().filter(|player| store.players.contains_key(&player.id)).collect();
    by_id.sort_by_key(|player| &player.id);
    if !by_id.into_iter().eq(store.players.values().filter(|player| player.wins + player.losses > 0)) {
        verdict.report(Breach::Miscounted, format!("the {by} ladder is not the players with a result"));
    }
    for (id, sorted_by) in store.scores.get(by).into_iter().flatten() {
        if store.players.get(id).is_some_and(|player| score(player) != *sorted_by) {
            verdict.report(Breach::Miscounted, format!("the {by} ladder has {id} at a stale {sorted_by}"));
        }
    }
    if !listed.iter().rev().map(score).is_sorted() {
        verdict.report(Breach::Miscounted, format!("the {by} ladder is out of order"));
    }
}
