//! One measurement of one setup, on servers that are started afresh for it.

use serde::Serialize;

use super::figures::Figures;
use super::live_matches;
use super::match_commands;
use super::options::{Options, Peer};
use super::peer::RunningPeer;
use super::setup::{Setup, Workload};
use super::whole_matches;

#[derive(Serialize)]
pub struct Trial {
    pub setup: &'static str,
    pub peer: Peer,
    pub round: u32,
    #[serde(flatten)]
    pub figures: Figures,
}

pub async fn trial(setup: &Setup, round: u32, options: &Options) -> anyhow::Result<Trial> {
    let running = RunningPeer::start(setup, options).await?;
    let figures = match setup.workload {
        Workload::Actions | Workload::Idle => live_matches::measure(running, setup, options).await?,
        Workload::WholeMatches => whole_matches::measure(running, setup, options).await?,
        Workload::Resignations => match_commands::measure(running, setup, options).await?,
    };
    Ok(Trial { setup: setup.name, peer: setup.peer, round, figures })
}
