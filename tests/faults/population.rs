//! Many players in live matches who act only when told to, and what a fault costs them.

use std::{collections::HashSet, time::Duration};

use barricade_testkit::{Game, Node, Player, RedisCommand, Socket, Value, shuffle, steps};
use futures_util::{StreamExt, stream};
use tokio::time::sleep;

pub struct Population {
    pub games: Vec<Game>,
    players: Vec<Player>,
}

impl Population {
    /// `matches` friendly matches, each with its host on `here`, and its guest on `there`.
    pub async fn seat(name: &str, matches: usize, here: &Node, there: &Node) -> Self {
        let pair = async |number| {
            let host = here.player(&format!("{name}-host-{number}")).await;
            let guest = here.player(&format!("{name}-guest-{number}")).await;
            let (mut first, second) = (here.connect(&host).await, there.connect(&guest).await);
            steps::accept(&second, &steps::invite(&mut first).await);
            let mut game = Game::seated(first, second).await;
            game.shuffle_to(2).await;
            (game, [host, guest])
        };
        let (games, players): (_, Vec<_>) = stream::iter(0..matches).map(pair).buffered(8).unzip().await;
        Self { games, players: players.concat() }
    }

    pub fn len(&self) -> usize {
        self.players.len()
    }

    /// The commands that name one of these players or matches, or any token. An idle node sends none.
    /// A script counts as the commands that it calls, however many share it.
    pub fn share_of<'a>(&self, commands: &'a [RedisCommand]) -> Vec<&'a RedisCommand> {
        let ids = self.games.iter().map(|game| &game.id).chain(self.players.iter().map(|player| &player.id));
        let ids: HashSet<_> = ids.map(String::as_str).collect();
        let is_ours = |command: &&RedisCommand| {
            command.tags().any(|tag| ids.contains(tag)) || command.arguments.contains(":token:")
        };
        commands.iter().filter(|command| !command.is_script()).filter(is_ours).collect()
    }

    /// What they have been sent since the last call.
    pub async fn messages(&mut self) -> Vec<Value> {
        let sockets = self.games.iter_mut().flat_map(|game| &mut game.seats);
        stream::iter(sockets).map(Socket::flush).buffered(32).concat().await
    }

    /// Asserts that they were sent nothing, and cost under 0.1 commands each.
    pub async fn assert_untouched(&mut self, fault: &str, commands: &[RedisCommand]) {
        let (cost, players) = (self.share_of(commands), self.len());
        let each = cost.len() as f64 / players as f64;
        println!("figure: {fault}: {each:.2} commands for each of {players} bystanders");
        let some = &cost[..cost.len().min(12)];
        assert!(cost.len() * 10 < players, "{} commands for {players} bystanders: {some:#?}", cost.len());
        let messages = self.messages().await;
        assert!(messages.is_empty(), "{} messages for bystanders, such as {}", messages.len(), messages[0]);
    }
}

pub fn send_next_action(game: &Game) {
    game.seats[game.version % 2].act(&game.id, game.version, shuffle(game.version));
}

/// Waits until both seats have the action that was sent. Its player sends it again only if it is refused.
pub async fn hear_next_action(game: &mut Game) {
    let (mover, version) = (game.version % 2, game.version + 1);
    let is_answer = |message: &Value| match message["type"] == "refused" {
        true => message["code"] == "unavailable",
        false => message["version"] == version,
    };
    loop {
        let answer = game.seats[mover].until("an answer to the action", is_answer).await;
        if answer["type"] != "refused" {
            break;
        }
        sleep(Duration::from_millis(answer["retry_in_ms"].as_u64().expect("a time to wait"))).await;
        send_next_action(game);
    }
    game.seats[1 - mover].reaches(&game.id, version).await;
    game.version = version;
}
