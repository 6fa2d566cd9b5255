//! The addresses of nodes, and a list of them that may change while players use it.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, PoisonError, RwLock};

use reqwest::Url;
use serde::{Deserialize, Deserializer, Serialize};

/// Where a listener is: `http://host:port` or `https://host`.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(transparent)]
pub struct NodeUrl(Arc<str>);

#[derive(Debug, thiserror::Error)]
#[error("expected a URL such as http://127.0.0.1:8080, with no path or credentials")]
pub struct BadUrl;

impl FromStr for NodeUrl {
    type Err = BadUrl;

    fn from_str(text: &str) -> Result<Self, BadUrl> {
        let url = Url::parse(text.trim()).map_err(|_| BadUrl)?;
        let origin = url.origin().ascii_serialization();
        let bare = url.as_str().strip_suffix('/') == Some(&origin);
        (bare && matches!(url.scheme(), "http" | "https")).then(|| Self(origin.into())).ok_or(BadUrl)
    }
}

impl<'de> Deserialize<'de> for NodeUrl {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl NodeUrl {
    /// The WebSocket URL of `path` on this listener.
    pub fn socket(&self, path: &str) -> String {
        self.0.replacen("http", "ws", 1) + path
    }
}

impl fmt::Display for NodeUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for NodeUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The nodes that players may connect to. Clones share one list.
#[derive(Clone, Debug, Default)]
pub struct Nodes(Arc<RwLock<Vec<NodeUrl>>>);

impl Nodes {
    pub fn new(urls: impl IntoIterator<Item = NodeUrl>) -> Self {
        Self(Arc::new(RwLock::new(urls.into_iter().collect())))
    }

    /// Changes where the next connections go. Open sockets stay where they are.
    pub fn replace(&self, urls: impl IntoIterator<Item = NodeUrl>) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = urls.into_iter().collect();
    }

    /// The node at `index`, wrapping round at the end of the list.
    pub fn pick(&self, index: usize) -> Option<NodeUrl> {
        let urls = self.0.read().unwrap_or_else(PoisonError::into_inner);
        index.checked_rem(urls.len()).map(|index| urls[index].clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bare_http_origin_is_a_node_url() {
        let url: NodeUrl = " https://Example.org:443/ ".parse().unwrap();
        assert_eq!(url.socket("/api/v1/ws"), "wss://example.org/api/v1/ws");
        for bad in
            ["", "127.0.0.1:8080", "localhost:8080", "ws://a", "http://a/b", "http://u:p@a", "http://a?b"]
        {
            assert!(bad.parse::<NodeUrl>().is_err(), "{bad}");
        }
    }
}
