//! The match actor: a mailbox and a timer around a [`MatchRunner`], which gets one input at a time.

use std::{panic::AssertUnwindSafe, time::Duration};

use actix::{
    Actor, ActorContext, ActorFutureExt, AsyncContext, Context, Handler, Message, SpawnHandle, WrapFuture,
};
use futures_util::FutureExt;
use tokio::time::Instant;

use super::{
    input::{Exit, Input},
    runner::MatchRunner,
};

/// Deadlines are whole milliseconds, so the same one comes out a little different each time.
const ROUNDING: Duration = Duration::from_millis(1);

impl Message for Input {
    type Result = ();
}

type OnExit = Box<dyn Fn(&MatchRunner, Exit)>;

pub struct MatchActor {
    /// `None` while it handles an input.
    runner: Option<Box<MatchRunner>>,
    timer: Option<(Instant, SpawnHandle)>,
    on_exit: OnExit,
}

impl MatchActor {
    /// `on_exit` is called once. The runner's record is then the last that it stored.
    pub fn new(runner: MatchRunner, on_exit: impl Fn(&MatchRunner, Exit) + 'static) -> Self {
        Self { runner: Some(Box::new(runner)), timer: None, on_exit: Box::new(on_exit) }
    }

    fn run(&mut self, input: Input, ctx: &mut Context<Self>) {
        let Some(mut runner) = self.runner.take() else { return };
        // Of a runner that panicked only the record is kept, which holds nothing that was not stored.
        let work = async move {
            let exit = AssertUnwindSafe(runner.handle(input)).catch_unwind().await;
            (runner, exit.unwrap_or(Some(Exit::Panicked)))
        };
        // Waiting holds up the mailbox and the timer, for no longer than the store's deadlines.
        ctx.wait(work.into_actor(self).map(|(runner, exit), actor, ctx| match exit {
            Some(exit) => {
                if exit != Exit::Settled {
                    runner.audience().announce_move_away();
                }
                (actor.on_exit)(&runner, exit);
                ctx.stop();
            }
            None => {
                actor.set_timer(&runner, ctx);
                actor.runner = Some(runner);
            }
        }));
    }

    /// Moves the timer only to an earlier time. Firing early is harmless: it just sets the next one.
    fn set_timer(&mut self, runner: &MatchRunner, ctx: &mut Context<Self>) {
        let Some(at) =
            runner.next_wake().filter(|&at| self.timer.is_none_or(|(set_for, _)| at + ROUNDING < set_for))
        else {
            return;
        };
        if let Some((_, timer)) = self.timer {
            ctx.cancel_future(timer);
        }
        let wait = at.saturating_duration_since(Instant::now()) + ROUNDING;
        let timer = ctx.run_later(wait, |actor, ctx| {
            actor.timer = None;
            actor.run(Input::Wake, ctx);
        });
        self.timer = Some((at, timer));
    }
}

impl Actor for MatchActor {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.run(Input::Wake, ctx);
    }
}

impl Handler<Input> for MatchActor {
    type Result = ();

    fn handle(&mut self, input: Input, ctx: &mut Context<Self>) {
        self.run(input, ctx);
    }
}
