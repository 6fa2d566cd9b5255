//! Counts each address's HTTP connections, so that one address cannot fill a listener with idle ones.

use std::{cell::RefCell, net::IpAddr, rc::Rc};

use foldhash::HashMap;
use ipnet::IpNet;
use socket2::SockRef;
use tokio::net::TcpStream;

use crate::{accounts::Network, metrics::Limit, settings::Settings};

/// The default counts nobody.
#[derive(Default)]
pub struct Crowds {
    most: Option<usize>,
    /// They speak for many addresses, which only their requests reveal.
    proxies: Vec<IpNet>,
    counts: RefCell<HashMap<Network, usize>>,
}

/// A connection's place in its address's count, given up on drop.
pub struct Counted(Option<(Rc<Crowds>, Network)>);

impl Crowds {
    pub fn limited_by(settings: &Settings) -> Self {
        let most = settings.limits.per_ip.then_some(settings.limits.connections_per_ip);
        Self { most, proxies: settings.server.trusted_proxies.clone(), counts: RefCell::default() }
    }

    /// `None` if the address has too many already.
    pub fn admit(self: &Rc<Self>, peer: IpAddr) -> Option<Counted> {
        let is_proxy = self.proxies.iter().any(|proxies| proxies.contains(&peer.to_canonical()));
        let Some(most) = self.most.filter(|_| !is_proxy) else { return Some(Counted(None)) };
        let mut counts = self.counts.borrow_mut();
        let count = counts.entry(peer.into()).or_default();
        (*count < most).then(|| {
            *count += 1;
            Counted(Some((self.clone(), peer.into())))
        })
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        let Some((crowds, network)) = &self.0 else { return };
        let mut counts = crowds.counts.borrow_mut();
        match counts.get_mut(network) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(counts.remove(network)),
        }
    }
}

/// Answers without waiting for a request, since waiting is what would hold the descriptor.
pub fn turn_away(stream: TcpStream) {
    Limit::ConnectionsPerIp.hit();
    let body = r#"{"code":"rate_limited","message":"Too many connections from your address."}"#;
    let answer = format!(
        "HTTP/1.1 429 Too Many Requests\r\nretry-after: 5\r\nconnection: close\r\n\
         content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    SockRef::from(&stream).send(answer.as_bytes()).ok();
}
