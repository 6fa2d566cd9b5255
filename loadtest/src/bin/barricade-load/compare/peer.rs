//! The three servers under comparison: how each is started, and how a match is seated on it.

use std::process::Command;

use anyhow::Context;
use barricade_engine::Seat;
use barricade_load::socket::{self, Socket};
use barricade_load::{Account, ClientMessage, NodeUrl, ServerMessage};
use futures_util::{SinkExt, StreamExt};
use indicatif::ProgressBar;

use super::options::{Options, Peer, STEP_TIMEOUT};
use super::scripted_match::{self, Protocol, ScriptedMatch};
use super::setup::Setup;
use super::{colyseus, relay};
use crate::accounts::create_accounts;
use crate::local::{Cluster, Redis, Server};

pub enum RunningPeer {
    Barricade(Cluster, Vec<Account>),
    Colyseus(Server, NodeUrl, reqwest::Client),
    Relay(Server, NodeUrl),
}

impl RunningPeer {
    pub async fn start(setup: &Setup, options: &Options) -> anyhow::Result<Self> {
        Ok(match setup.peer {
            Peer::Barricade => {
                let mut programs = options.programs.clone();
                programs.persistence = setup.persistence;
                Self::Barricade(
                    Cluster::start(&programs, setup.nodes, setup.shards, None, &options.out).await?,
                    vec![],
                )
            }
            Peer::Colyseus => {
                let (server, url) = colyseus::start(&options.loadtest, &options.out).await?;
                Self::Colyseus(server, url, barricade_load::http_client()?)
            }
            Peer::Relay => {
                let mut server = Server::spawn(
                    "relay",
                    Command::new(std::env::current_exe()?).arg("relay"),
                    &options.out,
                )?;
                let url = server.wait_for_log(relay::LISTENING_AT).await?.parse()?;
                Self::Relay(server, url)
            }
        })
    }

    /// The processes that hold the sockets.
    pub fn pids(&self) -> Vec<u32> {
        match self {
            Self::Barricade(cluster, _) => cluster.nodes.iter().map(|node| node.server.pid()).collect(),
            Self::Colyseus(server, ..) | Self::Relay(server, _) => vec![server.pid()],
        }
    }

    pub fn redis(&self) -> Option<&Redis> {
        if let Self::Barricade(cluster, _) = self { Some(&cluster.redis) } else { None }
    }

    /// Only Barricade has accounts.
    pub async fn create_accounts(&mut self, matches: u32) -> anyhow::Result<()> {
        if let Self::Barricade(cluster, accounts) = self {
            let ratings = (0..2 * matches).map(|_| 1200);
            *accounts =
                create_accounts(&cluster.target().registrars, ratings, &ProgressBar::hidden()).await?;
        }
        Ok(())
    }

    pub async fn seat(&self, index: usize) -> anyhow::Result<ScriptedMatch> {
        match self {
            Self::Barricade(cluster, accounts) => {
                // Neighbouring nodes, so that with two or more every match crosses between them.
                let open = async |side: usize| {
                    let node = &cluster.nodes[(index + side) % cluster.nodes.len()];
                    connect(&node.url.socket(socket::PATH), Some(&accounts[2 * index + side].token)).await
                };
                seat_by_invitation(open(0).await?, open(1).await?).await
            }
            Self::Colyseus(_, url, http) => {
                let (first, room) = colyseus::join(http, url, None).await?;
                let (second, _) = colyseus::join(http, url, Some(&room)).await?;
                Ok(ScriptedMatch { sockets: [first, second], protocol: Protocol::Colyseus })
            }
            Self::Relay(_, url) => {
                let id = format!("{index:016}");
                let url = url.socket(&format!("/{id}"));
                let sockets = [connect(&url, None).await?, connect(&url, None).await?];
                Ok(ScriptedMatch { sockets, protocol: Protocol::Json { id } })
            }
        }
    }
}

/// Unlike the queue, an invitation decides who meets whom, and so which nodes a match spans.
async fn seat_by_invitation(mut host: Socket, mut guest: Socket) -> anyhow::Result<ScriptedMatch> {
    host.send(scripted_match::json(&ClientMessage::Invite)?).await?;
    let invited = |message| if let ServerMessage::Invited { invite } = message { Some(invite) } else { None };
    let invite = expect(&mut host, invited).await?;
    guest.send(scripted_match::json(&ClientMessage::Accept { invite })?).await?;
    let state = |message| if let ServerMessage::State(state) = message { Some(state) } else { None };
    let (state, _) = tokio::try_join!(expect(&mut host, state), expect(&mut guest, state))?;
    let sockets = if state.seat == Some(Seat::First) { [host, guest] } else { [guest, host] };
    Ok(ScriptedMatch { sockets, protocol: Protocol::Json { id: state.id } })
}

async fn connect(url: &str, token: Option<&str>) -> anyhow::Result<Socket> {
    let mut socket = socket::open(url, token, STEP_TIMEOUT).await?;
    expect(&mut socket, |message| matches!(message, ServerMessage::Hello { .. }).then_some(())).await?;
    Ok(socket)
}

async fn expect<T>(socket: &mut Socket, wanted: impl Fn(ServerMessage) -> Option<T>) -> anyhow::Result<T> {
    loop {
        if let Some(found) = wanted(scripted_match::message(socket.next().await.context("a socket ended")??)?)
        {
            return Ok(found);
        }
    }
}
