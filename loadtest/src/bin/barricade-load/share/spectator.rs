//! An anonymous socket that watches one live match after another, each to its end.

use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use backon::BackoffBuilder;
use barricade_load::retry_hint::{Hinted, retry_in};
use barricade_load::socket::{self, Socket};
use barricade_load::{Nodes, Parting, Phase, ServerMessage};
use futures_util::{SinkExt, StreamExt};
use serde_json::json;
use tokio::sync::watch;
use tokio::time::{sleep, sleep_until, timeout};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;

use super::live_matches::LiveMatches;
use super::view::View;
use crate::observation::{Observation, Sighting, Sink};
use crate::retry;

/// A node pings a quiet socket several times in this long.
const SILENCE: Duration = Duration::from_secs(60);

pub struct Spectator {
    pub index: usize,
    pub nodes: Nodes,
    pub first_node: usize,
    pub source: Option<Ipv4Addr>,
    pub patience: Duration,
    pub live: LiveMatches,
    pub sink: Sink,
    pub phase: watch::Receiver<Phase>,
}

impl Spectator {
    pub async fn run(self) {
        let mut phase = self.phase.clone();
        tokio::select! {
            _ = phase.wait_for(|&phase| phase == Phase::Stop) => {}
            () = self.keep_connected() => {}
        }
    }

    fn report(&self, observation: Observation) {
        (self.sink)(self.index, Instant::now(), observation);
    }

    fn is_leaving(&self, view: Option<&View>) -> bool {
        view.is_none() && *self.phase.borrow() > Phase::Play
    }

    async fn keep_connected(&self) {
        let (mut view, mut next_node, mut pauses) = (None, self.first_node, retry::POLICY.build());
        while let Some(node) = self.nodes.pick(next_node).filter(|_| !self.is_leaving(view.as_ref())) {
            match socket::open_from(self.source, &node.socket(socket::PATH), None, self.patience).await {
                Ok(mut socket) => {
                    self.report(Observation::Connected);
                    let parting = self.watch(&mut socket, &mut view).await;
                    self.report(Observation::Disconnected { node, parting });
                    // Best effort: the socket is dropped whether or not the close frame is sent.
                    let _ = timeout(self.patience, SinkExt::close(&mut socket)).await;
                    view.iter_mut().for_each(|view| view.is_current = false);
                    pauses = retry::POLICY.build();
                }
                Err(Hinted { error, retry_in }) => {
                    self.report(Observation::ConnectFailed { node, cause: error.to_string() });
                    sleep(retry_in).await;
                }
            }
            sleep(pauses.next().unwrap_or_default()).await;
            next_node = rand::random::<u16>().into();
        }
    }

    async fn watch(&self, socket: &mut Socket, view: &mut Option<View>) -> Parting {
        // `due` is when to ask for a match, unless the view is current by then.
        let (mut due, mut heard) = (Instant::now(), Instant::now());
        let (mut is_waiting, mut last_match) = (false, String::new());
        loop {
            let frame = tokio::select! {
                biased;
                frame = socket.next() => frame,
                () = sleep_until((heard + SILENCE).into()) => return Parting::Silent,
                () = sleep_until(due.into()), if !view.as_ref().is_some_and(|view| view.is_current) => {
                    if self.is_leaving(view.as_ref()) {
                        return Parting::Done;
                    }
                    if is_waiting {
                        self.report(Observation::Unanswered);
                    }
                    *view = view.take().or_else(|| self.choose(&last_match));
                    is_waiting = view.is_some();
                    due = Instant::now() + if is_waiting { self.patience } else { pause() };
                    let Some(View { id, .. }) = view else { continue };
                    let request = Message::text(json!({"type": "watch", "match": id}).to_string());
                    match socket.send(request).await {
                        Ok(()) => continue,
                        Err(error) => return Parting::Broken(error.to_string()),
                    }
                }
            };
            heard = Instant::now();
            let text = match frame {
                Some(Ok(Message::Text(text))) => text,
                Some(Ok(Message::Close(frame))) => {
                    return Parting::Closed(frame.map_or(CloseCode::Status, |frame| frame.code).into());
                }
                Some(Ok(_)) => continue,
                Some(Err(error)) => return Parting::Broken(error.to_string()),
                None => return Parting::Broken("end of stream".into()),
            };
            if let Some(wait) = self.handle(&text, view, &mut last_match) {
                (due, is_waiting) = (heard + wait + pause(), false);
            }
        }
    }

    fn choose(&self, except: &str) -> Option<View> {
        let announce = |id: &str| self.report(Observation::Spectator(Sighting::Chose { id: id.into() }));
        self.live.choose(except, announce).map(View::new)
    }

    /// If the spectator must ask again, for this match or another, the least time to wait.
    fn handle(&self, text: &str, view: &mut Option<View>, last_match: &mut String) -> Option<Duration> {
        let sighting = match serde_json::from_str(text) {
            Ok(ServerMessage::Refused { code, .. }) => {
                let hint = retry_in(text.as_bytes());
                if let Some(gone) = view.take_if(|_| code == "not_found") {
                    *last_match = gone.id;
                }
                self.report(Observation::Refused { code, hinted: hint.is_some() });
                return Some(hint.unwrap_or_default());
            }
            Ok(message) => view.as_mut()?.apply(message)?,
            Err(error) => Sighting::Violation(format!("an unreadable message ({error}): {text}")),
        };
        if let Sighting::End { id, .. } = &sighting {
            (*view, *last_match) = (None, id.clone());
        }
        let asks_again = !matches!(sighting, Sighting::Action { .. });
        self.report(Observation::Spectator(sighting));
        asks_again.then_some(Duration::ZERO)
    }
}

fn pause() -> Duration {
    Duration::from_millis(rand::random_range(100..500))
}
