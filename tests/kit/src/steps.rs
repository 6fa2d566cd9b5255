//! Things that a player does or looks up, each in one call.

use std::time::Duration;

use crate::{Api, Cluster, Game, Node, Player, Reply, Socket, Value, json};

pub const PASSWORD: &str = "correct horse battery";

pub async fn sign_up(node: &Node, name: &str) -> Player {
    Player::from_session(&node.api().sign_up(name, PASSWORD).await.expect(201))
}

pub async fn sign_in(node: &Node, name: &str) -> Player {
    Player::from_session(&node.api().sign_in(name, PASSWORD).await.expect(200))
}

/// Also returns the recovery code.
pub async fn sign_up_with_code(node: &Node, name: &str) -> (Player, String) {
    let made = node.api().sign_up(name, PASSWORD).await.expect(201);
    (Player::from_session(&made), made["recovery_code"].as_str().unwrap().to_owned())
}

pub async fn recover(api: &Api, name: &str, code: &str, password: &str) -> Reply {
    api.post("/api/v1/recover", json!({"name": name, "recovery_code": code, "new_password": password})).await
}

pub async fn guest(node: &Node) -> Player {
    Player::from_session(&node.api().call("POST", "/api/v1/guest", Value::Null).await.expect(201))
}

pub async fn claim(node: &Node, guest: &Player, name: &str) -> Reply {
    node.api()
        .bearer(&guest.token)
        .post("/api/v1/me/claim", json!({"name": name, "password": PASSWORD}))
        .await
}

pub async fn rename(node: &Node, player: &Player, name: &str) -> Reply {
    node.api().bearer(&player.token).post("/api/v1/me/name", json!({"name": name})).await
}

pub async fn export(node: &Node, player: &Player) -> Reply {
    node.api().bearer(&player.token).get("/api/v1/me/export").await
}

/// A match by invitation, with the host on node 0 and the other on node 1.
pub async fn friendly(cluster: &Cluster, host: &Player, invitee: &Player) -> Game {
    let (mut host, invitee) = (cluster.connect(0, host).await, cluster.connect(1, invitee).await);
    accept(&invitee, &invite(&mut host).await);
    Game::seated(host, invitee).await
}

pub async fn invite(host: &mut Socket) -> String {
    host.say("invite");
    host.expect("invited").await["invite"].as_str().unwrap().to_owned()
}

pub fn accept(guest: &Socket, invite: &str) {
    guest.send(json!({"type": "accept", "invite": invite}));
}

pub async fn declare_bot(node: &Node, player: &Player) {
    node.api().bearer(&player.token).post("/api/v1/me/bot", json!({})).await.expect(204);
}

pub async fn session(node: &Node, player: &Player) -> Value {
    node.api().bearer(&player.token).get("/api/v1/session").await.expect(200)
}

/// A ranked match on node 0 that the loser resigns. Returns its id.
pub async fn beat(cluster: &Cluster, winner: &Player, loser: &Player) -> String {
    let mut game = cluster.meet(winner, loser).await;
    game.resign(game.seat_of(&loser.name)).await;
    game.id
}

/// Reports the player of that name for cheating, and returns the report's id.
pub async fn report(node: &Node, reporter: &Player, name: &str) -> String {
    let body = json!({"player": name, "reason": "cheating"});
    let filed = node.api().bearer(&reporter.token).post("/api/v1/reports", body).await.expect(201);
    filed["id"].as_str().unwrap().to_owned()
}

/// The session's `strikes`.
pub async fn strikes(node: &Node, player: &Player) -> Value {
    node.api().bearer(&player.token).get("/api/v1/session").await.expect(200)["strikes"].take()
}

/// Sends `kind` about the match until time has cured its refusals, and returns the `wanted` or refusing answer.
async fn when_allowed(socket: &mut Socket, kind: &str, id: &str, wanted: fn(&Value) -> bool) -> Value {
    loop {
        socket.about(kind, id);
        let answer = socket.until(kind, |message| wanted(message) || message["type"] == "refused").await;
        let Some(wait_ms) = answer["retry_in_ms"].as_u64() else { return answer };
        tokio::time::sleep(Duration::from_millis(wait_ms)).await;
    }
}

/// Nudges as soon as that is allowed, and returns the countdown.
pub async fn nudge(waiter: &mut Socket, id: &str) -> u64 {
    let answer =
        when_allowed(waiter, "nudge", id, |m| m["type"] == "nudged" && m["forfeit_in_ms"].is_u64()).await;
    answer["forfeit_in_ms"].as_u64().unwrap_or_else(|| panic!("{answer}"))
}

/// The countdown in the next `nudged`, which must be about `seat`.
pub async fn nudged(socket: &mut Socket, seat: usize) -> Option<u64> {
    let message = socket.expect("nudged").await;
    assert_eq!(message["seat"], seat);
    message["forfeit_in_ms"].as_u64()
}

/// Walks away as soon as that is allowed. Returns `ended`, or a refusal that time will not cure.
pub async fn walk_away(waiter: &mut Socket, id: &str) -> Value {
    when_allowed(waiter, "walk_away", id, |message| message["type"] == "ended").await
}

/// Rating, trophies, wins and losses.
pub async fn standing(api: &Api, name: &str) -> [i64; 4] {
    let player = api.profile(name).await;
    ["rating", "trophies", "wins", "losses"].map(|field| player[field].as_i64().unwrap())
}

/// The ids in a player's history, read three to a page.
pub async fn history(api: &Api, name: &str) -> Vec<String> {
    let (mut ids, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = api.get(&format!("/api/v1/players/{name}/matches?limit=3{cursor}")).await.expect(200);
        let matches = page["matches"].as_array().unwrap();
        assert!(matches.len() <= 3 && matches.iter().all(|shown| shown["result"].is_object()));
        ids.extend(matches.iter().map(|shown| shown["match"].as_str().unwrap().to_owned()));
        let Some(next) = page["next"].as_str() else { return ids };
        cursor = format!("&cursor={next}");
    }
}
