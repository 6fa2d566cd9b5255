//! The limits as they stand now. A reload replaces them, so their users keep a handle and not a copy.

use std::{cell::RefCell, rc::Rc};

use super::Limits;

/// Clones share one value.
#[derive(Clone)]
pub struct LiveLimits(Rc<RefCell<Rc<Limits>>>);

impl From<Limits> for LiveLimits {
    fn from(limits: Limits) -> Self {
        Self(Rc::new(RefCell::new(Rc::new(limits))))
    }
}

impl LiveLimits {
    pub fn get(&self) -> Rc<Limits> {
        self.0.borrow().clone()
    }

    /// Equal limits change nothing, so that no budget starts afresh without a reason.
    pub fn set(&self, limits: Limits) {
        if *self.get() != limits {
            self.0.replace(Rc::new(limits));
        }
    }
}

/// Something that is built from the limits, and again at its first use after they have changed.
pub struct FromLimits<T> {
    limits: LiveLimits,
    build: fn(&Limits) -> T,
    built: RefCell<(Rc<Limits>, Rc<T>)>,
}

impl<T> FromLimits<T> {
    pub fn new(limits: LiveLimits, build: fn(&Limits) -> T) -> Self {
        Self { built: RefCell::new((limits.get(), Rc::new(build(&limits.get())))), limits, build }
    }

    pub fn get(&self) -> Rc<T> {
        let (limits, mut built) = (self.limits.get(), self.built.borrow_mut());
        if !Rc::ptr_eq(&built.0, &limits) {
            *built = (limits.clone(), Rc::new((self.build)(&limits)));
        }
        built.1.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::testing::settings;

    #[test]
    fn only_other_limits_have_it_built_again() {
        let limits = LiveLimits::from(settings(&[]).limits);
        let reads = FromLimits::new(limits.clone(), |limits| limits.reads);
        let first = reads.get();
        limits.set(settings(&[]).limits);
        assert!(Rc::ptr_eq(&first, &reads.get()));
        limits.set(settings(&[("limits.reads", "3")]).limits);
        assert_eq!((*first, *reads.get()), (16, 3));
    }
}
