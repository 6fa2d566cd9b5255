//! Tries each node before a run, so that a wrong address is a message rather than a report of zeros.

use std::time::{Duration, Instant};

use anyhow::anyhow;
use backon::Retryable;
use barricade_load::retry_hint::Hinted;
use barricade_load::socket::{self, OpenError};
use barricade_load::{NodeUrl, ServerMessage};
use futures_util::StreamExt;
use reqwest::StatusCode;
use tokio_tungstenite::tungstenite::Message;

use crate::retry;

const TIMEOUT: Duration = Duration::from_secs(10);

pub async fn probe(node: &NodeUrl, deadline: Instant) -> anyhow::Result<()> {
    let tries = (|| try_once(node)).retry(retry::POLICY).adjust(retry::after_hint);
    tries.when(|failure| Instant::now() + failure.retry_in < deadline).await.map_err(|failure| failure.error)
}

async fn try_once(node: &NodeUrl) -> Result<(), Hinted<anyhow::Error>> {
    let mut socket = match socket::open_hinted(&node.socket(socket::PATH), None, TIMEOUT).await {
        Ok(socket) => socket,
        Err(Hinted { error, retry_in }) => {
            let hint = match error {
                OpenError::Refused(StatusCode::SERVICE_UNAVAILABLE) => {
                    "The node is unready, draining or full: see its /readyz and its log"
                }
                OpenError::Refused(StatusCode::TOO_MANY_REQUESTS) => {
                    "Start the nodes with BARRICADE_LIMITS__PER_IP=false"
                }
                OpenError::Refused(_) => "Is --url a Barricade node's public listener?",
                _ => "Check --url, and that the node is up",
            };
            return Err(Hinted { error: anyhow!("cannot play on {node}: {error}. {hint}"), retry_in });
        }
    };
    match tokio::time::timeout(TIMEOUT, socket.next()).await {
        Ok(Some(Ok(Message::Text(text))))
            if matches!(serde_json::from_str(&text), Ok(ServerMessage::Hello { .. })) =>
        {
            Ok(())
        }
        _ => {
            let problem = "its WebSocket did not say hello, as a working Barricade node does";
            Err(anyhow!("cannot play on {node}: {problem}").into())
        }
    }
}
