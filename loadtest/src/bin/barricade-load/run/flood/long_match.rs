//! Makes the finished match that a flood asks for.

use std::time::{Duration, Instant};

use anyhow::Context;
use barricade_load::{ClientMessage, ServerMessage, socket};
use futures_util::SinkExt;
use indicatif::ProgressBar;
use tokio::time::timeout;

use crate::accounts::create_accounts;
use crate::exchange::{connect, expect, json, seat_by_invitation};
use crate::local::{Launcher, Node};

const TIMEOUT: Duration = Duration::from_secs(300);
/// Both pawns step aside and back, for as long as they like.
const SHUFFLE: [&str; 4] = ["d1", "d9", "e1", "e9"];

/// Returns the match's id. It is played on a node of its own, whose message rate is raised, so that the flooded
/// nodes keep their limits and have never seen it.
pub async fn make(launcher: &mut Launcher, actions: usize, progress: &ProgressBar) -> anyhow::Result<String> {
    let mut node = launcher.launch_with(&[("BARRICADE_LIMITS__MESSAGES_PER_SEC", "10000")]).await?;
    let played = timeout(TIMEOUT, play(&node, actions, progress)).await.context("it took too long");
    let id = played.and_then(|id| id).context("cannot play the long match")?;
    node.server.terminate().await?;
    Ok(id)
}

async fn play(node: &Node, actions: usize, progress: &ProgressBar) -> anyhow::Result<String> {
    let registrars = std::slice::from_ref(&node.registrar);
    let accounts =
        create_accounts(registrars, [1200; 2].into_iter(), Instant::now(), &ProgressBar::hidden()).await?;
    let url = node.url.socket(socket::PATH);
    let open = async |side: usize| connect(&url, Some(&accounts[side].token)).await;
    let (id, mut seats) = seat_by_invitation(open(0).await?, open(1).await?).await?;
    for version in 0..actions {
        let act = ClientMessage::Act { id: id.clone(), version, action: SHUFFLE[version % 4].parse()? };
        seats[version % 2].send(json(&act)?).await?;
        for seat in &mut seats {
            expect(seat, |message| matches!(message, ServerMessage::Acted { .. }).then_some(())).await?;
        }
        progress.inc(1);
    }
    seats[0].send(json(&ClientMessage::Resign { id: id.clone() })?).await?;
    expect(&mut seats[0], |message| matches!(message, ServerMessage::Ended { .. }).then_some(())).await?;
    Ok(id)
}
