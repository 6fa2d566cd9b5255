//! Players who press every button at random, in two tabs each, and whose tabs must end up right.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use barricade_testkit::steps::{accept, history, standing};
use barricade_testkit::{Cluster, PATIENCE, Player, Setup, Socket, Value, json, shuffle, until};
use futures_util::FutureExt;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::stores::Store;

const PLAYERS: usize = 6;

on_both_stores![any_mix_of_requests_leaves_each_player_one_ticket_or_one_match];

/// A socket, and what a client would make of its messages.
struct Tab {
    socket: Socket,
    queued: bool,
    live: Option<(String, u64)>,
    last: String,
}

impl Tab {
    fn new(socket: Socket) -> Self {
        Self { queued: socket.hello["queued"] == true, socket, live: None, last: "none".into() }
    }

    fn read(&mut self, invites: &mut Vec<String>) {
        while let Some(message) = self.socket.recv().now_or_never() {
            let message = message.expect("the socket closed");
            let id = message["match"].as_str().unwrap_or_default().to_owned();
            let version = message["version"].as_u64().unwrap_or_default();
            match message["type"].as_str().unwrap() {
                "queued" => self.queued = true,
                "unqueued" => self.queued = false,
                "invited" => invites.push(message["invite"].as_str().unwrap().to_owned()),
                "acted" => {
                    let before = self.live.replace((id.clone(), version));
                    assert_eq!(before, Some((id, version - 1)), "{}", self.story());
                }
                "state" if message["result"].is_null() => {
                    (self.queued, self.live) = (false, Some((id, version)))
                }
                "state" | "ended" => {
                    self.live.take_if(|(live, _)| *live == id);
                    self.last = id;
                }
                _ => {}
            }
        }
    }

    fn story(&self) -> String {
        let brief = |m: &Value| {
            json!([m["type"], m["match"], m["version"], m["code"], m["result"]["reason"]]).to_string()
        };
        self.socket.seen.iter().rev().take(12).rev().map(brief).collect::<Vec<_>>().join("\n")
    }

    fn press(&self, rng: &mut StdRng, invites: &[String]) {
        match (rng.random_range(0..12), &self.live) {
            (0..3, Some((id, version))) => self.socket.act(id, *version as usize, shuffle(*version as usize)),
            (3..6, Some((id, _))) => self.socket.about("resign", id),
            (0..3, _) => self.socket.about("rematch", &self.last),
            (3 | 6, _) => self.socket.say("queue"),
            (4 | 7, _) => self.socket.say("unqueue"),
            (8, _) => self.socket.say("invite"),
            (9, _) if rng.random() => self.socket.say("uninvite"),
            (9, _) => self.socket.about("unrematch", &self.last),
            _ => accept(&self.socket, &invites[invites.len().saturating_sub(rng.random_range(1..6))]),
        }
    }
}

/// Waits until every tab agrees with the store, and returns the live match of each seated player.
/// It opens no socket to ask, since that would bring the player's other tabs up to date.
async fn come_to_rest(cluster: &Cluster, players: &[Player], tabs: &mut [Tab]) -> Vec<Value> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let (mut seats, mut wrong) = (Vec::new(), None);
        for (player, tabs) in players.iter().zip(tabs.chunks_mut(2)) {
            let me = cluster.node(0).api().bearer(&player.token).get("/api/v1/me").await.expect(200);
            seats.extend(Some(me["match"].clone()).filter(Value::is_string));
            tabs.iter_mut().for_each(|tab| tab.read(&mut Vec::new()));
            let is_right = |tab: &Tab| json!(tab.live.as_ref().map(|live| &live.0)) == me["match"];
            if !tabs.iter().all(is_right) || tabs[0].queued != tabs[1].queued {
                wrong =
                    Some(format!("{me}, but its tabs heard\n{}\nand\n{}", tabs[0].story(), tabs[1].story()));
            }
        }
        let believed =
            [seats.len(), tabs.iter().filter(|tab| tab.queued).count() / 2].map(|count| count as f64);
        let gauges = [
            2.0 * cluster.metric("barricade_matches_active").await,
            cluster.metric("barricade_queue_depth").await,
        ];
        match wrong
            .or((believed != gauges).then(|| format!("seats and tickets: {believed:?}, not {gauges:?}")))
        {
            None => return seats,
            Some(wrong) => assert!(Instant::now() < deadline, "{wrong}"),
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

async fn any_mix_of_requests_leaves_each_player_one_ticket_or_one_match(store: Store) {
    let setup = Setup::default().set("matchmaking.wave_ms", 10).set("matchmaking.window", 2000);
    let cluster = store.with(setup).await;
    let (mut players, mut tabs) = (Vec::new(), Vec::new());
    for n in 0..2 * PLAYERS {
        if n % 2 == 0 {
            players.push(cluster.player(&format!("p{n}")).await);
        }
        tabs.push(Tab::new(cluster.connect(n, &players[n / 2]).await));
    }

    let (mut rng, mut invites) = (StdRng::seed_from_u64(1), vec!["none".to_owned()]);
    // More rounds, for a hunt.
    let rounds = std::env::var("MELEE_ROUNDS").map_or(10, |rounds| rounds.parse().unwrap());
    for _ in 0..rounds {
        for _ in 0..60 {
            let n = rng.random_range(0..tabs.len());
            tabs.iter_mut().for_each(|tab| tab.read(&mut invites));
            tabs[n].press(&mut rng, &invites);
            match rng.random_range(0..20) {
                0 => tabs[n] = Tab::new(cluster.connect(rng.random_range(0..2), &players[n / 2]).await),
                1..8 => tokio::time::sleep(Duration::from_millis(3)).await,
                _ => {}
            }
        }
        come_to_rest(&cluster, &players, &mut tabs).await;
    }

    until("every match and ticket to end", async || {
        for tab in &mut tabs {
            tab.socket.say("unqueue");
            tab.live.iter().for_each(|(id, _)| tab.socket.about("resign", id));
        }
        come_to_rest(&cluster, &players, &mut tabs).await.is_empty() && tabs.iter().all(|tab| !tab.queued)
    })
    .await;
    let (api, mut all) = (cluster.node(1).api(), BTreeSet::new());
    for player in &players {
        let mut expected = [1200, 0, 0, 0];
        for id in history(&api, &player.name).await {
            let game = api.game(&id).await;
            let seat = usize::from(game["players"][1]["id"] == player.id);
            expected[0] += game["result"]["rating_change"][seat].as_i64().unwrap();
            expected[1] += game["result"]["trophy_change"][seat].as_i64().unwrap();
            expected[2 + usize::from(game["result"]["winner"] != seat)] += i64::from(game["ranked"] == true);
            all.insert(id);
        }
        assert_eq!(standing(&api, &player.name).await, expected);
    }
    println!("{} matches", all.len());
    assert!(all.len() >= 5, "only {} matches were played", all.len());
    cluster.metric_reaches("barricade_matches_started_total", all.len()).await;
}
