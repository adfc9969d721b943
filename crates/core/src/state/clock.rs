//! Where a run stands in time, and how far the elector may run ahead.

use crate::time::Time;

/// The two times of a run.
///
/// Watchers go by [`Clock::now`], which stands still while quiet time is skipped, so that none of
/// their timers or messages needs adjusting. Faults and results go by [`Clock::elapsed`].
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub(crate) now: Time,
    skipped: Time,
    /// The elector must stop before this time, because another part is due then.
    pub(crate) horizon: Time,
    pub(crate) elector_due: Time,
}

impl Clock {
    pub(super) const START: Clock = Clock {
        now: Time::ZERO,
        skipped: Time::ZERO,
        horizon: Time::ZERO,
        elector_due: Time::NEVER,
    };

    /// The watchers' time.
    #[inline]
    pub fn now(&self) -> Time {
        self.now
    }

    /// The time since the start of the run, with all that has been skipped.
    #[inline]
    pub fn elapsed(&self) -> Time {
        self.now + self.skipped
    }

    /// How much has been skipped.
    #[inline]
    pub fn skipped(&self) -> Time {
        self.skipped
    }

    /// Lets time pass without the watchers' noticing.
    pub fn skip(&mut self, length: Time) {
        self.skipped += length;
    }

    /// Has the elector run at this instant.
    #[inline]
    pub fn wake_elector(&mut self) {
        (self.elector_due, self.horizon) = (self.now, self.now);
    }

    /// Keeps a running protocol from going past this instant.
    #[inline]
    pub fn interrupt(&mut self) {
        self.horizon = self.now;
    }
}
