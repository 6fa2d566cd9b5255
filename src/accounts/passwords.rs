//! Argon2id on threads of its own, with a bounded queue in front, so that a flood of sign-ins takes
//! neither the event loop nor the memory.

use std::{
    cell::Cell,
    sync::{Arc, Mutex, PoisonError, mpsc},
    time::Duration,
};

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use tokio::sync::{Semaphore, oneshot};
use unicode_normalization::UnicodeNormalization;

use super::{FairLimiter, Network};
use crate::{
    metrics::Limit,
    protocol::{Code, Refusal},
    settings::{FromLimits, Limits, LiveLimits},
    supervisor::Supervisor,
};

type Job = Box<dyn FnOnce() + Send>;

pub struct Passwords {
    jobs: mpsc::Sender<Job>,
    waiting: Arc<Mutex<mpsc::Receiver<Job>>>,
    threads: Cell<usize>,
    supervisor: Supervisor,
    capacity: FromLimits<Capacity>,
}

struct Capacity {
    threads: usize,
    /// There may be more threads than that, since none ends when the limit is lowered.
    running: Arc<Semaphore>,
    running_or_waiting: FairLimiter,
}

impl Capacity {
    fn new(limits: &Limits) -> Self {
        Self {
            threads: limits.hashes,
            running: Arc::new(Semaphore::new(limits.hashes)),
            running_or_waiting: FairLimiter::new(limits.hashes + limits.hashes_waiting, limits.per_ip),
        }
    }
}

/// Keyboards differ in how they compose accents.
fn normalised(password: &str) -> String {
    password.nfc().collect()
}

pub fn check(password: &str) -> Result<(), Refusal> {
    match password.nfc().count() {
        8..=256 => Ok(()),
        _ => Err(Refusal::new(Code::InvalidPassword, "A password is 8 to 256 characters.")),
    }
}

impl Passwords {
    pub fn start(limits: LiveLimits, supervisor: &Supervisor) -> std::io::Result<Self> {
        let (jobs, waiting) = mpsc::channel::<Job>();
        let passwords = Self {
            jobs,
            waiting: Arc::new(Mutex::new(waiting)),
            threads: Cell::new(0),
            supervisor: supervisor.clone(),
            capacity: FromLimits::new(limits, Capacity::new),
        };
        passwords.start_threads().map(|()| passwords)
    }

    fn start_threads(&self) -> std::io::Result<()> {
        while self.threads.get() < self.capacity.get().threads {
            let (waiting, supervisor) = (self.waiting.clone(), self.supervisor.clone());
            let next = move || waiting.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
            std::thread::Builder::new().name("passwords".into()).spawn(move || {
                let _guard = supervisor.guard("password hashing");
                // SAFETY: `nice` touches no memory. On Linux it lowers this thread alone, so moves go first.
                #[cfg(target_os = "linux")]
                unsafe {
                    libc::nice(10)
                };
                std::iter::from_fn(next).for_each(|job| job());
            })?;
            self.threads.update(|threads| threads + 1);
        }
        Ok(())
    }

    pub async fn hash(&self, password: &str, from: Option<Network>) -> Result<String, Refusal> {
        check(password)?;
        let password = normalised(password);
        let hash = self
            .run(from, move || Some(Argon2::default().hash_password(password.as_bytes()).ok()?.to_string()));
        hash.await?.ok_or_else(Refusal::unavailable)
    }

    /// Takes as long without a hash as with one, so that time does not tell which names exist.
    pub async fn verify(&self, password: &str, hash: Option<&str>, from: Network) -> Result<bool, Refusal> {
        let (password, hash) = (normalised(password), hash.and_then(|hash| PasswordHash::new(hash).ok()));
        self.run(Some(from), move || match hash {
            Some(hash) => Argon2::default().verify_password(password.as_bytes(), &hash).is_ok(),
            None => {
                std::hint::black_box(Argon2::default().hash_password(password.as_bytes())).ok();
                false
            }
        })
        .await
    }

    async fn run<T: Send + 'static>(
        &self,
        from: Option<Network>,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        let capacity = self.capacity.get();
        let slot = capacity.running_or_waiting.try_acquire(from).ok_or_else(|| {
            Refusal::limited(
                Limit::Hashes,
                "Too many people are signing in. Try again in a moment.",
                Duration::from_secs(1),
            )
        })?;
        if let Err(error) = self.start_threads() {
            tracing::warn!(%error, "cannot start as many threads as limits.hashes asks for");
        }
        let permit = capacity.running.clone().acquire_owned().await;
        let (answer, answered) = oneshot::channel();
        let job = move || {
            let result = (!answer.is_closed()).then(work);
            drop((slot, permit));
            result.map(|result| answer.send(result));
        };
        self.jobs.send(Box::new(job)).map_err(|_| Refusal::unavailable())?;
        answered.await.map_err(|_| Refusal::unavailable())
    }
}
