//! A WebSocket client. A task reads in the background, so pings are answered while a test is busy.

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{WebSocketStream, client_async_with_config};

use crate::{Api, PATIENCE, Reply, within};

enum Order {
    Send(Message),
    Read(bool, oneshot::Sender<()>),
}

enum Event {
    Message(Value),
    Closed(u16),
}

/// Dropping it closes the connection, as closing a tab does.
pub struct Socket {
    pub hello: Value,
    /// Every message taken so far, the skipped ones included.
    pub seen: Vec<Value>,
    close_code: Option<u16>,
    orders: UnboundedSender<Order>,
    events: UnboundedReceiver<Event>,
}

impl Socket {
    pub(crate) async fn open(api: &Api) -> Result<Self, Box<Reply>> {
        let mut request = format!("ws://{}/api/v1/ws", api.address).into_client_request().unwrap();
        request.headers_mut().extend(api.headers.clone());
        let tcp = within("a connection", TcpStream::connect(api.address)).await.unwrap();
        tcp.set_nodelay(true).unwrap();
        let config = WebSocketConfig::default().read_buffer_size(4096);
        let stream = match within("a handshake", client_async_with_config(request, tcp, Some(config))).await {
            Ok((stream, _)) => stream,
            Err(Error::Http(response)) => {
                let (head, body) = response.into_parts();
                return Err(Box::new(Reply::new(
                    head.status.as_u16(),
                    head.headers,
                    &body.unwrap_or_default(),
                )));
            }
            Err(error) => panic!("the handshake failed: {error}"),
        };
        let (orders, take_orders) = unbounded_channel();
        let (give_events, events) = unbounded_channel();
        tokio::spawn(pump(stream, take_orders, give_events));
        let mut socket = Self { hello: Value::Null, seen: Vec::new(), close_code: None, orders, events };
        socket.hello = socket.next().await;
        assert_eq!(socket.hello["type"], "hello", "{}", socket.hello);
        Ok(socket)
    }

    pub fn send(&self, message: Value) {
        self.send_frame(Message::text(message.to_string()));
    }

    pub fn send_frame(&self, frame: Message) {
        let _ = self.orders.send(Order::Send(frame));
    }

    pub fn act(&self, id: &str, version: usize, action: &str) {
        self.send(json!({"type": "act", "match": id, "version": version, "action": action}));
    }

    /// Sends a message that only names a match: `resign`, `sync`, `watch`, `rematch`.
    pub fn about(&self, kind: &str, id: &str) {
        self.send(json!({"type": kind, "match": id}));
    }

    /// Sends a message that has only a type: `queue`, `unqueue`, `invite`.
    pub fn say(&self, kind: &str) {
        self.send(json!({"type": kind}));
    }

    /// Takes a ticket, and waits until it is stored.
    pub async fn queue(&mut self) {
        self.say("queue");
        self.expect("queued").await;
    }

    /// Stops reading and answering pings, with the connection left open, like a laptop that sleeps.
    pub async fn freeze(&self) {
        self.read(false).await;
    }

    pub async fn thaw(&self) {
        self.read(true).await;
    }

    async fn read(&self, reading: bool) {
        let (done, confirmation) = oneshot::channel();
        let _ = self.orders.send(Order::Read(reading, done));
        let _ = confirmation.await;
    }

    /// The next message, or `None` once the socket has closed. Has no deadline, and can be cancelled.
    pub async fn recv(&mut self) -> Option<Value> {
        match self.events.recv().await? {
            Event::Message(message) => {
                self.seen.push(message.clone());
                Some(message)
            }
            Event::Closed(code) => {
                self.close_code = Some(code);
                None
            }
        }
    }

    pub async fn next(&mut self) -> Value {
        self.until("a message", |_| true).await
    }

    /// Skips messages until one is `wanted`.
    pub async fn until(&mut self, what: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        let search = async {
            while let Some(message) = self.recv().await {
                if wanted(&message) {
                    return Some(message);
                }
            }
            None
        };
        let cause = match tokio::time::timeout(PATIENCE, search).await {
            Ok(Some(message)) => return message,
            Ok(None) => format!("closed ({:?})", self.close_code),
            Err(_) => "timed out".to_owned(),
        };
        let last: Vec<_> = self.seen.iter().rev().take(8).rev().map(Value::to_string).collect();
        panic!("{cause} while waiting for {what}; the last messages were:\n{}", last.join("\n"));
    }

    /// Skips messages until one of this type.
    pub async fn expect(&mut self, kind: &str) -> Value {
        self.until(kind, |message| message["type"] == kind).await
    }

    /// Skips to the next refusal, and asserts its code.
    pub async fn refused(&mut self, code: &str) -> Value {
        let refusal = self.expect("refused").await;
        assert_eq!(refusal["code"], code, "{refusal}");
        refusal
    }

    /// Waits until `acted` or `state` shows the match at `version` or later.
    pub async fn reaches(&mut self, id: &str, version: usize) -> Value {
        self.until(&format!("version {version}"), |message| {
            (message["type"] == "acted" || message["type"] == "state")
                && message["match"] == id
                && message["version"].as_u64() >= Some(version as u64)
        })
        .await
    }

    /// The match's result, from `ended` or `state`, whether it has come already or is still to come.
    pub async fn result(&mut self, id: &str) -> Value {
        let has_result = |message: &Value| message["match"] == id && message["result"].is_object();
        match self.seen.iter().find(|message| has_result(message)) {
            Some(message) => message["result"].clone(),
            None => self.until("a result", has_result).await["result"].clone(),
        }
    }

    /// Makes a round trip, and returns the messages that came before its answer.
    pub async fn flush(&mut self) -> Vec<Value> {
        let from = self.seen.len();
        self.say("ping");
        self.expect("pong").await;
        self.seen[from..self.seen.len() - 1].to_vec()
    }

    /// Skips to the end of the connection, and returns its close code if it had a Close frame.
    pub async fn closed(&mut self) -> Option<u16> {
        within("the socket to close", async { while self.recv().await.is_some() {} }).await;
        self.close_code
    }
}

async fn pump(
    mut stream: WebSocketStream<TcpStream>,
    mut orders: UnboundedReceiver<Order>,
    events: UnboundedSender<Event>,
) {
    let mut reading = true;
    loop {
        tokio::select! {
            order = orders.recv() => match order {
                // A failed write ends nothing: a Close frame may still wait to be read.
                Some(Order::Send(frame)) => drop(stream.send(frame).await),
                Some(Order::Read(now, done)) => {
                    reading = now;
                    let _ = done.send(());
                }
                None => return,
            },
            frame = stream.next(), if reading => match frame {
                Some(Ok(Message::Text(text))) => {
                    let _ = events.send(Event::Message(serde_json::from_str(&text).expect("a message is JSON")));
                }
                Some(Ok(Message::Close(frame))) => {
                    let _ = events.send(Event::Closed(frame.map_or(1005, |frame| frame.code.into())));
                    let _ = stream.flush().await;
                    return;
                }
                Some(Ok(_)) => {}
                Some(Err(_)) | None => return,
            },
        }
    }
}
