//! A bounded waiting line that no address can fill.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::Network;

/// An address gets a place only while it holds fewer than are free. One alone thus gets half of the line,
/// two a third each, and a newcomer finds room.
pub struct Line {
    places: Arc<Mutex<Places>>,
    per_ip: bool,
}

struct Places {
    free: usize,
    held: HashMap<Network, usize>,
}

/// Given up on drop, from any thread.
pub struct Place {
    places: Arc<Mutex<Places>>,
    holder: Option<Network>,
}

fn lock(places: &Mutex<Places>) -> MutexGuard<'_, Places> {
    places.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Line {
    pub fn new(length: usize, per_ip: bool) -> Self {
        Self { places: Arc::new(Mutex::new(Places { free: length, held: HashMap::default() })), per_ip }
    }

    /// With no address, any free place will do.
    pub fn join(&self, from: Option<Network>) -> Option<Place> {
        let holder = from.filter(|_| self.per_ip);
        let mut places = lock(&self.places);
        let held = holder.and_then(|holder| places.held.get(&holder).copied()).unwrap_or(0);
        (held < places.free).then(|| {
            places.free -= 1;
            places.held.extend(holder.map(|holder| (holder, held + 1)));
            Place { places: self.places.clone(), holder }
        })
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut places = lock(&self.places);
        places.free += 1;
        let Some(holder) = self.holder else { return };
        match places.held.get_mut(&holder) {
            Some(held) if *held > 1 => *held -= 1,
            _ => drop(places.held.remove(&holder)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::IpAddr;

    use super::*;

    fn take_all(line: &Line, host: u8) -> Vec<Place> {
        std::iter::from_fn(|| line.join(Some(IpAddr::from([192, 0, 2, host]).into()))).collect()
    }

    #[test]
    fn each_address_leaves_half_of_what_it_found_and_gives_all_back() {
        let line = Line::new(8, true);
        for _ in 0..2 {
            let taken = [1, 2, 3, 4, 5].map(|host| take_all(&line, host));
            assert_eq!(taken.each_ref().map(Vec::len), [4, 2, 1, 1, 0]);
            assert!(line.join(None).is_none());
        }
        assert!(lock(&line.places).held.is_empty());
    }

    #[test]
    fn without_address_limits_one_address_may_take_every_place() {
        assert_eq!(take_all(&Line::new(8, false), 1).len(), 8);
    }
}
