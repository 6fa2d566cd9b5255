//! Bounds how many requests run or wait at once, so that no one address can take every slot.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Network;
use crate::keyed_count::KeyedCount;

/// An address gets a slot only while it holds fewer than are free. One alone thus gets half of the slots,
/// two a third each, and a newcomer finds room.
pub struct FairLimiter {
    slots: Arc<Mutex<Slots>>,
    per_ip: bool,
}

struct Slots {
    free: usize,
    held: KeyedCount<Network>,
}

/// Given up on drop, from any thread.
pub struct Slot {
    slots: Arc<Mutex<Slots>>,
    holder: Option<Network>,
}

fn lock(slots: &Mutex<Slots>) -> MutexGuard<'_, Slots> {
    slots.lock().unwrap_or_else(PoisonError::into_inner)
}

impl FairLimiter {
    pub fn new(size: usize, per_ip: bool) -> Self {
        Self { slots: Arc::new(Mutex::new(Slots { free: size, held: KeyedCount::default() })), per_ip }
    }

    /// With no address, any free slot will do.
    pub fn try_acquire(&self, from: Option<Network>) -> Option<Slot> {
        let holder = from.filter(|_| self.per_ip);
        let mut slots = lock(&self.slots);
        let held = holder.map_or(0, |holder| slots.held.get(holder));
        (held < slots.free).then(|| {
            slots.free -= 1;
            holder.inspect(|&holder| slots.held.increment(holder));
            Slot { slots: self.slots.clone(), holder }
        })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut slots = lock(&self.slots);
        slots.free += 1;
        self.holder.inspect(|&holder| slots.held.decrement(holder));
    }
}

#[cfg(test)]
mod tests {
    use std::net::IpAddr;

    use super::*;

    fn take_all(limiter: &FairLimiter, host: u8) -> Vec<Slot> {
        std::iter::from_fn(|| limiter.try_acquire(Some(IpAddr::from([192, 0, 2, host]).into()))).collect()
    }

    #[test]
    fn each_address_leaves_half_of_what_it_found_and_gives_all_back() {
        let limiter = FairLimiter::new(8, true);
        for _ in 0..2 {
            let taken = [1, 2, 3, 4, 5].map(|host| take_all(&limiter, host));
            assert_eq!(taken.each_ref().map(Vec::len), [4, 2, 1, 1, 0]);
            assert!(limiter.try_acquire(None).is_none());
        }
    }

    #[test]
    fn without_address_limits_one_address_may_take_every_slot() {
        assert_eq!(take_all(&FairLimiter::new(8, false), 1).len(), 8);
    }
}
