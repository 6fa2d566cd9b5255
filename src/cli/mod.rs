//! The command line.

mod check;
mod engine;
mod loaded;
mod logging;

use std::{io::Write, path::PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, CommandFactory, Parser, Subcommand, value_parser};
use clap_complete::Shell;
use tokio::runtime::Builder;

use self::loaded::Loaded;
use crate::{
    backup::{self, Destination, ImportOptions, Target},
    failpoint, node,
    settings::{Settings, Sources},
    store::nap_until_tick,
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
    /// Validate the settings, try the store and the archive, and print the values in force
    Check(Serve),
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
        #[arg(required_unless_present = "into", conflicts_with_all = ["into", "keep"])]
        file: Option<PathBuf>,
        /// Write a dated, compressed file into this folder, check it, and print its path
        #[arg(long, value_name = "DIR")]
        into: Option<PathBuf>,
        /// Then delete all but the newest N backups of this kind in that folder [default: keep all]
        #[arg(long, value_name = "N", requires = "into", value_parser = value_parser!(u32).range(1..=100_000))]
        keep: Option<u32>,
        /// Leave the matches out, for a service whose archive holds them
        #[arg(long)]
        accounts_only: bool,
        #[command(flatten)]
        store: StoreFlags,
    },
    /// Fill an empty store from a backup; nodes can serve it once the accounts are in
    Import {
        /// The backup, compressed or not, or - for standard input
        file: PathBuf,
        /// First delete every account and match in the store, and no other service's keys; asks before it does
        #[arg(long)]
        replace: bool,
        /// Do not ask
        #[arg(long)]
        yes: bool,
        /// A node's log, whose deletions and bans are applied again; may be repeated
        #[arg(long, value_name = "LOG")]
        replay: Vec<PathBuf>,
        #[command(flatten)]
        store: StoreFlags,
    },
    /// Print the script that completes this command in a shell
    Completions { shell: Shell },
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

impl Serve {
    fn load(self) -> Result<(Settings, Loaded)> {
        self.store.load(&[("server.listen", self.listen), ("ops.listen", self.ops_listen)])
    }
}

impl StoreFlags {
    fn load(self, more_flags: &[(&str, Option<String>)]) -> Result<(Settings, Loaded)> {
        let flags = [("store.data_dir", self.data_dir), ("store.redis_url", self.redis_url)];
        let given = |(key, value): &(&str, Option<String>)| Some(((*key).to_owned(), value.clone()?));
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let sources = Sources {
            file: self.config,
            variables: std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect(),
            flags: flags.iter().chain(more_flags).filter_map(given).collect(),
        };
        Loaded::start(sources)
    }

    /// A pod's environment names its Redis and its archive, which a backup meant for a folder must not touch.
    fn for_backup(self) -> Result<Target> {
        failpoint::arm();
        let is_folder = self.data_dir.is_some();
        ensure!(!is_folder || self.redis_url.is_none(), "give --data-dir or --redis-url, not both");
        let Settings { mut store, mut archive, .. } = self.load(&[])?.0;
        store.redis_url.take_if(|_| is_folder);
        archive.url.take_if(|_| is_folder);
        Ok(Target { store, archive })
    }
}

impl Cli {
    pub fn run(self) -> Result<()> {
        match self.command.unwrap_or(Command::Serve(self.serve)) {
            Command::Serve(flags) => {
                let (settings, mut loaded) = flags.load()?;
                let runtime =
                    Builder::new_current_thread().enable_all().on_thread_park(nap_until_tick).build()?;
                let system = actix::System::with_tokio_rt(|| runtime);
                let outcome = system.block_on(node::serve(settings, || loaded.reload()));
                // Dropping the tasks would have each socket that is left try to store its departure.
                std::mem::forget(system);
                outcome
            }
            Command::Check(flags) => {
                let (settings, loaded) = flags.load()?;
                actix::System::new().block_on(check::check(settings, &loaded.at_start))
            }
            Command::Engine => engine::answer_lines(),
            Command::Replay { file } => engine::replay(&file),
            Command::Export { file, into, keep, accounts_only, store } => {
                let to = match into {
                    Some(path) => Destination::Folder { path, keep: keep.map(|keep| keep as usize) },
                    None => Destination::File(file.unwrap_or_default()),
                };
                actix::System::new().block_on(backup::export(store.for_backup()?, &to, accounts_only))
            }
            Command::Import { file, replace, yes, replay, store } => {
                let options = ImportOptions { replaces: replace, is_confirmed: yes, logs: replay };
                actix::System::new().block_on(backup::import(store.for_backup()?, &file, options))
            }
            Command::Completions { shell } => {
                // Buffered, since the library panics if it cannot write.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "barricade", &mut script);
                Ok(std::io::stdout().write_all(&script)?)
            }
        }
    }
}
