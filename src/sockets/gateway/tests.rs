//! Arrivals, requests and departures on the embedded store, with no listener and no connection.

use super::*;
use crate::{
    accounts::{Accounts, hash_token},
    cluster::testing::{TestNode, settings, until},
    matches::Matches,
    matchmaking::MatchmakingParts,
    sockets::{
        SocketParts,
        testing::{network, next_sent, sent},
    },
};

struct Fixture {
    node: TestNode,
    accounts: Rc<Accounts>,
    sockets: SocketParts,
    ada: Credentials,
}

impl Fixture {
    async fn new() -> Self {
        let (node, settings) = (TestNode::join().await, settings(&[]));
        let limits = settings.limits.clone().into();
        let (accounts, matches) =
            (Accounts::from_parts(&node, &settings, &limits).unwrap(), Matches::from_parts(&node, &settings));
        let matchmaking =
            MatchmakingParts::new(&node, matches.clone(), &settings.matchmaking, &settings.fair_play);
        let sockets =
            SocketParts::start(&node, matches, &matchmaking, accounts.tokens().clone(), &settings, &limits);
        let ada = accounts.create_without_password("ada", 1200).await.unwrap();
        Self { node, accounts, sockets, ada: (ada.player.id, hash_token(&ada.token)) }
    }

    async fn connect(&self, credentials: Option<Credentials>) -> Attached {
        let attached = self.sockets.gateway.attach(credentials, network(1), false).await.unwrap();
        assert_eq!(sent(&attached.socket), ["hello"]);
        attached
    }

    /// Whether the store has ada online, and how many tickets it holds.
    async fn stored(&self) -> (bool, usize) {
        (
            self.node.tracker.is_online(self.ada.0).await.unwrap(),
            self.node.store.tickets(9).await.unwrap().len(),
        )
    }
}

#[actix_web::test]
async fn a_ticket_shows_in_every_tab_and_ends_with_the_last() {
    let fixture = Fixture::new().await;
    let (first, second) =
        (fixture.connect(Some(fixture.ada)).await, fixture.connect(Some(fixture.ada)).await);
    first.on_text(br#"{"type":"queue"}"#);
    assert_eq!([next_sent(&first.socket).await, next_sent(&second.socket).await], ["queued"; 2]);

    assert!(fixture.sockets.presence.on_disconnect(&first.socket).is_none());
    assert_eq!(fixture.stored().await, (true, 1));
    drop(second);
    until(|| fixture.sockets.registry.players().is_empty()).await;
    assert_eq!(fixture.stored().await, (false, 0));
}

#[actix_web::test]
async fn a_player_who_returns_before_their_departure_is_stored_stays_online() {
    let fixture = Fixture::new().await;
    let first = fixture.connect(Some(fixture.ada)).await;
    let departure = fixture.sockets.presence.on_disconnect(&first.socket).unwrap();
    let _second = fixture.connect(Some(fixture.ada)).await;
    departure.await.unwrap();
    assert_eq!(fixture.stored().await, (true, 0));
}

#[actix_web::test]
async fn a_socket_whose_token_has_ended_is_closed() {
    let fixture = Fixture::new().await;
    let (tab, (player, token)) = (fixture.connect(Some(fixture.ada)).await, fixture.ada);
    fixture.accounts.sign_out(player, token).await.unwrap();
    fixture.sockets.sync.on_refresh(player);
    assert_eq!((next_sent(&tab.socket).await, fixture.sockets.registry.count()), ("SignedOut".into(), 1));
    drop(tab);
    assert_eq!(fixture.sockets.registry.count(), 0);
}

#[actix_web::test]
async fn a_socket_without_a_token_can_ping_but_not_queue() {
    let fixture = Fixture::new().await;
    let visitor = fixture.connect(None).await;
    visitor.on_text(br#"{"type":"ping"}"#);
    visitor.on_text(br#"{"type":"queue"}"#);
    assert_eq!(sent(&visitor.socket), ["pong", "refused"]);
}
