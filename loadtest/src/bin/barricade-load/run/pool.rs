//! The players of a run: starts them, sets their phase, and records the timeline while it waits for them.

use std::ops::Range;
use std::sync::MutexGuard;
use std::time::{Duration, Instant};

use barricade_load::{Account, Habits, Phase};

use super::crew::{Crew, Roster};
use super::dealer::Dealer;
use super::options::Options;
use super::progress::Progress;
use super::recorder::{Recorder, SharedRecorder};
use super::trace::{Secs, Trace};
use crate::fault;
use crate::interrupt::Interrupts;
use crate::monitored::{Kind, MonitoredProcess, ProcessList};
use crate::report::Point;
use crate::scenario::Scenario;
use crate::share::{Behaviour, GROUP, Order, Tempo};
use crate::target::Target;
use crate::workers::Workers;

const POLL: Duration = Duration::from_millis(20);
const MAX_RESIGN_GAP: Duration = Duration::from_millis(1);
/// A long run's timeline is coarser, so that its report stays small.
const MAX_POINTS: u32 = 600;

pub struct PlayerPool<'a> {
    players: usize,
    /// How many clients have been started.
    started: usize,
    connect_gap: Duration,
    pub crew: Crew,
    pub recorder: SharedRecorder,
    pub processes: ProcessList,
    pub http: reqwest::Client,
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
        workers: Option<Workers>,
        progress: Progress,
        interrupts: &'a Interrupts,
    ) -> anyhow::Result<Self> {
        let (began, behaviour) = (Instant::now(), behaviour(options, target));
        let mut recorder =
            Recorder::new(accounts.iter().map(|account| account.id.clone()), options.spectators());
        recorder.matches.sample_size = options.read_back;
        if let Tempo::Beat(period) = behaviour.tempo {
            recorder.matches.set_period(period);
        }
        if options.is_traced() {
            let trace = recorder.trace.insert(Trace::new(began, options.thresholds.max_recovery));
            trace.overloading = options.scenario == Scenario::Overload;
        }
        let recorder = SharedRecorder::new(recorder);
        let own =
            MonitoredProcess { name: "generator".into(), pid: std::process::id(), kind: Kind::Generator };
        let generators = [own].into_iter().chain(workers.iter().flat_map(Workers::processes));
        let processes = ProcessList::new(generators.chain(target.processes.clone()).collect());
        let roster = Roster { behaviour, accounts, clients: options.clients(), epoch: began };
        Ok(Self {
            players: options.sockets(),
            started: 0,
            connect_gap: roster.behaviour.connect_gap,
            crew: Crew::new(&roster, target, workers, recorder.clone()),
            recorder,
            processes,
            http: barricade_load::http_client()?,
            interrupts,
            handled_interrupts: 0,
            progress,
            began,
            step: (options.duration / MAX_POINTS).max(Duration::from_secs(1)),
            last_point: began,
            timeline: Vec::new(),
        })
    }

    pub fn recorder(&self) -> MutexGuard<'_, Recorder> {
        self.recorder.lock()
    }

    pub fn dealer(&self, opened: Instant) -> Dealer {
        Dealer {
            recorder: self.recorder.clone(),
            crew: self.crew.clone(),
            processes: self.processes.clone(),
            opened,
        }
    }

    /// Puts every match on a new schedule, with this many actions a second in all.
    pub fn set_rate(&self, rate: f64) {
        let period = period(self.players, rate);
        self.recorder().matches.set_period(period);
        self.crew.order(Order::Tempo(Tempo::Beat(period)));
    }

    /// Starts these clients at the connect rate. Returns how long that will take.
    pub fn start(&mut self, clients: Range<usize>, phase: Phase) -> Duration {
        let count = clients.len();
        self.started += count;
        self.crew.order(Order::Start { clients, phase });
        self.connect_gap * count as u32
    }

    pub fn set_phase(&self, phase: Phase) {
        self.crew.order(Order::Phase { phase, below: self.started });
    }

    /// Has the players resign at the rate at which they came, or faster, since all at once would be a surge of its own.
    /// Then waits up to `grace` for the results.
    pub async fn end_matches(&mut self, grace: Duration) -> anyhow::Result<()> {
        let everyone = self.started;
        for below in (GROUP..everyone).step_by(GROUP) {
            if below == GROUP {
                self.set_phase(Phase::Finish);
            }
            self.crew.order(Order::Phase { phase: Phase::Resign, below });
            let next = Instant::now() + self.connect_gap.min(MAX_RESIGN_GAP) * GROUP as u32;
            self.wait("ending matches", everyone, next, Self::finished).await?;
        }
        self.set_phase(Phase::Resign);
        self.wait("ending matches", everyone, Instant::now() + grace, Self::finished).await.map(drop)
    }

    pub fn finished(&self) -> usize {
        self.recorder().left
    }

    pub fn interrupted(&self) -> bool {
        self.interrupts.count().max(self.crew.is_interrupted().into()) > self.handled_interrupts
    }

    /// Waits until `count` reaches `goal`, `deadline` passes or an interrupt comes. Returns the last count.
    pub async fn wait(
        &mut self,
        stage: &'static str,
        goal: usize,
        deadline: Instant,
        count: impl Fn(&Self) -> usize,
    ) -> anyhow::Result<usize> {
        if !self.interrupted() {
            self.progress.begin(stage, goal as u64);
        }
        loop {
            self.crew.poll()?;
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
    pub async fn pause(&mut self, stage: &'static str, length: Duration) -> anyhow::Result<()> {
        let (began, secs) = (Instant::now(), length.as_secs() as usize + 1);
        self.wait(stage, secs, began + length, |_| began.elapsed().as_secs() as usize).await.map(drop)
    }

    /// Like `pause`, and returns the time that it took, in the trace's seconds.
    pub async fn play(&mut self, stage: &'static str, length: Duration) -> anyhow::Result<Range<Secs>> {
        let from = self.began.elapsed().as_secs_f64();
        self.pause(stage, length).await?;
        Ok(from..self.began.elapsed().as_secs_f64())
    }

    /// Matches that began together end together, in waves that would fall on one part of a measurement. Two
    /// matches for each player smooth them.
    pub async fn mix_ages(&mut self, within: Duration) -> anyhow::Result<()> {
        let ended = |pool: &Self| pool.recorder().matches.ended.values().sum::<u64>() as usize;
        self.wait("ageing matches", self.players, Instant::now() + within, ended).await.map(drop)
    }

    /// Waits until the matches have caught up with now, and all but a few players are seated.
    pub async fn clear_backlog(&mut self, within: Duration) -> anyhow::Result<()> {
        let (since, full) = (Instant::now(), self.players as u64 / 2);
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

fn behaviour(options: &Options, target: &Target) -> Behaviour {
    let tempo = match options.first_rate() {
        Some(rate) => Tempo::Beat(period(options.players, rate)),
        None => Tempo::Think(options.think),
    };
    let [drop, resign, abandon] = match options.scenario {
        Scenario::Churn => options.churn,
        Scenario::Human => [options.human.reconnect_share(), 0.0, 0.0],
        _ => [0.0; 3],
    };
    let countdown = Duration::from_secs(options.abandon_secs.unwrap_or(target.abandon_secs));
    let habits = Habits {
        drop,
        resign,
        abandon,
        drop_for: Duration::from_millis(50)..=(countdown / 4).min(Duration::from_secs(5)),
        abandon_for: fault::outlasting(countdown, &options.faults),
    };
    Behaviour {
        seed: options.seed,
        tempo,
        tempo_changes: options.mixes_ages(),
        habits,
        match_length: (options.scenario == Scenario::Human).then(|| options.human.match_length()),
        connect_gap: Duration::from_secs(1) / options.connect_rate,
        players: options.sockets(),
        bystanders: options.bystanders(),
    }
}
