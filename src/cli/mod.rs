//! The command line.

mod engine;
mod logging;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Parser, Subcommand};

use crate::{
    backup, node,
    settings::{self, Settings, Sources},
};

/// Online 1v1 Quoridor. With no command, it serves.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: Serve,
}

#[derive(Subcommand)]
enum Command {
    /// Run a node
    Serve(Serve),
    /// Answer `legal`, `perft` and `best` lines from standard input
    Engine,
    /// Print a game record's actions as addresses
    Replay {
        /// The record, or - for standard input
        file: PathBuf,
    },
    /// Write all accounts and finished matches to a backup, as JSON Lines
    Export {
        /// Where to write it, or - for standard output
        file: PathBuf,
        #[command(flatten)]
        store: StoreFlags,
    },
    /// Fill an empty store from a backup
    Import {
        /// The backup, or - for standard input
        file: PathBuf,
        #[command(flatten)]
        store: StoreFlags,
    },
}

#[derive(Args)]
struct Serve {
    /// Where players connect [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Where probes, metrics and /admin are served [default: 127.0.0.1:9464]
    #[arg(long, value_name = "ADDR")]
    ops_listen: Option<String>,
    #[command(flatten)]
    store: StoreFlags,
}

#[derive(Args)]
struct StoreFlags {
    /// A TOML file of settings; BARRICADE_<SECTION>__<KEY> and flags win over it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The folder of the embedded store [default: data]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<String>,
    /// Use this Redis, and join every other node on it
    #[arg(long, value_name = "URL")]
    redis_url: Option<String>,
}

impl StoreFlags {
    /// Loads the settings, and starts logging as they say.
    fn settings(self, more_flags: &[(&str, Option<String>)]) -> Result<Settings> {
        let flags = [("store.data_dir", self.data_dir), ("store.redis_url", self.redis_url)];
        let given = |(key, value): &(&str, Option<String>)| Some(((*key).to_owned(), value.clone()?));
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let sources = Sources {
            file: self.config,
            variables: std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect(),
            flags: flags.iter().chain(more_flags).filter_map(given).collect(),
        };
        let settings = sources.load()?;
        logging::start(&settings.log)?;
        Ok(settings)
    }

    /// A pod's environment names its Redis, which a backup meant for a folder must not touch.
    fn for_backup(self) -> Result<settings::Store> {
        let is_folder = self.data_dir.is_some();
        ensure!(!is_folder || self.redis_url.is_none(), "give --data-dir or --redis-url, not both");
        let mut store = self.settings(&[])?.store;
        store.redis_url.take_if(|_| is_folder);
        Ok(store)
    }
}

impl Cli {
    pub fn run(self) -> Result<()> {
        match self.command.unwrap_or(Command::Serve(self.serve)) {
            Command::Serve(Serve { listen, ops_listen, store }) => {
                let settings = store.settings(&[("server.listen", listen), ("ops.listen", ops_listen)])?;
                let system = actix::System::new();
                let outcome = system.block_on(node::serve(settings));
                // Dropping the tasks would have each socket that is left try to store its departure.
                std::mem::forget(system);
                outcome
            }
            Command::Engine => engine::answer_lines(),
            Command::Replay { file } => engine::replay(&file),
            Command::Export { file, store } => {
                actix::System::new().block_on(backup::export(store.for_backup()?, &file))
            }
            Command::Import { file, store } => {
                actix::System::new().block_on(backup::import(store.for_backup()?, &file))
            }
        }
    }
}
