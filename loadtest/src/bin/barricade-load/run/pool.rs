//! The players of a run: starts them, sets their phase, and records the timeline while it waits for them.

use std::ops::Range;
use std::sync::{Arc, LazyLock, MutexGuard};
use std::time::{Duration, Instant};

use barricade_load::{Account, Event, Habits, Nodes, Pace, Phase, Plan, Player, TokenRejected};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::dealer::Dealer;
use super::options::Options;
use super::progress::Progress;
use super::recorder::{Recorder, SharedRecorder};
use super::trace::{Secs, Trace};
use crate::fault;
use crate::interrupt::Interrupts;
use crate::report::Point;
use crate::scenario::Scenario;
use crate::target::Target;

const POLL: Duration = Duration::from_millis(20);
/// A long run's timeline is coarser, so that its report stays small.
const MAX_POINTS: u32 = 600;

/// A separate thread for the players who are in matches when a surge comes. On the main thread, the
/// generator's own burst would delay them, and the report would blame the server.
static BYSTANDER_RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a thread can be started")
});

pub struct PlayerPool<'a> {
    accounts: Vec<Account>,
    bystanders: usize,
    nodes: Nodes,
    plan: Plan,
    connect_gap: Duration,
    /// Only if the rate changes during the run.
    pace: Option<watch::Sender<Pace>>,
    pub recorder: SharedRecorder,
    players: JoinSet<Result<(), TokenRejected>>,
    phase_senders: Vec<watch::Sender<Phase>>,
    interrupts: &'a Interrupts,
    /// How many interrupts have been handled. Any further one ends a wait.
    pub handled_interrupts: u32,
    pub progress: Progress,
    pub began: Instant,
    step: Duration,
    last_point: Instant,
    pub timeline: Vec<Point>,
}

impl<'a> PlayerPool<'a> {
    pub fn new(
        options: &Options,
        target: &Target,
        accounts: Vec<Account>,
        progress: Progress,
        interrupts: &'a Interrupts,
    ) -> Self {
        let began = Instant::now();
        let plan = plan(options, target, began);
        let mut recorder = Recorder::new(accounts.iter().map(|account| account.id.clone()));
        if let Pace::Beat { period, .. } = plan.pace {
            recorder.matches.set_period(period);
        }
        if options.is_traced() {
            let trace = recorder.trace.insert(Trace::new(began, options.thresholds.max_recovery));
            trace.overloading = options.scenario == Scenario::Overload;
        }
        Self {
            recorder: SharedRecorder::new(recorder),
            pace: options.mixes_ages().then(|| watch::Sender::new(plan.pace)),
            accounts,
            bystanders: options.bystanders(),
            nodes: Nodes::new(target.urls.clone()),
            plan,
            connect_gap: Duration::from_secs(1) / options.connect_rate,
            players: JoinSet::new(),
            phase_senders: Vec::new(),
            interrupts,
            handled_interrupts: 0,
            progress,
            began,
            step: (options.duration / MAX_POINTS).max(Duration::from_secs(1)),
            last_point: began,
            timeline: Vec::new(),
        }
    }

