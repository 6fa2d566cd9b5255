//! A match with both of its seats in the test's hands.

use std::time::Duration;

use serde_json::Value;

use crate::Socket;

/// Fifteen actions, the last of which takes seat 0 to its goal.
pub const FIRST_SEAT_WINS: &str = "e2 d9 e3 d8 e4 d7 e5 d6 e6 d5 e7 d4 e8 d3 e9";

/// How far a node's clock may be behind the store's, until it has had a prompt answer on a busy machine.
pub const SKEW_MS: u64 = 150;

/// A match starts on the older ticket's node, and a ticket is surely the older only with this start.
pub const HEAD_START: Duration = Duration::from_millis(SKEW_MS);

/// The action at `version` of a match in which both pawns step aside and back for ever.
pub fn shuffle(version: usize) -> &'static str {
    ["d1", "d9", "e1", "e9"][version % 4]
}

/// A field that a node of an older release does not send counts as null.
pub fn is_same_result(one: &Value, other: &Value) -> bool {
    let mut fields = [one, other].into_iter().flat_map(|result| result.as_object().expect("a result").keys());
    fields.all(|field| one[field] == other[field])
}

pub struct Game {
    pub id: String,
    /// By seat.
    pub seats: [Socket; 2],
    /// The players' names, by seat.
    pub names: [String; 2],
    /// How many actions [`Game::play`] has seen stored.
    pub version: usize,
    /// The `state` that started it, as seat 0 got it.
    pub start: Value,
}

impl Game {
    /// Queues both, `first` first, and waits until they meet.
    pub async fn queue(mut first: Socket, second: Socket) -> Self {
        first.queue().await;
        tokio::time::sleep(HEAD_START).await;
        second.say("queue");
        Self::seated(first, second).await
    }

    /// Waits until both sockets are told of one live match.
    pub async fn seated(mut one: Socket, mut other: Socket) -> Self {
        let is_start = |message: &Value| message["type"] == "state" && message["result"].is_null();
        let mut states = [one.until("a seat", is_start).await, other.until("a seat", is_start).await];
        let mut seats = [one, other];
        if states[0]["seat"] == 1 {
            states.reverse();
            seats.reverse();
        }
        let [start, second] = states;
        assert_eq!(start["match"], second["match"]);
        assert_eq!([&start["seat"], &second["seat"]], [0, 1]);
        Self {
            id: start["match"].as_str().unwrap().to_owned(),
            names: [0, 1].map(|seat| start["players"][seat]["name"].as_str().unwrap().to_owned()),
            version: start["version"].as_u64().unwrap() as usize,
            seats,
            start,
        }
    }

    pub fn seat_of(&self, name: &str) -> usize {
        self.names.iter().position(|seated| seated == name).unwrap_or_else(|| panic!("{name} is not seated"))
    }

    /// Plays addresses in turn, each once both seats have heard of the one before.
    pub async fn play(&mut self, actions: &str) {
        for action in actions.split_whitespace() {
            self.seats[self.version % 2].act(&self.id, self.version, action);
            self.version += 1;
            for socket in &mut self.seats {
                socket.reaches(&self.id, self.version).await;
            }
        }
    }

    /// Plays [`shuffle`] up to `version`.
    pub async fn shuffle_to(&mut self, version: usize) {
        while self.version < version {
            self.play(shuffle(self.version)).await;
        }
    }

    pub async fn resign(&mut self, seat: usize) -> Value {
        self.seats[seat].about("resign", &self.id);
        self.ended().await
    }

    /// Waits until both seats have `ended`, and so are free, and returns the result.
    pub async fn ended(&mut self) -> Value {
        let is_end = |message: &Value| message["type"] == "ended" && message["match"] == *self.id;
        let mut results = Vec::new();
        for socket in &mut self.seats {
            let ended = match socket.seen.iter().find(|message| is_end(message)) {
                Some(message) => message.clone(),
                None => socket.until("ended", is_end).await,
            };
            results.push(ended["result"].clone());
        }
        assert!(is_same_result(&results[0], &results[1]), "{results:?}");
        results.remove(0)
    }
}
