//! Skipping ahead while the cluster is at rest, so that a run's cost follows its faults.
//!
//! The watchers' clock stands still while the run's own time moves on to just before the next change.
//! None of their timers or messages needs adjusting. Nodes, clients and faults go by the run's time,
//! and have no periodic work to skip.
//!
//! A skip thus shifts the watchers' timers against the run's time. Those that drift should end up at
//! a random phase. Those with an exact period stay in step with the fault that started them for
//! ever, so a skip is a whole number of all such periods.

use failsim_core::{Rng, SimState, Time};
use num_integer::Integer;

use crate::purpose;

/// How often a cluster that is not at rest is looked at again.
const LOOK_INTERVAL: Time = Time::millis(730);

/// A fault leaves timers in step, and they take this long to drift apart again. A shorter wait for
/// the next change is played in full.
const DRIFT_TIME: Time = Time::secs(600);
/// Retries are timed from the start of a partition, so time is not skipped if it heals this soon.
pub(crate) const RETRY_MEMORY: Time = Time::secs(3600);

/// The time until something next happens.
#[derive(Clone, Copy)]
pub(crate) enum QuietTime {
    ToChange(Time),
    ToEnd(Time),
}

/// The least time that is a whole number of each of these periods. One that would take it past
/// [`RETRY_MEMORY`] is left out, or hardly anything could be skipped.
pub(crate) fn stride(exact_periods: impl Iterator<Item = Time>) -> Time {
    let stride = exact_periods.map(Time::as_micros).fold(1, |stride: i64, period| {
        let common = (stride / stride.gcd(&period)).saturating_mul(period);
        if (1..=RETRY_MEMORY.as_micros()).contains(&common) { common } else { stride }
    });
    Time::micros(stride)
}

pub(crate) struct Skipper {
    rng: Rng,
    /// A skip between two changes is a multiple of this.
    pub(crate) stride: Time,
    disturbed_at: Time,
    /// When a fault, a node, a client or a suspicion last changed. Elections alone do not count.
    changed_at: Time,
    seen_suspicions: u64,
    /// Whether the watchers supervise the nodes, and so set them up and keep track of their data.
    is_supervised: bool,
    /// When to look next, by the watchers' clock.
    pub(crate) due: Time,
}

impl Skipper {
    /// A run starts with a cluster that has long been at rest.
    pub(crate) fn new(seed: u64, stride: Time, sim: &SimState) -> Skipper {
        let (rng, seen_suspicions) =
            (Rng::stream(seed, purpose::SKIPPING), sim.suspicions.changes());
        // Whatever is dead from the start has yet to be noticed.
        let disturbed_at = if sim.network.is_whole() { Time::LONG_AGO } else { Time::ZERO };
        Skipper {
            rng,
            stride,
            disturbed_at,
            changed_at: Time::ZERO,
            seen_suspicions,
            is_supervised: false,
            due: Time::ZERO,
        }
    }

    /// Leaves the first instant to watchers that supervise. Their orders in it bring about the settled state.
    pub(crate) fn await_set_up(&mut self) {
        (self.is_supervised, self.due) = (true, Time::micros(1));
    }

    pub(crate) fn disturb(&mut self, now: Time) {
        (self.disturbed_at, self.due) = (now, now + LOOK_INTERVAL);
    }

    pub(crate) fn note_change(&mut self, now: Time) {
        self.changed_at = now;
        self.disturb(now);
    }

    /// Whether elections have failed for so long that they are taken to fail until something changes.
    pub(crate) fn is_stuck(&self, now: Time, recovery_bound: impl FnOnce() -> Time) -> bool {
        let waited = now - self.changed_at;
        waited > RETRY_MEMORY && waited > recovery_bound() * 2
    }

    /// Skips most of the `quiet` time until the next change, if the watchers are at rest. `period` is
    /// then the longest cycle of any of them: after that long, each has seen all there is to see.
    /// Nothing is skipped unless `leases_hold`.
    pub(crate) fn look(
        &mut self,
        quiet: QuietTime,
        period: Option<Time>,
        is_stuck: bool,
        leases_hold: bool,
        sim: &mut SimState,
    ) {
        let now = sim.clock.now();
        self.due = now + LOOK_INTERVAL;
        if std::mem::replace(&mut self.seen_suspicions, sim.suspicions.changes())
            != sim.suspicions.changes()
        {
            return self.note_change(now);
        }
        let period = period.map(|period| on_slowest_watcher(period, sim));
        let period = period.filter(|&period| now - self.disturbed_at > period);
        let Some(period) = period.or(is_stuck.then_some(DRIFT_TIME)) else {
            return;
        };
        let is_learning = matches!(quiet, QuietTime::ToChange(_))
            && now - self.changed_at < sim.suspicions.memory();
        if is_learning || sim.suspicions.are_pending() {
            return;
        }
        self.due = Time::NEVER;
        // Chance must not be able to raise a suspicion in the time that is left out.
        let patience = sim
            .network
            .running_watchers()
            .iter()
            .map(|watcher| {
                sim.host_clocks.true_length(watcher, sim.suspicions.pace(watcher).patience)
            })
            .min();
        if leases_hold
            && sim.network.sure_round_trip() < patience.unwrap_or(Time::NEVER).min(period)
        {
            self.skip(quiet, period, sim);
        }
    }

    fn skip(&mut self, quiet: QuietTime, period: Time, sim: &mut SimState) {
        match quiet {
            QuietTime::ToChange(quiet) if self.disturbed_at > Time::LONG_AGO => {
                if quiet > DRIFT_TIME.max(period) {
                    // Skipping a random part of a period less puts drifting timers at a random phase.
                    sim.skip_and_notify((quiet - self.rng.within(period)).floor(self.stride));
                }
            }
            // What such watchers know of the data is stale after a skip, until they have looked again.
            QuietTime::ToChange(quiet) if self.is_supervised => {
                sim.clock.skip((quiet - period).max(Time::ZERO))
            }
            // Before the first change every phase is random already, and after the last none matters.
            QuietTime::ToChange(quiet) | QuietTime::ToEnd(quiet) => sim.clock.skip(quiet),
        }
    }
}

/// How long the running watcher with the slowest clock takes to see `length` pass.
pub(crate) fn on_slowest_watcher(length: Time, sim: &SimState) -> Time {
    let watchers = sim.network.running_watchers().iter();
    watchers.map(|watcher| sim.host_clocks.true_length(watcher, length)).max().unwrap_or(length)
}
