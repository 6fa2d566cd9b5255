//! Puts several workers' observations in the order of their times, so that an action is sent before it arrives.

use std::collections::VecDeque;

use super::wire::Nanos;

pub struct Merge<T> {
    queues: Vec<VecDeque<(Nanos, T)>>,
    complete_until: Vec<Nanos>,
}

impl<T> Merge<T> {
    pub fn new(workers: usize) -> Self {
        Self { queues: (0..workers).map(|_| VecDeque::new()).collect(), complete_until: vec![0; workers] }
    }

    pub fn push(&mut self, worker: usize, items: impl IntoIterator<Item = (Nanos, T)>, until: Nanos) {
        self.queues[worker].extend(items);
        self.complete_until[worker] = until;
    }

    /// The earliest item, once no worker can send an earlier one. Each worker's own order is kept.
    pub fn pop(&mut self) -> Option<(Nanos, T)> {
        let limit = *self.complete_until.iter().min()?;
        let heads = self.queues.iter_mut().filter_map(|queue| Some((queue.front()?.0, queue)));
        heads.min_by_key(|(at, _)| *at).filter(|(at, _)| *at <= limit)?.1.pop_front()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_waits_for_the_slowest_worker() {
        let mut merge = Merge::new(2);
        merge.push(0, [(20, "heard"), (40, "answered")], 50);
        assert_eq!(merge.pop(), None);
        merge.push(1, [(10, "sent")], 30);
        assert_eq!([merge.pop(), merge.pop(), merge.pop()], [Some((10, "sent")), Some((20, "heard")), None]);
    }
}
