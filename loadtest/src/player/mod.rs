//! A simulated player's connection: keeps a socket open to some node, and runs `PlayerState`'s commands.

mod backoff;
mod game;
mod length;
mod long_turns;
mod plan;
mod state;
#[cfg(test)]
mod tests;

use std::net::Ipv4Addr;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{SinkExt, StreamExt};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use reqwest::StatusCode;
use tokio::sync::watch;
use tokio::time::{sleep, sleep_until, timeout};
use tokio_tungstenite::tungstenite::Message;

use self::backoff::Backoff;
pub use self::long_turns::Stalling;
pub use self::plan::{Habits, Pace, Phase, Plan};
use self::state::{Command, PlayerState};
use crate::retry_hint::{Hinted, retry_in};
use crate::socket::{self, OpenError, Socket};
use crate::{Account, ClientMessage, Event, NodeUrl, Nodes, Observer, Parting, ServerMessage, Violation};

/// The close code of a frame that carries none.
const NO_STATUS: u16 = 1005;

type PaceChanges = Option<watch::Receiver<Pace>>;

pub struct Player {
    pub account: Account,
    pub nodes: Nodes,
    pub plan: Plan,
    pub observer: Arc<dyn Observer>,
    /// Dropping the sender counts as [`Phase::Stop`].
    pub phase: watch::Receiver<Phase>,
}

/// What the `barricade-load` command and the chaos test may add to a [`Plan`].
#[derive(Default)]
pub struct Extras {
    /// Each change starts a new schedule.
    pub pace: PaceChanges,
    pub stalling: Option<Stalling>,
    /// The mean number of actions in a match.
    pub match_length: Option<usize>,
    /// The address to connect from.
    pub source: Option<Ipv4Addr>,
}

#[derive(Debug, thiserror::Error)]
#[error("{node} does not know the token of {name}: do all the nodes share one store?")]
pub struct TokenRejected {
    pub node: NodeUrl,
    pub name: String,
}

/// How one connection went.
enum Attempt {
    /// The node did not take the player, and asked for this wait.
    Failed { retry_in: Duration },
    /// The node said hello, and the socket has ended since.
    Played(Parting),
}

impl Player {
    /// Plays until the plan or the phase ends it, reconnecting for as long as that takes.
    pub async fn run(self) -> Result<(), TokenRejected> {
        self.run_with(Extras::default()).await
    }

    /// Like `run`, for a player who also stalls, nudges, answers and walks away.
    #[doc(hidden)]
    pub async fn run_stalling(self, stalling: Stalling) -> Result<(), TokenRejected> {
        self.run_with(Extras { stalling: Some(stalling), ..Extras::default() }).await
    }

    #[doc(hidden)]
    pub async fn run_with(mut self, mut extras: Extras) -> Result<(), TokenRejected> {
        let mut state = PlayerState::new(self.plan.clone());
        (state.stalling, state.match_length) = (extras.stalling.take(), extras.match_length);
        state.set_phase(*self.phase.borrow_and_update(), Instant::now());
        // Separate from the generator that picks actions, so that network faults do not change the games.
        let mut rng = SmallRng::seed_from_u64(!self.plan.seed);
        let (mut node_index, mut backoff) = (self.plan.first_node, Backoff::reconnect(rng.random()));
        while !state.done() {
            let attempt = match self.nodes.pick(node_index) {
                Some(node) => self.connect_and_play(&node, &mut state, &mut extras).await?,
                None => Attempt::Failed { retry_in: Duration::ZERO },
            };
            if matches!(attempt, Attempt::Played(_)) {
                backoff = Backoff::reconnect(rng.random());
            }
            let pause = match attempt {
                Attempt::Played(Parting::Done) => break,
                Attempt::Played(Parting::Dropped(away) | Parting::Abandoned(away)) => away,
                Attempt::Played(_) => backoff.next_delay(),
                Attempt::Failed { retry_in } => retry_in + backoff.next_delay(),
            };
            node_index = usize::from(rng.random::<u16>());
            let by_choice = matches!(attempt, Attempt::Played(Parting::Dropped(_) | Parting::Abandoned(_)));
            self.wait_offline(pause, by_choice, &mut state).await;
        }
        Ok(())
    }

    /// The end of a run cuts short an absence that was `by_choice`, and never a backoff.
    async fn wait_offline(&mut self, pause: Duration, by_choice: bool, state: &mut PlayerState) {
        let mut timer = pin!(sleep(pause));
        while !state.done() {
            tokio::select! {
                () = &mut timer => return,
                phase = next_phase(&mut self.phase) => {
                    state.set_phase(phase, Instant::now());
                    if phase == Phase::Resign && by_choice {
                        return;
                    }
                }
            }
        }
    }

