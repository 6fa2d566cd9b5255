//! Counts each address's HTTP connections, so that one address cannot fill a listener with idle ones.

use std::{cell::RefCell, net::IpAddr, rc::Rc};

use socket2::SockRef;
use tokio::net::TcpStream;

use crate::{accounts::Network, keyed_count::KeyedCount, metrics::Limit};

#[derive(Default)]
pub struct ConnectionsPerIp {
    counts: RefCell<KeyedCount<Network>>,
}

/// Counts one connection, until it is dropped.
pub struct Counted(Option<(Rc<ConnectionsPerIp>, Network)>);

impl ConnectionsPerIp {
    /// `None` if the address has `max` already. Without a maximum, it is not counted.
    pub fn admit(self: &Rc<Self>, peer: IpAddr, max: Option<usize>) -> Option<Counted> {
        let Some(max) = max else { return Some(Counted(None)) };
        let mut counts = self.counts.borrow_mut();
        (counts.get(peer.into()) < max).then(|| {
            counts.increment(peer.into());
            Counted(Some((self.clone(), peer.into())))
        })
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        if let Some((per_ip, network)) = &self.0 {
            per_ip.counts.borrow_mut().decrement(*network);
        }
    }
}

/// Answers without waiting for a request, since waiting is what would hold the descriptor.
pub fn refuse(stream: TcpStream) {
    Limit::ConnectionsPerIp.hit();
    let body = r#"{"code":"rate_limited","message":"Too many connections from your address."}"#;
    let answer = format!(
        "HTTP/1.1 429 Too Many Requests\r\nretry-after: 5\r\nconnection: close\r\n\
         content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    SockRef::from(&stream).send(answer.as_bytes()).ok();
}
