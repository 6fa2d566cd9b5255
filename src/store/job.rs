//! A job is a piece of work that calls the store, such as one action or one request. All its calls wait in
//! the line of its priority. A call outside any job, such as a backup's, does not wait.

use std::cell::Cell;

/// Most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Priority {
    /// The node's own lease, and reading the others'.
    Lease,
    /// What a match's actor needs to go on.
    Action,
    /// Players who arrive or leave. Their countdowns depend on it.
    Presence,
    /// Counting results, and adopting matches.
    Settlement,
    /// Pairing the queue, and starting its matches.
    Seating,
    /// Tickets, invitations and rematches.
    Request,
    /// Comparing what the node holds with the store, after a fault.
    Repair,
    /// Plain HTTP, sign-ups included, spectators and housekeeping.
    Read,
    /// Moving matches to the archive.
    Archive,
}

#[derive(Clone, Copy)]
pub(super) struct Job {
    pub priority: Priority,
    /// Whether any call of it has been sent. To refuse it then would waste that call.
    pub has_begun: bool,
    has_written: bool,
    /// The store's count of rewinds when the job last looked.
    rewinds: Option<u64>,
}

tokio::task_local! {
    static JOB: Cell<Job>;
}

impl Priority {
    /// Runs `work` as a new job. A task that it spawns is not part of the job.
    pub fn run<T>(self, work: impl Future<Output = T>) -> impl Future<Output = T> {
        JOB.scope(
            Cell::new(Job { priority: self, has_begun: false, has_written: false, rewinds: None }),
            work,
        )
    }
}

impl Job {
    pub fn current() -> Option<Self> {
        JOB.try_with(Cell::get).ok()
    }

    pub fn note_call(is_write: bool) {
        let note = |job: Job| Self { has_begun: true, has_written: job.has_written || is_write, ..job };
        JOB.try_with(|job| job.update(note)).ok();
    }

    /// Whether the store has gone back in time since the running job last asked.
    pub fn has_met_rewind(rewinds: u64) -> bool {
        let before = JOB.try_with(|job| job.replace(Self { rewinds: Some(rewinds), ..job.get() }).rewinds);
        before.ok().flatten().is_some_and(|before| before != rewinds)
    }
}

/// Whether the running job has sent any write. If not, its failure has left nothing to look at again.
pub fn job_has_written() -> bool {
    Job::current().is_none_or(|job| job.has_written)
}
