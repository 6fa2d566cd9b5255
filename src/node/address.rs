//! The address under which others can reach one of this node's listeners.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use tokio::net::{UdpSocket, lookup_host};

/// For a listener on all interfaces, that is the one that leads to the store, since other nodes are that way too.
pub async fn reachable(listening: SocketAddr, store: Option<(String, u16)>) -> SocketAddr {
    if !listening.ip().is_unspecified() {
        return listening;
    }
    let towards_store = async {
        let server =
            lookup_host(store?).await.ok()?.find(|server| server.is_ipv4() || listening.is_ipv6())?;
        let any = if server.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { listening.ip() };
        // Connecting a UDP socket picks the interface, and sends nothing.
        let socket = UdpSocket::bind((any, 0)).await.ok()?;
        socket.connect(server).await.ok()?;
        Some(socket.local_addr().ok()?.ip())
    };
    let loopback = if listening.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() };
    SocketAddr::new(towards_store.await.unwrap_or(loopback), listening.port())
}