    /// One connection from start to end.
    async fn connect_and_play(
        &mut self,
        node: &NodeUrl,
        state: &mut PlayerState,
        extras: &mut Extras,
    ) -> Result<Attempt, TokenRejected> {
        let url = node.socket(socket::PATH);
        match socket::open_from(extras.source, &url, Some(&self.account.token), self.plan.patience).await {
            Ok(mut socket) => {
                self.emit(Instant::now(), Event::Connected { node });
                let parting = self.run_socket(&mut socket, state, &mut extras.pace).await;
                let greeted = state.ready;
                state.disconnected();
                self.emit(Instant::now(), Event::Disconnected { node, parting: &parting });
                if matches!(parting, Parting::Done | Parting::Closed(_)) {
                    // Best effort: the socket is dropped whether or not the close frame is sent.
                    let _ = timeout(self.plan.patience, SinkExt::close(&mut socket)).await;
                }
                Ok(if greeted {
                    Attempt::Played(parting)
                } else {
                    Attempt::Failed { retry_in: Duration::ZERO }
                })
            }
            Err(Hinted { error, retry_in }) => {
                self.emit(Instant::now(), Event::ConnectFailed { node, cause: &error.to_string() });
                match error {
                    OpenError::Refused(StatusCode::UNAUTHORIZED) => {
                        Err(TokenRejected { node: node.clone(), name: self.account.name.clone() })
                    }
                    _ => Ok(Attempt::Failed { retry_in }),
                }
            }
        }
    }

    async fn run_socket(
        &mut self,
        socket: &mut Socket,
        state: &mut PlayerState,
        pace: &mut PaceChanges,
    ) -> Parting {
        let mut idle_deadline = Instant::now() + self.plan.silence;
        let mut pinged = false;
        let mut timer = pin!(sleep_until(idle_deadline.into()));
        loop {
            let now = Instant::now();
            let command = if state.due.is_some_and(|due| due <= now) {
                state.on_timer(now, &mut |event| self.emit(now, event))
            } else if let Some(message) = state.on_long_turn_timer(now) {
                Some(Command::Send(message))
            } else if idle_deadline > now {
                None
            } else if std::mem::replace(&mut pinged, true) {
                Some(Command::Leave(Parting::Silent))
            } else {
                idle_deadline = now + self.plan.patience;
                Some(Command::Send(ClientMessage::Ping))
            };
            match command {
                Some(Command::Leave(parting)) => return parting,
                Some(Command::Send(message)) => {
                    self.emit(now, Event::Sent { message: &message });
                    let text = serde_json::to_string(&message).expect("a message is plain data");
                    if let Err(error) = socket.send(Message::text(text)).await {
                        return Parting::Broken(error.to_string());
                    }
                }
                None => {}
            }

            let wakes_at =
                state.due.into_iter().chain(state.long_turn_due()).fold(idle_deadline, Instant::min);
            timer.as_mut().reset(wakes_at.into());
            tokio::select! {
                biased;
                frame = socket.next() => {
                    let now = Instant::now();
                    (idle_deadline, pinged) = (now + self.plan.silence, false);
                    match frame {
                        Some(Ok(Message::Text(text))) => self.handle_text(&text, now, state),
                        Some(Ok(Message::Close(frame))) => {
                            return Parting::Closed(frame.map_or(NO_STATUS, |frame| frame.code.into()));
                        }
                        Some(Ok(_)) => {}
                        Some(Err(error)) => return Parting::Broken(error.to_string()),
                        None => return Parting::Broken("end of stream".into()),
                    }
                }
                () = &mut timer => {}
                Some(pace) = next_pace(pace) => state.set_pace(pace, Instant::now()),
                phase = next_phase(&mut self.phase) => {
                    state.set_phase(phase, Instant::now());
                    if phase == Phase::Stop {
                        return Parting::Done;
                    }
                }
            }
        }
    }

    fn handle_text(&self, text: &str, now: Instant, state: &mut PlayerState) {
        let message = serde_json::from_str(text).unwrap_or_else(|error| {
            let violation = Violation::Unreadable { cause: error.to_string(), text: text.into() };
            self.emit(now, Event::Violation(&violation));
            ServerMessage::Other
        });
        self.emit(now, Event::Heard { text, message: &message });
        state.handle_message(&message, now, &mut |event| self.emit(now, event));
        if let ServerMessage::Refused { .. } = message
            && let Some(wait) = retry_in(text.as_bytes())
        {
            state.hold_off(now, wait);
        }
    }

    fn emit(&self, at: Instant, event: Event<'_>) {
        self.observer.observe(&self.account, at, event);
    }
}

async fn next_phase(phase: &mut watch::Receiver<Phase>) -> Phase {
    match phase.changed().await {
        Ok(()) => *phase.borrow_and_update(),
        Err(_) => Phase::Stop,
    }
}

async fn next_pace(changes: &mut PaceChanges) -> Option<Pace> {
    let changes = changes.as_mut()?;
    changes.changed().await.ok()?;
    Some(*changes.borrow_and_update())
}
