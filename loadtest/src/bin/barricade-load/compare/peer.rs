//! The three servers under comparison: how each is started, and how a match is seated on it.

use std::process::Command;
use std::time::Instant;

use barricade_load::{Account, NodeUrl, socket};
use indicatif::ProgressBar;

use super::options::{Options, Peer};
use super::scripted_match::{Protocol, ScriptedMatch};
use super::setup::Setup;
use super::{colyseus, relay};
use crate::accounts::create_accounts;
use crate::exchange::{connect, seat_by_invitation};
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
            *accounts = create_accounts(
                &cluster.target().registrars,
                ratings,
                Instant::now(),
                &ProgressBar::hidden(),
            )
            .await?;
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
                let (id, sockets) = seat_by_invitation(open(0).await?, open(1).await?).await?;
                Ok(ScriptedMatch { sockets, protocol: Protocol::Json { id } })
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
