//! The `barricade-load` command: parses the command line and hands over to a run or a comparison.

mod accounts;
mod compare;
mod descriptors;
mod distribution;
mod duration;
mod exchange;
mod fault;
mod interrupt;
mod local;
mod monitored;
mod observation;
mod outcome;
mod redis_info;
mod report;
mod retry;
mod run;
mod scenario;
mod share;
mod target;
mod usage;
mod workers;

use std::io::Write;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::interrupt::Interrupts;
use crate::outcome::Outcome;
use crate::target::TargetOptions;
use crate::workers::{HostOptions, Layout, WorkerOptions};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Load tests for Barricade: simulated players that queue and play whole games.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 passed, 1 a check failed, 2 could not run, 130 interrupted.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads that drive the players. Raise it when a run says that the generator was the bottleneck
    #[arg(long, global = true, default_value = "1")]
    threads: NonZeroUsize,
}

#[derive(Subcommand)]
enum Command {
    /// Run a scenario against nodes that are already up
    Run {
        #[command(flatten)]
        options: run::Options,
        #[command(flatten)]
        target: TargetOptions,
        #[command(flatten)]
        hosts: HostOptions,
    },
    /// Start Redis and some nodes, run a scenario against them, and clean up
    Local {
        #[command(flatten)]
        options: run::Options,
        #[command(flatten)]
        cluster: local::Options,
    },
    /// Measure Barricade's cost beside Colyseus and a bare relay (Linux only)
    Compare(compare::Options),
    /// Print the script that completes this command in a shell
    Completions { shell: Shell },
    /// Serve the bare relay that `compare` starts
    #[command(hide = true)]
    Relay,
    /// Hold a share of the sockets of the run that started it
    #[command(hide = true)]
    Worker(WorkerOptions),
}

fn main() -> ExitCode {
    match execute(Cli::parse()) {
        Ok(outcome) => ExitCode::from(outcome as u8),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(if error.is::<interrupt::Interrupted>() { Outcome::Interrupted as u8 } else { 2 })
        }
    }
}

fn execute(Cli { command, threads }: Cli) -> anyhow::Result<Outcome> {
    let threads = threads.get();
    match command {
        Command::Run { mut options, target, hosts } => drive(threads, async |interrupts| {
            if let Some(worker) = hosts.worker()? {
                return workers::work(&worker, &interrupts).await;
            }
            options.prepare(None)?;
            let layout = hosts.layout(options.processes, options.clients(), options.strangers())?;
            run::run(&options, &target.resolve()?, None, layout, &interrupts).await
        }),
        Command::Local { mut options, cluster } => drive(threads, async |interrupts| {
            options.prepare(Some(cluster.nodes.into()))?;
            let layout = Layout::on_this_host(options.processes, options.clients(), options.strangers())?;
            cluster.check_room_for(options.clients() + options.strangers())?;
            let starting = cluster.start(options.scenario, options.abandon_secs, &options.out);
            let mut cluster = interrupts.cancellable(starting).await?;
            run::run(&options, &cluster.target(), Some(&mut cluster), layout, &interrupts).await
        }),
        Command::Worker(options) => {
            drive(threads, async |interrupts| workers::work(&options, &interrupts).await)
        }
        Command::Compare(options) => {
            drive(threads, async |interrupts| compare::run(&options, &interrupts).await)
        }
        Command::Completions { shell } => {
            // Buffered, since the library panics if it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "barricade-load", &mut script);
            // The library spells our name's hyphen in two ways, and Bash would find no subcommand's flags.
            let script = String::from_utf8(script)?.replace("barricade__subcmd__load", "barricade__load");
            std::io::stdout().write_all(script.as_bytes())?;
            Ok(Outcome::Passed)
        }
        Command::Relay => compare::serve_relay().map(|()| Outcome::Passed),
    }
}

fn drive(
    threads: usize,
    work: impl AsyncFnOnce(Interrupts) -> anyhow::Result<Outcome>,
) -> anyhow::Result<Outcome> {
    use tokio::runtime::Builder;
    let mut builder = if threads == 1 { Builder::new_current_thread() } else { Builder::new_multi_thread() };
    builder
        .worker_threads(threads)
        .enable_all()
        .build()?
        .block_on(async { work(Interrupts::listen()?).await })
}
