//! The match actor: a mailbox and a timer around a [`Referee`], which gets one input at a time.

use std::{panic::AssertUnwindSafe, rc::Rc, time::Duration};

use actix::{
    Actor, ActorContext, ActorFutureExt, AsyncContext, Context, Handler, Message, SpawnHandle, WrapFuture,
};
use futures_util::FutureExt;

use super::{
    Matches,
    referee::{Exit, Input, Referee},
};
use crate::model::Millis;

impl Message for Input {
    type Result = ();
}

pub struct MatchActor {
    matches: Rc<Matches>,
    /// Away while it handles an input.
    referee: Option<Box<Referee>>,
    timer: Option<(Millis, SpawnHandle)>,
}

impl MatchActor {
    pub fn new(matches: Rc<Matches>, referee: Referee) -> Self {
        Self { matches, referee: Some(Box::new(referee)), timer: None }
    }

    fn run(&mut self, input: Input, ctx: &mut Context<Self>) {
        let Some(mut referee) = self.referee.take() else { return };
        // Of a referee that panicked only the record is kept, which holds nothing that was not stored.
        let work = async move {
            let exit = AssertUnwindSafe(referee.handle(input)).catch_unwind().await;
            (referee, exit.unwrap_or(Some(Exit::Panicked)))
        };
        // Waiting holds up the mailbox and the timer, for no longer than the store's deadlines.
        ctx.wait(work.into_actor(self).map(|(referee, exit), actor, ctx| match exit {
            Some(exit) => {
                actor.matches.retire(&referee, exit);
                ctx.stop();
            }
            None => {
                actor.wake_by(referee.next_wake(), ctx);
                actor.referee = Some(referee);
            }
        }));
    }

    /// A timer that fires early only sets the next one, so it is moved only to be earlier.
    fn wake_by(&mut self, at: Option<Millis>, ctx: &mut Context<Self>) {
        let Some(at) = at.filter(|&at| self.timer.is_none_or(|(set_for, _)| at < set_for)) else { return };
        if let Some((_, timer)) = self.timer {
            ctx.cancel_future(timer);
        }
        let wait = Duration::from_millis(at.saturating_sub(self.matches.cluster.now()) + 1);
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
