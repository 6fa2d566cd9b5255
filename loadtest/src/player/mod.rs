//! The simulated player's connection: it keeps a socket open to some node, and does what its mind says.

mod game;
mod mind;
mod plan;
#[cfg(test)]
mod tests;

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

use self::mind::{Deed, Mind};
pub use self::plan::{Habits, Pace, Phase, Plan};
use crate::socket::{self, OpenError, Socket};
use crate::{Account, ClientMessage, Event, NodeUrl, Nodes, Observer, Parting, ServerMessage, Violation};

/// The close code of a frame that carries none.
const NO_STATUS: u16 = 1005;

pub struct Player {
    pub account: Account,
    pub nodes: Nodes,
    pub plan: Plan,
    pub observer: Arc<dyn Observer>,
    /// Dropping the sender counts as [`Phase::Stop`].
    pub phase: watch::Receiver<Phase>,
}

#[derive(Debug, thiserror::Error)]
#[error("{node} does not know the token of {name}: do all the nodes share one store?")]
pub struct TokenRejected {
    pub node: NodeUrl,
    pub name: String,
}

impl Player {
    /// Plays until the plan or the conductor ends it, reconnecting for as long as that takes.
    pub async fn run(mut self) -> Result<(), TokenRejected> {
        let mut mind = Mind::new(self.plan.clone());
        mind.enter(*self.phase.borrow_and_update(), Instant::now());
        // Apart from the mind's, so that network faults do not change the games.
        let mut rng = SmallRng::seed_from_u64(!self.plan.seed);
        let (mut choice, mut failures) = (self.plan.first_node, 0);
        while !mind.done() {
            let parting = match self.nodes.pick(choice) {
                Some(node) => self.visit(&node, &mut mind).await?,
                None => None,
            };
            failures = if parting.is_some() { 0 } else { (failures + 1).min(4) };
            let pause = match parting {
                Some(Parting::Done) => break,
                Some(Parting::Dropped(away) | Parting::Abandoned(away)) => away,
                _ => Duration::from_millis(rng.random_range(20..100) << failures),
            };
            choice = usize::from(rng.random::<u16>());
            self.stay_away(pause, &mut mind).await;
        }
        Ok(())
    }

    async fn stay_away(&mut self, pause: Duration, mind: &mut Mind) {
        let mut back = pin!(sleep(pause));
        while !mind.done() {
            tokio::select! {
                () = &mut back => return,
                phase = next_phase(&mut self.phase) => {
                    mind.enter(phase, Instant::now());
                    if phase == Phase::Resign {
                        return;
                    }
                }
            }
        }
    }

    /// One connection from start to end. `None` if it could not be made.
    async fn visit(&mut self, node: &NodeUrl, mind: &mut Mind) -> Result<Option<Parting>, TokenRejected> {
        match socket::open(&node.socket(socket::PATH), Some(&self.account.token), self.plan.patience).await {
            Ok(mut socket) => {
                self.tell(Instant::now(), Event::Connected { node });
                let parting = self.converse(&mut socket, mind).await;
                mind.disconnected();
                self.tell(Instant::now(), Event::Disconnected { node, parting: &parting });
                if matches!(parting, Parting::Done | Parting::Closed(_)) {
                    // A courtesy: the socket is dropped whether or not the frame gets out.
                    let _ = timeout(self.plan.patience, SinkExt::close(&mut socket)).await;
                }
                Ok(Some(parting))
            }
            Err(error) => {
                self.tell(Instant::now(), Event::ConnectFailed { node, cause: &error.to_string() });
                match error {
                    OpenError::Refused(StatusCode::UNAUTHORIZED) => {
                        Err(TokenRejected { node: node.clone(), name: self.account.name.clone() })
                    }
                    _ => Ok(None),
                }
            }
        }
    }

    async fn converse(&mut self, socket: &mut Socket, mind: &mut Mind) -> Parting {
        let mut quiet_until = Instant::now() + self.plan.silence;
        let mut pinged = false;
        let mut alarm = pin!(sleep_until(quiet_until.into()));
        loop {
            let now = Instant::now();
            let deed = if mind.due.is_some_and(|due| due <= now) {
                mind.wake(now, &mut |event| self.tell(now, event))
            } else if quiet_until > now {
                None
            } else if std::mem::replace(&mut pinged, true) {
                Some(Deed::Leave(Parting::Silent))
            } else {
                quiet_until = now + self.plan.patience;
                Some(Deed::Send(ClientMessage::Ping))
            };
            match deed {
                Some(Deed::Leave(parting)) => return parting,
                Some(Deed::Send(message)) => {
                    self.tell(now, Event::Sent { message: &message });
                    let text = serde_json::to_string(&message).expect("a message is plain data");
                    if let Err(error) = socket.send(Message::text(text)).await {
                        return Parting::Broken(error.to_string());
                    }
                }
                None => {}
            }

            alarm.as_mut().reset(mind.due.map_or(quiet_until, |due| due.min(quiet_until)).into());
            tokio::select! {
                biased;
                frame = socket.next() => {
                    let now = Instant::now();
                    (quiet_until, pinged) = (now + self.plan.silence, false);
                    match frame {
                        Some(Ok(Message::Text(text))) => self.hear(&text, now, mind),
                        Some(Ok(Message::Close(frame))) => {
                            return Parting::Closed(frame.map_or(NO_STATUS, |frame| frame.code.into()));
                        }
                        Some(Ok(_)) => {}
                        Some(Err(error)) => return Parting::Broken(error.to_string()),
                        None => return Parting::Broken("end of stream".into()),
                    }
                }
                () = &mut alarm => {}
                phase = next_phase(&mut self.phase) => {
                    mind.enter(phase, Instant::now());
                    if phase == Phase::Stop {
                        return Parting::Done;
                    }
                }
            }
        }
    }

    fn hear(&self, text: &str, now: Instant, mind: &mut Mind) {
        let message = serde_json::from_str(text).unwrap_or_else(|error| {
            let violation = Violation::Unreadable { cause: error.to_string(), text: text.into() };
            self.tell(now, Event::Violation(&violation));
            ServerMessage::Other
        });
        self.tell(now, Event::Heard { text, message: &message });
        mind.hear(&message, now, &mut |event| self.tell(now, event));
    }

    fn tell(&self, at: Instant, event: Event<'_>) {
        self.observer.observe(&self.account, at, event);
    }
}

async fn next_phase(phase: &mut watch::Receiver<Phase>) -> Phase {
    match phase.changed().await {
        Ok(()) => *phase.borrow_and_update(),
        Err(_) => Phase::Stop,
    }
}
