//! Notices when a background task or thread ends. A node without one of them would look healthy and
//! do only part of its work, so the node then exits, and its orchestrator starts another.

use tokio::{sync::watch, task::AbortHandle};

/// Clones report to the same place.
#[derive(Clone, Default)]
pub struct Supervisor {
    first_ended: watch::Sender<Option<&'static str>>,
}

/// Reports its task as ended when it is dropped, by a return or by a panic.
pub struct TaskGuard {
    supervisor: Supervisor,
    /// `None` once the task is free to end.
    name: Option<&'static str>,
}

impl Drop for TaskGuard {
    fn drop(&mut self) {
        if let Some(name) = self.name {
            self.supervisor.first_ended.send_modify(|first| *first = first.or(Some(name)));
        }
    }
}

impl Supervisor {
    /// For a thread, which holds the guard for as long as it runs.
    pub fn guard(&self, name: &'static str) -> TaskGuard {
        TaskGuard { supervisor: self.clone(), name: Some(name) }
    }

    /// Starts a task that must run for as long as the node does.
    pub fn spawn(&self, name: &'static str, task: impl Future<Output = ()> + 'static) -> AbortHandle {
        let guard = self.guard(name);
        let supervised = async move {
            task.await;
            drop(guard);
        };
        actix::spawn(supervised).abort_handle()
    }

    /// Starts a task that may finish, but whose panic would leave the whole node stuck.
    pub fn spawn_finite(&self, name: &'static str, task: impl Future<Output = ()> + 'static) {
        let mut guard = self.guard(name);
        actix::spawn(async move {
            task.await;
            guard.name.take();
            drop(guard);
        });
    }

    /// Waits for a task to end, and returns its name.
    pub async fn ended(&self) -> &'static str {
        let mut reports = self.first_ended.subscribe();
        let first = reports.wait_for(Option::is_some).await.map(|first| *first);
        first.ok().flatten().expect("the supervisor itself keeps the channel open")
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use super::*;

    #[actix_web::test]
    async fn a_task_that_returns_or_panics_is_named() {
        let (returns, panics) = (Supervisor::default(), Supervisor::default());
        returns.spawn("runs", pending());
        returns.spawn("returns", async {});
        panics.spawn("panics", async { panic!("as the test intends") });
        assert_eq!((returns.ended().await, panics.ended().await), ("returns", "panics"));
    }

    #[actix_web::test]
    async fn a_finite_task_is_named_only_if_it_panics() {
        let supervisor = Supervisor::default();
        supervisor.spawn_finite("finishes", async {});
        supervisor.spawn_finite("panics", async { panic!("as the test intends") });
        assert_eq!(supervisor.ended().await, "panics");
    }

    #[actix_web::test]
    async fn a_thread_that_ends_is_named() {
        let supervisor = Supervisor::default();
        let guard = supervisor.guard("thread");
        std::thread::spawn(move || drop(guard));
        assert_eq!(supervisor.ended().await, "thread");
    }
}
