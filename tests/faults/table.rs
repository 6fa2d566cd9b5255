//! A match whose players do as real clients do under a fault: reconnect, and send an action again.

use std::{
    ops::{Deref, DerefMut},
    time::Duration,
};

use barricade_testkit::{
    Cluster, Game, HEAD_START, Node, Player, Socket, Value, eventually, json, shuffle, until, within,
};
use tokio::time::sleep;

use crate::{checker, timing::matches_on_a_node};

pub struct Table {
    game: Game,
    /// By seat.
    pub players: [Player; 2],
    /// The seat of the player who queued first, on the node that so came to own the match.
    pub host: usize,
    pub guest: usize,
}

impl Table {
    /// Two new players in a ranked match, four actions in: the host on node 0, the guest on node 1.
    pub async fn open(cluster: &Cluster, name: &str) -> Self {
        let host = cluster.player(&format!("{name}-host")).await;
        let guest = cluster.player(&format!("{name}-guest")).await;
        let mut table = Self::between(&host, cluster.node(0), &guest, cluster.node(1)).await;
        table.play_on(4).await;
        table
    }

    pub async fn many(cluster: &Cluster) -> Vec<Self> {
        let mut tables = Vec::new();
        for number in 0..matches_on_a_node() {
            tables.push(Self::open(cluster, &format!("t{number}")).await);
        }
        tables
    }

    /// Connects both, and has them queue for as long as it takes to meet.
    pub async fn between(host: &Player, here: &Node, guest: &Player, there: &Node) -> Self {
        let (mut first, mut second) = (here.connect(host).await, there.connect(guest).await);
        first.say("queue");
        first.until("a ticket or a seat", |m| m["type"] != "presence").await;
        sleep(HEAD_START).await;
        let seated = async |socket: &mut Socket| {
            let is_seat = |message: &Value| message["type"] == "state" && message["result"].is_null();
            repeat(socket, json!({"type": "queue"}), is_seat).await;
            socket.about("sync", socket.seen.last().unwrap()["match"].as_str().unwrap());
        };
        tokio::join!(seated(&mut first), seated(&mut second));
        let game = Game::seated(first, second).await;
        let seat = game.seat_of(&host.name);
        let players = if seat == 0 { [host, guest] } else { [guest, host] }.map(Player::clone);
        Self { game, players, host: seat, guest: 1 - seat }
    }

    /// Plays the next `count` actions of the endless shuffle.
    pub async fn play_on(&mut self, count: usize) {
        for _ in 0..count {
            self.insist(shuffle(self.version)).await;
        }
    }

    /// Plays on until it is this seat's turn.
    pub async fn turn_to(&mut self, seat: usize) {
        self.play_on((self.version + seat) % 2).await;
    }

    /// Sends an action until its player hears that it stands, and waits until the opponent has too.
    pub async fn insist(&mut self, action: &str) {
        let Game { id, version, seats, .. } = &mut self.game;
        let act = json!({"type": "act", "match": id, "version": version, "action": action});
        let mover = *version % 2;
        *version += 1;
        let stands = |m: &Value| m["match"] == **id && m["version"] == *version && m["type"] != "refused";
        repeat(&mut seats[mover], act, stands).await;
        if !seats[1 - mover].seen.iter().any(stands) {
            seats[1 - mover].reaches(id, *version).await;
        }
    }

    /// Gives a seat a new socket, and returns the one that it had.
    pub async fn reconnect(&mut self, seat: usize, node: &Node) -> Socket {
        let api = node.api().bearer(&self.players[seat].token);
        let mut socket = eventually("a socket", async || api.try_socket().await.ok()).await;
        assert_eq!(socket.hello["match"], self.id, "the match is no longer the player's");
        socket.expect("state").await;
        std::mem::replace(&mut self.seats[seat], socket)
    }

    /// Closes a seat's socket, and waits until the opponent sees the countdown.
    pub async fn leave(&mut self, seat: usize, node: &Node) {
        self.seats[seat] = node.api().socket().await;
        self.sees_away(seat).await;
    }

    /// The countdown of `seat`, as its opponent is next shown it.
    pub async fn sees_away(&mut self, seat: usize) -> Duration {
        let countdown = |message: &Value| match message["type"].as_str()? {
            "presence" if message["seat"] == seat => message["forfeit_in_ms"].as_u64(),
            "state" => message["forfeit_in_ms"][seat].as_u64(),
            _ => None,
        };
        let shown = self.seats[1 - seat].until("a countdown", |message| countdown(message).is_some()).await;
        Duration::from_millis(countdown(&shown).unwrap())
    }

    pub async fn resign(&mut self, seat: usize) {
        let resign = json!({"type": "resign", "match": self.id});
        let id = self.id.clone();
        repeat(&mut self.seats[seat], resign, |m| m["match"] == id && m["result"].is_object()).await;
        let result = self.seats[1 - seat].result(&id).await;
        assert_eq!((&result["winner"], &result["reason"]), (&json!(1 - seat), &json!("resignation")));
    }

    /// What the store says of the match's owner and version.
    pub async fn ownership(&self, node: &Node) -> Value {
        let path = format!("/admin/matches/{}", self.id);
        let ask = async || Some(node.admin().get(&path).await).filter(|reply| reply.status != 503);
        eventually("the store to answer", ask).await.expect(200)
    }

    /// Waits until a live node other than the one in `before` owns the match.
    pub async fn adopted(&self, node: &Node, before: &Value) {
        until("another node to own the match", async || {
            let now = self.ownership(node).await;
            now["owner"] != before["owner"] && now["owner_alive"] == true
        })
        .await;
    }

    /// The end of most tests: play goes on, every action is stored, and the result counts once.
    pub async fn finish(mut self, node: &Node) {
        self.play_on(4).await;
        self.resign(self.guest).await;
        let store = checker::audit(node, &self.players).await;
        let played: Vec<_> = (0..self.version).map(shuffle).collect();
        assert_eq!(store.matches[&self.id].actions, played);
    }
}

/// Sends `request`, and again whenever it is refused or its ticket ends, until a message is `done`.
/// Silence is no reason to send it again: the service owes every request an answer.
async fn repeat(socket: &mut Socket, request: Value, done: impl Fn(&Value) -> bool) {
    if socket.seen.iter().rev().take(1).any(&done) {
        return;
    }
    within(&format!("{request} to succeed"), async {
        loop {
            socket.send(request.clone());
            let failed = |message: &Value| message["type"] == "refused" || message["type"] == "unqueued";
            if done(&socket.until(&format!("an answer to {request}"), |m| done(m) || failed(m)).await) {
                return;
            }
            sleep(Duration::from_millis(50)).await;
        }
    })
    .await;
}

impl Deref for Table {
    type Target = Game;

    fn deref(&self) -> &Game {
        &self.game
    }
}

impl DerefMut for Table {
    fn deref_mut(&mut self) -> &mut Game {
        &mut self.game
    }
}
