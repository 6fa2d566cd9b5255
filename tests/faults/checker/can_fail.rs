//! The checker can fail: the evidence of a real, sound run is falsified in each way that it must catch.

use barricade_load::{Habits, Stalling};
use barricade_testkit::{Postgres, Topology, json, until};

use super::{
    Breach, check,
    evidence::{
        BothStores, Effect, Entry, Event, Evidence, Happening, Incident, Match, Message, Order, Scope,
    },
};
use crate::{
    chaos::{
        crowd::{Crowd, WALK_AWAY_AFTER},
        stage::Stage,
    },
    timing::countdown,
};

/// A match that ended by resignation after two actions or more.
fn resigned(evidence: &mut Evidence) -> &mut Match {
    let fits =
        |played: &&mut Match| played.actions.len() > 1 && played.result.as_ref().unwrap().reason != "goal";
    evidence.store.matches.values_mut().find(fits).expect("a resigned match")
}

fn timeline<'a>(evidence: &'a mut Evidence, id: &str) -> &'a mut Vec<Happening> {
    evidence.store.timelines.get_mut(id).unwrap()
}

fn lose_action(evidence: &mut Evidence) {
    let played = resigned(evidence);
    played.actions.pop();
    let id = played.id.clone();
    let events = timeline(evidence, &id);
    events.remove(events.iter().rposition(|event| event.action.is_some()).unwrap());
}

/// Makes a resignation a forfeit, in the store and in what was heard alike.
fn forfeit(evidence: &mut Evidence) {
    let played = resigned(evidence);
    played.result.as_mut().unwrap().reason = "abandonment".into();
    let (id, seat) = (played.id.clone(), Some(1 - played.result.as_ref().unwrap().winner));
    timeline(evidence, &id).push(Happening { kind: "left".into(), seat, action: None, time_lost: false });
    for entry in evidence.records.values_mut().flatten() {
        if let Event::Heard(text) = &mut entry.event
            && text.contains(&id)
        {
            *text = text.replace("resignation", "abandonment");
        }
    }
}

