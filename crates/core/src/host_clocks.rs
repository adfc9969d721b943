//! The clocks by which processes measure time, which may run fast or slow.

use crate::ids::Process;
use crate::layout::Census;
use crate::network::Network;
use crate::time::Time;

/// Each process's monotonic clock. All read zero at the start of a run, and go on through crashes.
pub struct HostClocks {
    census: Census,
    /// In the order of the census. Empty until some clock first drifts in a run.
    clocks: Vec<HostClock>,
}

#[derive(Clone, Copy)]
struct HostClock {
    /// When its rate last changed, and what it read then.
    since: Time,
    reading: Time,
    rate: f64,
}

impl HostClock {
    const TRUE: HostClock = HostClock { since: Time::ZERO, reading: Time::ZERO, rate: 1.0 };

    fn read(self, now: Time) -> Time {
        self.reading + (now - self.since).scaled(self.rate)
    }
}

impl HostClocks {
    pub(crate) fn new(census: Census) -> HostClocks {
        HostClocks { census, clocks: Vec::new() }
    }

    pub(crate) fn reset(&mut self) {
        self.clocks.clear();
    }

    /// Whether every clock has kept the true time so far.
    #[inline]
    pub fn are_true(&self) -> bool {
        self.clocks.is_empty()
    }

    /// What the clock of `process` reads at the true time `now`.
    #[inline]
    pub fn read(&self, process: impl Into<Process>, now: Time) -> Time {
        if self.are_true() { now } else { self.read_drifting(process.into(), now) }
    }

    /// How long it really takes, at its present rate, for the clock of `process` to move on by `length`.
    #[inline]
    pub fn true_length(&self, process: impl Into<Process>, length: Time) -> Time {
        if self.are_true() { length } else { self.drifting_length(process.into(), length) }
    }

    pub(crate) fn rate(&self, process: Process) -> f64 {
        self.clocks.get(self.census.index(process)).map_or(1.0, |clock| clock.rate)
    }

    /// Takes the rates that the faults have set from `now` on. Returns whether any is new.
    pub(crate) fn follow(&mut self, network: &Network, now: Time) -> bool {
        let mut has_changed = false;
        for (index, process) in self.census.processes().enumerate() {
            let rate = 1.0 + network.drift(process);
            if rate != self.rate(process) {
                self.clocks.resize(self.census.len(), HostClock::TRUE);
                self.clocks[index] =
                    HostClock { since: now, reading: self.clocks[index].read(now), rate };
                has_changed = true;
            }
        }
        has_changed
    }

    #[cold]
    fn read_drifting(&self, process: Process, now: Time) -> Time {
        self.clocks[self.census.index(process)].read(now)
    }

    /// Rounding errs on the late side, so that no timer fires before its clock shows its time.
    #[cold]
    fn drifting_length(&self, process: Process, length: Time) -> Time {
        match self.rate(process) {
            rate if rate == 1.0 || length <= Time::ZERO => length,
            rate => length.scaled(1.0 / rate) + Time::micros(3),
        }
    }
}
