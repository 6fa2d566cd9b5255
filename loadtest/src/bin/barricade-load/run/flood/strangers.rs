//! Anonymous sockets that repeat one message at a fixed rate. Unlike players, they ignore `retry_in_ms`.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use backon::Retryable;
use barricade_load::NodeUrl;
use barricade_load::socket::{self, Socket};
use futures_util::{SinkExt, StreamExt};
use serde::Deserialize;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at, sleep_until};
use tokio_tungstenite::tungstenite::Message;

use crate::report::Traffic;
use crate::{exchange, retry};

/// On the players' thread, reading the flood's answers would delay them, and the report would blame the server.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a thread can be started")
});

#[derive(Default)]
struct Tally {
    connected: usize,
    traffic: Traffic,
}

#[derive(Default)]
struct Shared {
    message: watch::Sender<Option<Message>>,
    tally: Mutex<Tally>,
}

impl Shared {
    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Their sockets end when it is dropped.
pub struct Strangers {
    shared: Arc<Shared>,
    _tasks: JoinSet<()>,
}

impl Strangers {
    /// Connects them `gap` apart, to each of `nodes` in turn. They are silent at first.
    pub fn start(nodes: &[NodeUrl], count: u32, per_sec: u32, gap: Duration) -> Self {
        let (shared, mut tasks) = (Arc::<Shared>::default(), JoinSet::new());
        let (now, period) = (Instant::now(), Duration::from_secs(1) / per_sec);
        for (index, node) in (0..count).zip(nodes.iter().cycle()) {
            let (url, shared) = (node.socket(socket::PATH), shared.clone());
            let stranger = async move {
                // Spread over the period, so that the flood is even.
                let mut ticks = interval_at(now + period * index / count, period);
                ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
                sleep_until(now + gap * index).await;
                while let Ok(socket) = (|| exchange::connect(&url, None)).retry(retry::POLICY).await {
                    shared.tally().connected += 1;
                    repeat(socket, &mut ticks, &shared).await;
                    let mut tally = shared.tally();
                    tally.connected -= 1;
                    tally.traffic.sockets_lost += 1;
                }
            };
            tasks.spawn_on(stranger, RUNTIME.handle());
        }
        Self { shared, _tasks: tasks }
    }

    pub fn connected(&self) -> usize {
        self.shared.tally().connected
    }

    /// `None` silences them.
    pub fn send(&self, message: Option<Message>) {
        self.shared.message.send_replace(message);
    }

    /// The traffic since the last call.
    pub fn take_traffic(&self) -> Traffic {
        std::mem::take(&mut self.shared.tally().traffic)
    }
}

/// Sends and reads until the socket ends. It reads even while a send is blocked, so it is never a slow reader.
async fn repeat(socket: Socket, ticks: &mut Interval, shared: &Shared) {
    #[derive(Deserialize)]
    struct Answer<'a> {
        r#type: &'a str,
    }
    let (mut sink, mut stream) = socket.split();
    let mut messages = shared.message.subscribe();
    let send = async {
        while messages.wait_for(Option::is_some).await.is_ok() {
            ticks.tick().await;
            let Some(message) = messages.borrow().clone() else { continue };
            if sink.send(message).await.is_err() {
                return;
            }
            shared.tally().traffic.sent += 1;
        }
    };
    let read = async {
        while let Some(Ok(frame)) = stream.next().await {
            let Message::Text(text) = frame else { continue };
            match serde_json::from_str(&text) {
                Ok(Answer { r#type: "pong" | "state" }) => shared.tally().traffic.answered += 1,
                Ok(Answer { r#type: "refused" }) => shared.tally().traffic.refused += 1,
                _ => {}
            }
        }
    };
    tokio::select! {
        () = send => {}
        () = read => {}
    }
}
