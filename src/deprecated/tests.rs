//! A program that builds a node from the released types, as one could with the first release.

use tokio::sync::mpsc;

use super::*;
use crate::{
    cluster::{
        Command, Event, News, Request,
        testing::{TestStore, settings, soon},
    },
    model::Activity,
};

#[actix_web::test]
async fn the_released_types_still_play_a_ranked_match() {
    let (store, settings) = (TestStore::open(), settings(&[("matchmaking.wave_ms", "20")]));
    let cluster = Cluster::new(store.clone(), Duration::from_secs(3600), Lease::default());
    let accounts = Accounts::new(cluster.clone(), &settings).unwrap();
    let matches = Matches::new(cluster.clone(), (&settings).into());
    let matchmaking = Matchmaking::new(cluster.clone(), matches.clone(), settings.matchmaking.clone());
    let (receiver, mut messages) = mpsc::unbounded_channel();
    cluster.join(move |_, message| drop(receiver.send(message))).await.unwrap();
    assert!(cluster.is_leader());

    let mut players = Vec::new();
    for name in ["ada", "bob"] {
        let player = accounts.create_without_password(name, 1200).await.unwrap().player.id;
        store.set_presence(player, cluster.id, true).await.unwrap();
        matchmaking.queue(player).await.unwrap();
        players.push(player);
    }
    actix::spawn(matchmaking.clone().run());
    loop {
        match soon(messages.recv()).await.unwrap() {
            NodeMessage::Form { id, tickets } => {
                drop(actix::spawn(matchmaking.clone().host(cluster.id, id, *tickets)))
            }
            NodeMessage::Probe { id, .. } => cluster.send(cluster.id, NodeMessage::Reply { id, yes: true }),
            NodeMessage::News(News { match_id, event: Event::State(_), .. }) => {
                matches.command(
                    cluster.id,
                    Request { id: 1, match_id, player: Some(players[0]), command: Command::Resign },
                );
            }
            NodeMessage::News(News { event: Event::Ended { .. }, .. }) => break,
            _ => {}
        }
    }
    let winner = seats::standing(&store, players[1]).await.unwrap().unwrap();
    assert_eq!((winner.activity, winner.rating), (Activity::Idle, 1220));
    cluster.leave().await.unwrap();
    assert_eq!(store.leases().await.unwrap(), []);
}
