//! Promise 10: the matches that are void are those that the operator ordered to be.

use super::{
    Breach, Verdict,
    evidence::{Evidence, Match, Scope},
};

fn covers(scope: &Scope, played: &Match) -> bool {
    match (scope, &played.result) {
        (Scope::Match(id), _) => *id == played.id,
        (Scope::Span(from, to), _) => played.ended_at.is_some_and(|at| (*from..=*to).contains(&at)),
        (Scope::WinsOf(player), Some(result)) => {
            played.ranked && result.uncounted.is_none() && played.players[result.winner].id == *player
        }
        (Scope::WinsOf(_), None) => false,
    }
}

pub fn check(Evidence { orders, store, .. }: &Evidence, verdict: &mut Verdict) {
    for id in orders.iter().flat_map(|order| &order.confirmed).chain(&store.audited) {
        if store.matches.get(id).is_none_or(|played| !played.is_voided) {
            verdict.report(Breach::WrongVoid, format!("match {id} stands, though it was said to be void"));
        }
    }
    for played in store.matches.values().filter(|played| played.is_voided) {
        let scopes: Vec<_> =
            orders.iter().map(|order| &order.scope).filter(|scope| covers(scope, played)).collect();
        if scopes.is_empty() {
            verdict.report(Breach::WrongVoid, format!("match {} is void, unasked", played.id));
        } else if scopes.iter().all(|scope| matches!(scope, Scope::Match(_)))
            && !store.audited.contains(&played.id)
        {
            verdict.report(
                Breach::WrongVoid,
                format!("match {} is void, with no entry in the audit log", played.id),
            );
        }
    }
}
