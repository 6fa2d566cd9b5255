//! Things that a player does or looks up, each in one call.

use crate::{Api, Node, Player, Socket, json};

pub const PASSWORD: &str = "correct horse battery";

pub async fn sign_up(node: &Node, name: &str) -> Player {
    Player::from_session(&node.api().sign_up(name, PASSWORD).await.expect(201))
}

pub async fn sign_in(node: &Node, name: &str) -> Player {
    Player::from_session(&node.api().sign_in(name, PASSWORD).await.expect(200))
}

pub async fn invite(host: &mut Socket) -> String {
    host.say("invite");
    host.expect("invited").await["invite"].as_str().unwrap().to_owned()
}

pub fn accept(guest: &Socket, invite: &str) {
    guest.send(json!({"type": "accept", "invite": invite}));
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
