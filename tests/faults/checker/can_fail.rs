//! The checker can fail: the evidence of a real, sound run is falsified in each way that it must catch.

use barricade_load::Habits;
use barricade_testkit::Topology;

use super::{
    Breach, check,
    evidence::{Entry, Event, Evidence, Incident, Match, Message},
};
use crate::chaos::stage::Stage;

/// A match that ended by resignation after two actions or more.
fn resigned(evidence: &mut Evidence) -> &mut Match {
    let fits =
        |played: &&mut Match| played.actions.len() > 1 && played.result.as_ref().unwrap().reason != "goal";
    evidence.store.matches.values_mut().find(fits).expect("a resigned match")
}

/// Makes a resignation a forfeit, in the store and in what was heard alike. Returns its loser and its end.
fn forfeit(evidence: &mut Evidence) -> (String, u64) {
    let played = resigned(evidence);
    let result = played.result.as_mut().unwrap();
    result.reason = "abandonment".into();
    let (id, loser, ended) =
        (played.id.clone(), played.players[1 - result.winner].id.clone(), played.ended_at);
    for entry in evidence.records.values_mut().flatten() {
        if let Event::Heard(text) = &mut entry.event
            && text.contains(&id)
        {
            *text = text.replace("resignation", "abandonment");
        }
    }
    (loser, ended.unwrap())
}

/// A forfeit whose loser left `away_ms` before it. Returns its end.
fn forfeit_after(evidence: &mut Evidence, away_ms: u64) -> u64 {
    let (loser, ended) = forfeit(evidence);
    let record = evidence.records.get_mut(&loser).unwrap();
    record.iter_mut().filter(|entry| entry.at <= ended).for_each(|entry| entry.at -= away_ms);
    let place = record.partition_point(|entry| entry.at <= ended);
    record.insert(place, Entry { at: ended - away_ms, event: Event::Left });
    ended
}

fn incident(from: u64, to: u64) -> Incident {
    Incident { name: "a fault".into(), from, to, outage: false, excused: false }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_checker_catches_each_kind_of_false_history() {
    let stage = Stage::set(Topology::Single, 8, 1, Habits { resign: 1.0, ..Habits::default() }).await;
    assert!(stage.play_reaches(12).await);
    let (sound, _) = stage.close().await;
    let finds = |what: &str, expected: &[Breach], falsify: &dyn Fn(&mut Evidence)| {
        let mut evidence = sound.clone();
        falsify(&mut evidence);
        let violations = check(&evidence).violations;
        let mut found: Vec<_> = violations.iter().map(|violation| violation.breach).collect();
        found.dedup();
        assert_eq!(found, expected, "{what}: {violations:#?}");
    };
    finds("nothing falsified", &[], &|_| {});

    finds("a lost action", &[Breach::Lost], &|evidence| drop(resigned(evidence).actions.pop()));
    finds("an action lost under the exception", &[], &|evidence| {
        resigned(evidence).actions.pop();
        evidence.faults.push(Incident { excused: true, ..incident(0, u64::MAX) });
    });
    finds("an action lost outside the exception's time", &[Breach::Lost], &|evidence| {
        resigned(evidence).actions.pop();
        evidence.faults.push(Incident { excused: true, ..incident(0, 1) });
    });
    finds("a replaced action", &[Breach::Forked], &|evidence| resigned(evidence).actions[0] = "a1".into());
    finds("an action that nobody sent", &[Breach::Forked], &|evidence| {
        resigned(evidence).actions.push("a1h".into());
    });
    finds("an action heard twice", &[Breach::Disordered], &|evidence| {
        let is_acted = |entry: &Entry| matches!(entry.message(), Some(Message::Acted { .. }));
        let record = evidence.records.values_mut().find(|record| record.iter().any(is_acted)).unwrap();
        let place = record.iter().position(is_acted).unwrap();
        record.insert(place, record[place].clone());
    });

    finds("a doubled settlement", &[Breach::Miscounted], &|evidence| {
        let played = resigned(evidence).clone();
        let result = played.result.unwrap();
        let (store, id) = (&mut evidence.store, &played.players[result.winner].id);
        for winner in store.players.values_mut().chain(store.ladders.values_mut().flatten()) {
            if winner.id == *id {
                winner.rating += result.rating_change[result.winner];
                winner.trophies += result.trophy_change[result.winner];
                winner.wins += 1;
            }
        }
    });
    finds("a stale ladder score", &[Breach::Miscounted], &|evidence| {
        *evidence.store.scores.get_mut("rating").unwrap().values_mut().next().unwrap() += 1;
    });
    finds("two matches at once", &[Breach::DoubleSeated], &|evidence| {
        evidence.store.matches.values_mut().for_each(|played| played.ended_at = Some(u64::MAX));
    });

    finds("a seat that nobody freed", &[Breach::Unfinished], &|evidence| {
        evidence.store.leftovers.push("a seat".into());
    });

    finds("a forfeit of a player who was there", &[Breach::WrongfulForfeit], &|evidence| {
        drop(forfeit(evidence))
    });
    finds("a rightful forfeit", &[], &|evidence| _ = forfeit_after(evidence, sound.abandon_ms));
    finds("an early forfeit", &[Breach::WrongfulForfeit], &|evidence| {
        forfeit_after(evidence, sound.abandon_ms / 2);
    });
    finds("a countdown that ran through an outage", &[Breach::WrongfulForfeit], &|evidence| {
        let ended = forfeit_after(evidence, sound.abandon_ms);
        evidence.faults.push(Incident { outage: true, ..incident(0, ended - sound.abandon_ms / 2) });
    });
}
