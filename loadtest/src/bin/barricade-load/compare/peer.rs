//! The three servers under comparison: how each is started, and how players get on to it.

use std::process::Command;
use std::time::Instant;

use anyhow::bail;
use barricade_load::{Account, NodeUrl, Registrar, socket};
use indicatif::ProgressBar;

use super::lobby::Lobby;
use super::options::{Options, Peer};
use super::queue::{FreePlayer, Queue};
use super::scripted_match::{Protocol, ScriptedMatch};
use super::setup::{Setup, Workload};
use super::{colyseus, relay};
use crate::accounts::create_accounts;
use crate::exchange::{connect, seat_by_invitation};
use crate::local::{Cluster, Redis, Server};

pub enum RunningPeer {
    Barricade(Box<Cluster>, Vec<Account>),
    Colyseus { processes: Vec<(Server, NodeUrl)>, redis: Option<Redis>, http: reqwest::Client },
    Relay(Server, NodeUrl),
}

impl RunningPeer {
    pub async fn start(setup: &Setup, options: &Options) -> anyhow::Result<Self> {
        Ok(match setup.peer {
            Peer::Barricade => {
                let mut programs = options.programs.clone();
                programs.persistence = setup.persistence;
                let cluster =
                    Cluster::start(&programs, setup.nodes, setup.shards, None, &options.out).await?;
                Self::Barricade(Box::new(cluster), vec![])
            }
            Peer::Colyseus => {
                let redis = match setup.shards {
                    0 => None,
                    shards => Some(Redis::start(shards, setup.persistence, &options.out).await?),
                };
                let mut processes = Vec::new();
                for number in 1..=setup.nodes {
                    let name =
                        if setup.nodes == 1 { "colyseus".into() } else { format!("colyseus-{number}") };
                    processes
                        .push(colyseus::start(&name, &options.loadtest, redis.as_ref(), &options.out).await?);
                }
                Self::Colyseus { processes, redis, http: barricade_load::http_client()? }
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
            Self::Colyseus { processes, .. } => processes.iter().map(|(server, _)| server.pid()).collect(),
            Self::Relay(server, _) => vec![server.pid()],
        }
    }

    pub fn redis(&self) -> Option<&Redis> {
        match self {
            Self::Barricade(cluster, _) => Some(&cluster.redis),
            Self::Colyseus { redis, .. } => redis.as_ref(),
            Self::Relay(..) => None,
        }
    }

    /// One of the numbers in `INFO`, from each primary that there is.
    pub async fn redis_info(&self, name: &str) -> anyhow::Result<Vec<f64>> {
        match self.redis() {
            Some(redis) => redis.info(name).await,
            None => Ok(Vec::new()),
        }
    }

    /// Only Barricade has accounts.
    pub async fn create_accounts(&mut self, setup: &Setup) -> anyhow::Result<()> {
        if let Self::Barricade(cluster, accounts) = self {
            let registrars = match setup.workload {
                // An account for load tests has no pair limit, which would spare it a write at each result.
                Workload::Resignations | Workload::WholeMatches => {
                    vec![Registrar::sign_up(&cluster.nodes[0].url)?]
                }
                _ => cluster.target().registrars,
            };
            let ratings = (0..2 * setup.matches).map(|_| 1200);
            *accounts = create_accounts(&registrars, ratings, Instant::now(), &ProgressBar::hidden()).await?;
        }
        Ok(())
    }

    /// The setup's players, ready to ask the first process's matchmaking for one.
    pub async fn lobby(&mut self, setup: &Setup) -> anyhow::Result<Lobby> {
        self.create_accounts(setup).await?;
        match self {
            Self::Barricade(cluster, accounts) => {
                let (url, mut players) = (cluster.nodes[0].url.socket(socket::PATH), Vec::new());
                for account in accounts {
                    players.push(FreePlayer(Some(connect(&url, Some(&account.token)).await?)));
                }
                Ok(Lobby::new(Queue::Barricade, players))
            }
            Self::Colyseus { processes, http, .. } => {
                let players = (0..2 * setup.matches).map(|_| FreePlayer(None)).collect();
                Ok(Lobby::new(Queue::Colyseus(http.clone(), processes[0].1.clone()), players))
            }
            Self::Relay(..) => bail!("the relay has no matchmaking"),
        }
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
            Self::Colyseus { processes, http, .. } => {
                // Any process reserves a seat, but both sockets must go to the one that has the room.
                let [host, other] = [index, index + 1].map(|turn| &processes[turn % processes.len()].1);
                let (first, room) = colyseus::join(http, host, "create/match", host).await?;
                let (second, _) = colyseus::join(http, other, &format!("joinById/{room}"), host).await?;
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
