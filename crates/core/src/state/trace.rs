//! Passes events and messages on to the observer, if a run has one.

use crate::event::{Event, Message, Observer};
use crate::time::Time;

/// The observer of a run, and how much it is told. By default there is none.
#[derive(Default)]
pub struct Trace {
    pub(crate) observer: Option<Box<dyn Observer>>,
    is_full: bool,
    pub(crate) wants_invariants: bool,
}

impl Trace {
    pub(crate) fn new(observer: Option<Box<dyn Observer>>, is_full: bool) -> Trace {
        let wants_invariants =
            observer.as_ref().is_some_and(|observer| observer.wants_invariants());
        Trace { observer, is_full, wants_invariants }
    }

    /// Whether there is an observer.
    #[inline]
    pub fn is_on(&self) -> bool {
        self.observer.is_some()
    }

    /// Whether it is told of messages too, and of all that nodes and clients do.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.is_full
    }

    #[inline(always)]
    pub(crate) fn record(&mut self, at: Time, event: impl FnOnce() -> Event) {
        if let Some(observer) = &mut self.observer {
            tell(&mut **observer, at, event);
        }
    }

    /// Returns the tag by which the observer knows the message, or 0.
    #[cold]
    pub(crate) fn sent(&mut self, at: Time, message: Message) -> u32 {
        self.observer.as_mut().map_or(0, |observer| observer.sent(at, message))
    }

    #[inline(always)]
    pub(crate) fn received(&mut self, at: Time, tag: u32) {
        self.observer
            .iter_mut()
            .filter(|_| tag != 0)
            .for_each(|observer| observer.received(at, tag));
    }

    #[inline(always)]
    pub(crate) fn dropped(&mut self, tag: u32) {
        self.observer.iter_mut().filter(|_| tag != 0).for_each(|observer| observer.dropped(tag));
    }
}

#[cold]
#[inline(never)]
fn tell(observer: &mut dyn Observer, at: Time, event: impl FnOnce() -> Event) {
    observer.see(at, event());
}
