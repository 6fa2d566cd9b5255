//! PostgreSQL holds exactly the finished matches, as players are shown them, and none is stranded in Redis.

use super::{Breach, Verdict, evidence::Snapshot};

pub fn check(store: &Snapshot, verdict: &mut Verdict) {
    let Some(both) = &store.archive else { return };
    for (id, shown) in store.matches.iter().filter(|(_, shown)| shown.result.is_some()) {
        match both.archived.get(id) {
            None => verdict.report(Breach::Misarchived, format!("{id} is not in PostgreSQL")),
            Some(row) if row != shown => {
                verdict.report(Breach::Misarchived, format!("{shown:?} is archived as {row:?}"))
            }
            Some(_) => {}
        }
        if both.in_redis.contains(id) && !both.due_to_leave.contains(id) {
            verdict.report(Breach::Misarchived, format!("{id} is in Redis, and nothing will move it"));
        }
    }
    for id in
        both.archived.keys().filter(|&id| store.matches.get(id).is_none_or(|shown| shown.result.is_none()))
    {
        verdict.report(Breach::Misarchived, format!("{id} is in PostgreSQL, and in no history"));
    }
}