    pub fn recorder(&self) -> MutexGuard<'_, Recorder> {
        self.recorder.lock()
    }

    pub fn dealer(&self, opened: Instant) -> Dealer {
        Dealer { recorder: self.recorder.clone(), balancer: self.nodes.clone(), opened }
    }

    /// Puts every match on a new schedule, with this many actions a second in all.
    pub fn set_rate(&self, rate: f64) {
        let period = period(self.accounts.len(), rate);
        self.recorder().matches.set_period(period);
        let pace = self.pace.as_ref().expect("the scenario changes its rate");
        pace.send_replace(Pace::Beat { period, epoch: self.began });
    }

    /// Starts these players at the connect rate. Returns how long that will take.
    pub fn start(&mut self, players: Range<usize>, phase: Phase) -> Duration {
        let phase_sender = watch::Sender::new(phase);
        let mut delay = Duration::ZERO;
        for index in players {
            let recorder = self.recorder.clone();
            let observer = move |_: &Account, at, event: Event<'_>| {
                recorder.lock().record(index, at, event);
            };
            let seed = self.plan.seed.rotate_left(32) ^ index as u64;
            let mut player = Player {
                account: self.accounts[index].clone(),
                nodes: self.nodes.clone(),
                plan: Plan { seed, first_node: index, ..self.plan.clone() },
                observer: Arc::new(observer),
                phase: phase_sender.subscribe(),
            };
            let recorder = self.recorder.clone();
            let pace = self.pace.as_ref().map(watch::Sender::subscribe);
            let task = async move {
                let cancelled = player.phase.wait_for(|&phase| phase > Phase::Play);
                if tokio::time::timeout(delay, cancelled).await.is_ok() {
                    return Ok(());
                }
                let Err(rejected) = player.run_paced(pace).await else { return Ok(()) };
                let mut recorder = recorder.lock();
                if !recorder.has_connected(index) {
                    return Err(rejected);
                }
                // The token worked before, so the store has lost it. That is a violation, not a setup error.
                recorder.violations.add(format!("{} has lost the token of {}", rejected.node, rejected.name));
                Ok(())
            };
            let runtime =
                if index < self.bystanders { BYSTANDER_RUNTIME.handle() } else { &Handle::current() };
            self.players.spawn_on(task, runtime);
            delay += self.connect_gap;
        }
        self.phase_senders.push(phase_sender);
        delay
    }

    pub fn set_phase(&self, phase: Phase) {
        for phase_sender in &self.phase_senders {
            phase_sender.send_if_modified(|current| std::mem::replace(current, phase) != phase);
        }
    }

    pub fn finished(&self) -> usize {
        self.accounts.len() - self.players.len()
    }

    pub fn interrupted(&self) -> bool {
        self.interrupts.count() > self.handled_interrupts
    }

    /// Waits until `count` reaches `goal`, `deadline` passes or an interrupt comes. Returns the last count.
    pub async fn wait(
        &mut self,
        stage: &'static str,
        goal: usize,
        deadline: Instant,
        count: impl Fn(&Self) -> usize,
    ) -> Result<usize, TokenRejected> {
        if !self.interrupted() {
            self.progress.begin(stage, goal as u64);
        }
        loop {
            while let Some(ended) = self.players.try_join_next() {
                ended.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))?;
            }
            let (count, now) = (count(self), Instant::now());
            self.progress.bar.set_position(count as u64);
            if now - self.last_point >= self.step {
                self.take_point(now);
            }
            if count >= goal || now >= deadline || self.interrupted() {
                return Ok(count);
            }
            tokio::time::sleep(POLL.min(deadline - now)).await;
        }
    }

    /// Lets the players play for a time, unless an interrupt comes.
    pub async fn pause(&mut self, stage: &'static str, length: Duration) -> Result<(), TokenRejected> {
        let (began, secs) = (Instant::now(), length.as_secs() as usize + 1);
        self.wait(stage, secs, began + length, |_| began.elapsed().as_secs() as usize).await.map(drop)
    }

    /// Like `pause`, and returns the time that it took, in the trace's seconds.
    pub async fn play(
        &mut self,
        stage: &'static str,
        length: Duration,
    ) -> Result<Range<Secs>, TokenRejected> {
        let from = self.began.elapsed().as_secs_f64();
        self.pause(stage, length).await?;
        Ok(from..self.began.elapsed().as_secs_f64())
    }

    /// Matches that began together end together, in waves that would fall on one part of a measurement. Two
    /// matches for each player smooth them.
    pub async fn mix_ages(&mut self, within: Duration) -> Result<(), TokenRejected> {
        let ended = |pool: &Self| pool.recorder().matches.ended.values().sum::<u64>() as usize;
        self.wait("ageing matches", self.accounts.len(), Instant::now() + within, ended).await.map(drop)
    }

    /// Waits until the matches have caught up with now, and all but a few players are seated.
    pub async fn clear_backlog(&mut self, within: Duration) -> Result<(), TokenRejected> {
        let (since, full) = (Instant::now(), self.accounts.len() as u64 / 2);
        let clear = |pool: &Self| {
            let matches = &pool.recorder().matches;
            usize::from(
                matches.live() >= full - full / 20 && matches.in_flight().all(|sent| sent.due >= since),
            )
        };
        self.wait("settling", 1, since + within, clear).await.map(drop)
    }

    fn take_point(&mut self, now: Instant) {
        let span = now - std::mem::replace(&mut self.last_point, now);
        let mut recorder = self.recorder();
        let recent = std::mem::take(&mut recorder.recent);
        let point = Point {
            secs: (now - self.began).as_secs_f64(),
            sockets: recorder.sockets,
            matches: recorder.matches.live(),
            actions_per_sec: recent.actions as f64 / span.as_secs_f64(),
            p50_ms: recent.to_opponent.at(0.5),
            p99_ms: recent.to_opponent.at(0.99),
            max_ms: recent.to_opponent.at(1.0),
            errors: recorder.errors.total(),
        };
        drop(recorder);
        self.progress.show(&point);
        self.timeline.push(point);
    }
}

fn period(players: usize, rate: f64) -> Duration {
    Duration::from_secs_f64(players as f64 / 2.0 / rate)
}

fn plan(options: &Options, target: &Target, epoch: Instant) -> Plan {
    let pace = match options.first_rate() {
        Some(rate) => Pace::Beat { period: period(options.players, rate), epoch },
        None => Pace::Think(options.think),
    };
    let [drop, resign, abandon] = if options.scenario == Scenario::Churn { options.churn } else { [0.0; 3] };
    let countdown = Duration::from_secs(options.abandon_secs.unwrap_or(target.abandon_secs));
    let habits = Habits {
        drop,
        resign,
        abandon,
        drop_for: Duration::from_millis(50)..=(countdown / 4).min(Duration::from_secs(5)),
        abandon_for: fault::outlasting(countdown, &options.faults),
    };
    Plan { seed: options.seed, pace, habits, patience: Duration::from_secs(10), ..Plan::default() }
}
