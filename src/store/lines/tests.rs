use futures_util::{FutureExt, future::LocalBoxFuture};
use tokio::time::advance;

use super::*;

type Call = LocalBoxFuture<'static, Option<Permit>>;

fn call(lines: &Rc<Lines>, priority: Priority, has_begun: bool) -> Call {
    let lines = lines.clone();
    let work = async move {
        if has_begun {
            Job::note_call(false);
        }
        lines.enter(Job::current().unwrap()).await
    };
    tokio::task::unconstrained(priority.run(work)).boxed_local()
}

/// Sends calls until one has to wait, and returns the permits and that call.
fn fill(lines: &Rc<Lines>, priority: Priority) -> (Vec<Permit>, Call) {
    let mut permits = Vec::new();
    loop {
        let mut next = call(lines, priority, false);
        match (&mut next).now_or_never() {
            Some(permit) => permits.push(permit.unwrap()),
            None => return (permits, next),
        }
    }
}

fn waiting(lines: &Rc<Lines>, priority: Priority, has_begun: bool) -> Call {
    let mut call = call(lines, priority, has_begun);
    assert!((&mut call).now_or_never().is_none(), "it did not wait");
    call
}

#[tokio::test(start_paused = true)]
async fn a_backlog_of_actions_slows_reads_to_a_trickle_and_never_holds_up_the_lease() {
    let lines = Rc::default();
    assert_eq!(fill(&lines, Priority::Read).0.len(), 32);

    let (mut actions, action) = fill(&lines, Priority::Action);
    let (reads, mut read) = fill(&lines, Priority::Read);
    assert_eq!((actions.len(), reads.len()), (512, 4));
    assert!(call(&lines, Priority::Lease, false).now_or_never().flatten().is_some());
    assert!((&mut read).now_or_never().is_none());

    actions.pop();
    assert!(action.now_or_never().flatten().is_some() && read.now_or_never().flatten().is_some());
}

#[tokio::test(start_paused = true)]
async fn a_job_that_has_begun_goes_before_new_ones() {
    let lines = Rc::default();
    let (mut permits, mut new) = fill(&lines, Priority::Request);
    let begun = waiting(&lines, Priority::Request, true);
    permits.pop();
    let permit = begun.now_or_never().flatten().unwrap();
    assert!((&mut new).now_or_never().is_none());
    drop(permit);
    assert!(new.now_or_never().flatten().is_some());
}

#[tokio::test(start_paused = true)]
async fn a_line_that_stands_still_refuses_new_jobs_at_once_and_its_waiters_at_their_deadline() {
    let lines = Rc::default();
    let (permits, first) = fill(&lines, Priority::Action);
    advance(Duration::from_millis(700)).await;
    let _in_a_burst = waiting(&lines, Priority::Action, false);
    advance(Duration::from_millis(100)).await;
    assert!(matches!(call(&lines, Priority::Action, false).now_or_never(), Some(None)));
    let _begun = waiting(&lines, Priority::Action, true);
    assert!(first.await.is_none());

    drop((permits, _in_a_burst, _begun));
    assert_eq!(fill(&lines, Priority::Action).0.len(), 512, "every permit came back");
}

#[tokio::test(start_paused = true)]
async fn an_old_line_that_moves_fast_enough_still_takes_jobs() {
    let lines = Rc::default();
    let (mut permits, first) = fill(&lines, Priority::Action);
    let mut calls = vec![first];
    calls.extend((0..99).map(|_| waiting(&lines, Priority::Action, false)));
    advance(Duration::from_millis(800)).await;
    permits.truncate(512 - 90);
    let _taken = waiting(&lines, Priority::Action, false);
}

#[tokio::test(start_paused = true)]
async fn a_slow_line_refuses_the_waiters_that_it_cannot_serve_long_before_their_deadline() {
    let lines = Rc::default();
    let (mut permits, first) = fill(&lines, Priority::Request);
    let mut calls = vec![first];
    calls.extend((0..199).map(|_| waiting(&lines, Priority::Request, false)));
    advance(Duration::from_millis(1200)).await;
    permits.truncate(32 - 10);
    assert!(matches!(call(&lines, Priority::Request, false).now_or_never(), Some(None)));

    // Ten have had their turn, and at 120 ms each, 73 more fit in the 8.8 s that are left.
    let answers: Vec<_> = calls.iter_mut().rev().map(FutureExt::now_or_never).collect();
    let refused = answers.iter().take_while(|answer| matches!(answer, Some(None))).count();
    let still_waiting = answers.iter().filter(|answer| answer.is_none()).count();
    assert_eq!((refused, still_waiting), (117, 73));
}
