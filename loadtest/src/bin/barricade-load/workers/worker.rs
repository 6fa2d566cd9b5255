//! A worker process: joins a leader, runs the share that it is given, and sends back what its clients observe.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail};
use backon::Retryable;
use clap::Args;
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::clock::Clock;
use super::wire::{
    self, Batch, Hello, JOINED, Reader, SECRET_VARIABLE, ToLeader, ToWorker, VERSION, Welcome, Writer,
};
use crate::interrupt::Interrupts;
use crate::observation::Observation;
use crate::outcome::Outcome;
use crate::share::Share;
use crate::usage::Usage;
use crate::{descriptors, duration, retry};

const BATCH_EVERY: Duration = Duration::from_millis(25);
const BATCHES_PER_PING: u64 = 10;
/// Sent before any load, when a round trip is quickest.
const FIRST_PINGS: usize = 20;
const CONNECT_WITHIN: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct WorkerOptions {
    pub leader: String,
    #[arg(long, env = SECRET_VARIABLE, hide_env_values = true)]
    pub secret: String,
    #[arg(long, default_value = "1m", value_parser = duration::parse)]
    pub join_within: Duration,
}

struct Worker {
    clock: Cell<Clock>,
    silence: Duration,
    share: RefCell<Option<Share>>,
    unsent: Arc<Mutex<Vec<(Instant, usize, Observation)>>>,
}

pub async fn work(options: &WorkerOptions, interrupts: &Interrupts) -> anyhow::Result<Outcome> {
    let leader = &options.leader;
    let joining =
        async { join(options).await.with_context(|| format!("cannot join the leader at {leader}")) };
    let (worker, mut reader, mut writer) = interrupts.cancellable(joining).await?;
    let _ = writeln!(std::io::stderr(), "{JOINED} at {leader}, which writes the report");
    let ended = tokio::select! {
        biased;
        ended = worker.follow(&mut reader) => ended.map(|()| Outcome::Passed),
        () = worker.keep_sending(&mut writer, interrupts) => Ok(Outcome::Interrupted),
    };
    if let Err(error) = &ended {
        let _ = timeout(CONNECT_WITHIN, writer.send(&ToLeader::Failed(format!("{error:#}")))).await;
    }
    ended
}

async fn join(options: &WorkerOptions) -> anyhow::Result<(Worker, Reader, Writer)> {
    // The leader may start later, and a pod's name is in DNS only some time after that.
    let deadline = Instant::now() + options.join_within;
    let connect = || async { timeout(CONNECT_WITHIN, TcpStream::connect(&options.leader)).await? };
    let stream = connect.retry(retry::POLICY).when(|_: &std::io::Error| Instant::now() < deadline).await?;
    let (mut reader, mut writer) = wire::split(stream)?;
    let hello = Hello { version: VERSION.into(), secret: options.secret.clone(), pid: std::process::id() };
    writer.send(&hello).await?;
    let silence = reader.receive::<Welcome>(options.join_within).await?.map_err(|reason| anyhow!(reason))?;
    reader.allow_long_frames();
    let worker =
        Worker { clock: Cell::new(Clock::new()), silence, share: None.into(), unsent: Arc::default() };
    for _ in 0..FIRST_PINGS {
        writer.send(&worker.ping()).await?;
        let ToWorker::Pong { sent, answered } = reader.receive(silence).await? else {
            bail!("it did not answer a ping")
        };
        worker.correct_clock(sent, answered);
    }
    // The leader waits for this before it sends anything else.
    writer.send(&ToLeader::Batch(Batch::default())).await?;
    Ok((worker, reader, writer))
}

impl Worker {
    fn ping(&self) -> ToLeader {
        let usage = Usage::of(std::process::id());
        ToLeader::Ping { sent: self.clock.get().own_time(Instant::now()), usage }
    }

    fn correct_clock(&self, sent: wire::Nanos, answered: wire::Nanos) {
        let mut clock = self.clock.get();
        clock.correct(sent, answered, clock.own_time(Instant::now()));
        self.clock.set(clock);
    }

    /// Does what the leader says, until it says that the run is over.
    async fn follow(&self, reader: &mut Reader) -> anyhow::Result<()> {
        loop {
            match reader.receive(self.silence).await.context("lost the leader, whose log may say why")? {
                ToWorker::Pong { sent, answered } => self.correct_clock(sent, answered),
                ToWorker::Assign { assignment, epoch } => {
                    descriptors::raise_limit_for(assignment.sockets)?;
                    let unsent = self.unsent.clone();
                    let sink = Arc::new(move |client, at, observation| {
                        unsent.lock().unwrap_or_else(PoisonError::into_inner).push((at, client, observation));
                    });
                    self.share.replace(Some(Share::new(*assignment, self.clock.get().instant(epoch), sink)));
                }
                ToWorker::Order(order) => {
                    self.share.borrow_mut().as_mut().context("an order came too soon")?.handle(order);
                }
                ToWorker::Done => return Ok(()),
            }
        }
    }

    /// Returns at the second signal. The first asks the leader to end the run.
    async fn keep_sending(&self, writer: &mut Writer, interrupts: &Interrupts) {
        for round in (0..).take_while(|_| interrupts.count() < 2) {
            sleep(BATCH_EVERY).await;
            self.share.borrow_mut().iter_mut().for_each(Share::reap);
            // A failed write is left to the reader, which may yet hear that the run is over.
            if round % BATCHES_PER_PING == 0 {
                let _ = writer.send(&self.ping()).await;
            }
            let _ = writer.send(&ToLeader::Batch(self.take_batch(interrupts.count() > 0))).await;
        }
    }

    fn take_batch(&self, interrupted: bool) -> Batch {
        let (clock, now) = (self.clock.get(), Instant::now());
        let mut unsent = self.unsent.lock().unwrap_or_else(PoisonError::into_inner);
        let observations = unsent.drain(..).map(|(at, client, seen)| (clock.leader_time(at), client, seen));
        Batch {
            observations: observations.collect(),
            until: clock.leader_time(now),
            clock_error: clock.error(),
            interrupted,
        }
    }
}