/// Has a player stay away for `away_ms` before they resign, while the opponent waits. Returns when they left.
fn resign_after(evidence: &mut Evidence, away_ms: u64) -> u64 {
    let played = resigned(evidence).clone();
    let seat = played.result.unwrap().winner;
    let [winner, loser] = [seat, 1 - seat].map(|seat| &played.players[seat].id);
    let resigns = |entry: &&Entry| matches!(entry.message(), Some(Message::Resign { id }) if id == played.id);
    let left = evidence.records[loser].iter().find(resigns).unwrap().at;
    for entry in evidence.records.values_mut().flatten().filter(|entry| entry.at >= left) {
        entry.at += away_ms;
    }
    let pong = Event::Heard(r#"{"type":"pong"}"#.into());
    for (player, at, event) in [(loser, left, Event::Left), (winner, left + away_ms * 7 / 8, pong)] {
        let record = evidence.records.get_mut(player).unwrap();
        record.insert(record.partition_point(|entry| entry.at < at), Entry { at, event });
    }
    left
}

fn forfeit_after(evidence: &mut Evidence, away_ms: u64) -> u64 {
    let left = resign_after(evidence, away_ms);
    forfeit(evidence);
    left
}

fn incident(effect: Effect, from: u64, to: u64) -> Incident {
    Incident { name: "a fault".into(), from, to, at_least: effect, at_most: effect, excused: false }
}

type Falsify<'a> = &'a dyn Fn(&mut Evidence);

/// Asserts what the checker finds in a falsified copy of `sound`.
fn finder(sound: &Evidence) -> impl Fn(&str, &[Breach], Falsify) {
    |what, expected, falsify| {
        let mut evidence = sound.clone();
        falsify(&mut evidence);
        let violations = check(&evidence).violations;
        let mut found: Vec<_> = violations.iter().map(|violation| violation.breach).collect();
        found.dedup();
        assert_eq!(found, expected, "{what}: {violations:#?}");
    }
}

/// The evidence of one match, whose players both stall as told.
async fn stalled(stalling: Stalling) -> Evidence {
    let stage = Stage::set(Topology::Single, 2, 1, (Habits::default(), stalling)).await;
    until("a match", async || !stage.crowd.notes.lock().unwrap().started.is_empty()).await;
    stage.close().await.0
}

fn forget(evidence: &mut Evidence, unwanted: fn(&Message) -> bool) {
    for record in evidence.records.values_mut() {
        record.retain(|entry| !entry.message().is_some_and(|message| unwanted(&message)));
    }
}

#[tokio::test]
#[ignore = "needs redis-server and faketime"]
async fn the_checker_catches_a_wrongful_end_of_a_long_turn() {
    let (long, usual) = (countdown() * 3..=countdown() * 3, Crowd::habits().1);
    let (ignored, walked) = tokio::join!(
        stalled(Stalling {
            think: 0.0,
            ignore: 1.0,
            ignore_for: long.clone(),
            walk_away: 0.0,
            ..usual.clone()
        }),
        stalled(Stalling { think: 1.0, think_for: long, walk_away: 1.0, ..usual }),
    );
    let (finds, wrongful) = (finder(&ignored), &[Breach::WrongfulForfeit]);
    finds("an ignored nudge", &[], &|_| {});
    finds("a nudge that nobody made", wrongful, &|evidence| {
        forget(evidence, |m| matches!(m, Message::Nudge { .. }))
    });
    finds("a nudge that nobody heard", wrongful, &|evidence| {
        forget(evidence, |m| matches!(m, Message::Nudged { .. }))
    });
    finds("a short countdown", wrongful, &|evidence| evidence.abandon_ms *= 2);
    finds("an early nudge", wrongful, &|evidence| evidence.nudge_after_ms += evidence.abandon_ms);
    finds("a lost answer", wrongful, &|evidence| {
        let played = evidence.store.matches.values().next().unwrap();
        let record = evidence.records.get_mut(played.forfeited_by().unwrap()).unwrap();
        let place =
            record.iter().position(|entry| matches!(entry.message(), Some(Message::Nudged { .. }))).unwrap();
        let answer = Event::Sent(json!({"type": "here", "match": played.id}).to_string());
        record.insert(place + 1, Entry { at: record[place].at + 2000, event: answer });
    });

    let (finds, wrongful) = (finder(&walked), &[Breach::WrongfulWalkAway]);
    finds("a long turn that was walked away from", &[], &|_| {});
    finds("nobody asked", wrongful, &|evidence| forget(evidence, |m| matches!(m, Message::WalkAway { .. })));
    finds("a short turn", wrongful, &|evidence| evidence.walk_away_after_ms *= 3);
    finds("a time that ran in a stall", wrongful, &|evidence| {
        let began = evidence.records.values().flatten().map(|entry| entry.at).min().unwrap();
        evidence.faults.push(incident(Effect::Pause, began, began + 3 * WALK_AWAY_AFTER.as_millis() as u64));
    });
}

#[tokio::test]
#[ignore = "needs redis-server and faketime"]
async fn the_checker_catches_each_kind_of_false_history() {
    let brisk = Stalling { think: 0.0, ignore: 0.0, walk_away: 0.0, ..Crowd::habits().1 };
    let stage =
        Stage::set(Topology::Single, 8, 1, (Habits { resign: 1.0, ..Habits::default() }, brisk)).await;
    assert!(stage.play_reaches(12).await);
    let (sound, _) = stage.close().await;
    let finds = finder(&sound);
    let countdown = sound.abandon_ms;
    finds("nothing falsified", &[], &|_| {});

    finds("a lost action", &[Breach::Lost], &lose_action);
    finds("an action lost under the exception", &[], &|evidence| {
        lose_action(evidence);
        evidence.faults.push(Incident { excused: true, ..incident(Effect::Run, 0, u64::MAX) });
    });
    finds("an action lost outside the exception's time", &[Breach::Lost], &|evidence| {
        lose_action(evidence);
        evidence.faults.push(Incident { excused: true, ..incident(Effect::Run, 0, 1) });
    });
    finds("a replaced action", &[Breach::Forked, Breach::Unexplained], &|evidence| {
        resigned(evidence).actions[0] = "a1".into()
    });
    finds("an action that nobody sent", &[Breach::Forked, Breach::Unexplained], &|evidence| {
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
        for entry in evidence.records.values_mut().flatten() {
            entry.at +=
                if matches!(entry.message(), Some(Message::Resign { .. })) { countdown * 2 } else { 0 };
        }
    });
    finds("a clock that ran backwards", &[], &|evidence| {
        for played in evidence.store.matches.values_mut() {
            played.started_at = u64::MAX - played.started_at;
            played.ended_at = played.ended_at.map(|at| u64::MAX - at);
        }
    });

    finds("a seat that nobody freed", &[Breach::Unfinished], &|evidence| {
        evidence.store.leftovers.push("a seat".into());
    });

    finds("a forfeit of a player who was there", &[Breach::WrongfulForfeit], &forfeit);
    finds("a rightful forfeit", &[], &|evidence| _ = forfeit_after(evidence, countdown));
    finds("a forfeit with no departure in its timeline", &[Breach::Unexplained], &|evidence| {
        let id = resigned(evidence).id.clone();
        forfeit_after(evidence, countdown);
        timeline(evidence, &id).retain(|event| event.kind != "left");
    });
    finds("a time that was lost in silence", &[Breach::Unexplained], &|evidence| {
        let id = resigned(evidence).id.clone();
        timeline(evidence, &id).iter_mut().for_each(|event| event.time_lost = true);
    });
    finds("a lone leaver's uncounted loss", &[Breach::Miscounted, Breach::LeaverSpared], &|evidence| {
        let id = resigned(evidence).id.clone();
        forfeit_after(evidence, countdown);
        let played = evidence.store.matches.get_mut(&id).unwrap();
        played.result.as_mut().unwrap().uncounted = Some("both_left".into());
        for entry in evidence.records.values_mut().flatten() {
            if let Event::Heard(text) = &mut entry.event
                && text.contains(&id)
            {
                *text = text.replace(r#""uncounted":null"#, r#""uncounted":"both_left""#);
            }
        }
    });
    finds("an early forfeit", &[Breach::WrongfulForfeit], &|evidence| {
        forfeit_after(evidence, countdown / 2);
    });
    // Half a countdown in, a fault that lasts for half of one.
    let forfeit_across = |effect, away_ms| {
        move |evidence: &mut Evidence| {
            let left = forfeit_after(evidence, away_ms);
            evidence.faults.push(incident(effect, left + countdown / 2, left + countdown));
        }
    };
    let [ran_on, paused, restarted] = [2, 3, 4].map(|halves| countdown * halves / 2);
    finds(
        "a countdown that ran in a stall",
        &[Breach::WrongfulForfeit],
        &forfeit_across(Effect::Pause, ran_on),
    );
    finds("a countdown that paused for a stall", &[], &forfeit_across(Effect::Pause, paused));
    finds("an outage that only paused", &[Breach::WrongfulForfeit], &forfeit_across(Effect::Restart, paused));
    finds("a new countdown after an outage", &[], &forfeit_across(Effect::Restart, restarted));

    finds("a leaver who came back to play on", &[Breach::LeaverSpared], &|evidence| {
        resign_after(evidence, countdown * 3);
    });
    // Ten brief faults, half a countdown apart, and only then the forfeit.
    let forfeit_after_many = |effect| {
        move |evidence: &mut Evidence| {
            let left = forfeit_after(evidence, countdown * 6);
            let starts = (1..=10).map(|number| left + number * countdown / 2);
            evidence.faults.extend(starts.map(|from| incident(effect, from, from + countdown / 16)));
        }
    };
    finds(
        "a countdown that each stall restarted",
        &[Breach::LeaverSpared],
        &forfeit_after_many(Effect::Pause),
    );
    finds("a countdown that each outage restarted", &[], &forfeit_after_many(Effect::Restart));
}

/// Adds a voided match's result to the scores of one of its seats, `times` over.
fn count_voided(evidence: &mut Evidence, times: i32) {
    let played = evidence.store.matches.values().find(|played| played.is_voided).unwrap().clone();
    let (result, store) = (played.result.unwrap(), &mut evidence.store);
    let players = store.players.values_mut().chain(store.ladders.values_mut().flatten());
    for winner in players.filter(|player| player.id == played.players[result.winner].id) {
        winner.rating += times * result.rating_change[result.winner];
    }
    store.scores.clear();
}

#[tokio::test]
#[ignore = "needs redis-server and faketime"]
async fn the_checker_catches_each_kind_of_false_void() {
    let brisk = Stalling { think: 0.0, ignore: 0.0, walk_away: 0.0, ..Crowd::habits().1 };
    let mut stage =
        Stage::set(Topology::Single, 8, 1, (Habits { resign: 1.0, ..Habits::default() }, brisk)).await;
    stage.operator.start(&stage.crowd, 1);
    until("some voids", async || stage.operator.confirmed() >= 6).await;
    let (sound, _) = stage.close().await;
    let finds = finder(&sound);
    finds("nothing falsified", &[], &|_| {});
    finds("a result that was taken back twice", &[Breach::Miscounted], &|evidence| {
        count_voided(evidence, -1)
    });
    finds("a void that reached only one player", &[Breach::Miscounted], &|evidence| {
        count_voided(evidence, 1)
    });
    finds("voids that nobody ordered", &[Breach::WrongVoid], &|evidence| evidence.orders.clear());
    finds("voids with no audit entry", &[Breach::WrongVoid], &|evidence| evidence.store.audited.clear());
    finds("a confirmed void that was lost", &[Breach::WrongVoid], &|evidence| {
        let id = evidence.store.matches.values().find(|played| !played.is_voided).unwrap().id.clone();
        evidence.orders.push(Order { scope: Scope::Match(id.clone()), confirmed: vec![id] });
    });
}

#[tokio::test]
#[ignore = "needs redis-server, postgres, faketime and the failpoints feature"]
async fn the_checker_catches_each_kind_of_false_archive() {
    let brisk = Stalling { think: 0.0, ignore: 0.0, walk_away: 0.0, ..Crowd::habits().1 };
    let habits = (Habits { resign: 1.0, ..Habits::default() }, brisk);
    let stage = Stage::with(Topology::Single, Some(Postgres::start().await), 8, 1, habits).await;
    assert!(stage.play_reaches(4).await);
    let (sound, _) = stage.close().await;
    let (finds, id) = (finder(&sound), resigned(&mut sound.clone()).id.clone());
    let catches = |what, falsify: &dyn Fn(&mut BothStores)| {
        finds(what, &[Breach::Misarchived], &|evidence| falsify(evidence.store.archive.as_mut().unwrap()));
    };
    finds("nothing falsified", &[], &|_| {});
    catches("a missing row", &|both| _ = both.archived.remove(&id));
    catches("a row that lacks an action", &|both| _ = both.archived.get_mut(&id).unwrap().actions.pop());
    catches("a row that is wrongly void", &|both| both.archived.get_mut(&id).unwrap().is_voided = true);
    catches("a row of no match", &|both| _ = both.archived.insert("0".into(), both.archived[&id].clone()));
    catches("a stranded match", &|both| {
        both.in_redis.insert(id.clone());
        both.due_to_leave.remove(&id);
    });
}
