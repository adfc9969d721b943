//! Skipping ahead while the cluster is at rest, so that a run's cost follows its faults.
//!
//! The watchers' clock stands still while the calendar moves on to just before the next change.
//! None of their timers or messages needs adjusting. Nodes, clients and faults go by the calendar,
//! and have no periodic work to skip.
//!
//! A skip thus shifts the watchers' timers against the calendar. Those that drift should end up at
//! a random phase. Those with an exact period stay in step with the fault that started them for
//! ever, so a skip is a whole number of all such periods.

use num_integer::Integer;

use crate::random::{Purpose, Rng};
use crate::scene::Scene;
use crate::time::Time;

/// How often a cluster that is not at rest is looked at again.
const LOOK_INTERVAL: Time = Time::millis(730);

/// A fault leaves timers in step, and they take this long to drift apart again. A shorter wait for
/// the next change is played in full.
const DRIFT_TIME: Time = Time::secs(600);
/// When a silent peer returns, contact resumes by a timetable that began with the silence. Only
/// after this long is that taken to have drifted into chance.
pub(super) const PHASE_MEMORY: Time = Time::secs(3600);

/// The time until something next happens.
#[derive(Clone, Copy)]
pub(super) enum Gap {
    ToChange(Time),
    ToEnd(Time),
}

/// The least time that is a whole number of each of these periods. One that would take it past
/// [`PHASE_MEMORY`] is left out, or hardly anything could be skipped.
pub(super) fn stride(exact_periods: impl Iterator<Item = Time>) -> Time {
    let stride = exact_periods.map(Time::as_micros).fold(1, |stride: i64, period| {
        let common = (stride / stride.gcd(&period)).saturating_mul(period);
        if (1..=PHASE_MEMORY.as_micros()).contains(&common) { common } else { stride }
    });
    Time::micros(stride)
}

pub(super) struct Rest {
    rng: Rng,
    /// A skip between two changes is a multiple of this.
    pub(super) stride: Time,
    disturbed_at: Time,
    /// When a fault, a node, a client or a suspicion last changed. Elections alone do not count.
    changed_at: Time,
    seen_opinions: u64,
    /// When to look next, by the watchers' clock.
    pub(super) due: Time,
}

impl Rest {
    /// A run opens on a cluster that has long been at rest.
    pub(super) fn new(seed: u64, stride: Time, scene: &Scene) -> Rest {
        let (rng, seen_opinions) = (Rng::stream(seed, Purpose::Rest), scene.opinions);
        // Whatever is dead from the start has yet to be noticed.
        let disturbed_at = if scene.network.is_whole() { Time::LONG_AGO } else { Time::ZERO };
        Rest { rng, stride, disturbed_at, changed_at: Time::ZERO, seen_opinions, due: Time::ZERO }
    }

    pub(super) fn disturb(&mut self, now: Time) {
        (self.disturbed_at, self.due) = (now, now + LOOK_INTERVAL);
    }

    pub(super) fn note_change(&mut self, now: Time) {
        self.changed_at = now;
        self.disturb(now);
    }

    /// Whether elections have come to nothing for so long that they are only a routine too.
    pub(super) fn is_stuck(&self, now: Time, recovery_bound: impl FnOnce() -> Time) -> bool {
        let waited = now - self.changed_at;
        waited > PHASE_MEMORY && waited > recovery_bound() * 2
    }

    /// Skips most of the `gap` until the next change, if the watchers are at rest. `period` is
    /// then the longest cycle of any of them: after that long, each has seen all there is to see.
    pub(super) fn look(
        &mut self,
        gap: Gap,
        period: Option<Time>,
        is_stuck: bool,
        scene: &mut Scene,
    ) {
        let now = scene.now;
        self.due = now + LOOK_INTERVAL;
        if std::mem::replace(&mut self.seen_opinions, scene.opinions) != scene.opinions {
            return self.note_change(now);
        }
        let period = period.filter(|&period| now - self.disturbed_at > period);
        let Some(period) = period.or(is_stuck.then_some(DRIFT_TIME)) else {
            return;
        };
        let is_learning =
            matches!(gap, Gap::ToChange(_)) && now - self.changed_at < scene.detector_memory();
        if is_learning || scene.has_open_doubts() {
            return;
        }
        self.due = Time::NEVER;
        // Chance must not be able to raise a suspicion in the time that is left out.
        let patience =
            scene.network.running_watchers().iter().map(|w| scene.pace(w).patience).min();
        if scene.network.sure_round_trip() < patience.unwrap_or(Time::NEVER).min(period) {
            self.skip(gap, period, scene);
        }
    }

    fn skip(&mut self, gap: Gap, period: Time, scene: &mut Scene) {
        match gap {
            Gap::ToChange(gap) if self.disturbed_at > Time::LONG_AGO => {
                if gap > DRIFT_TIME.max(period) {
                    // The change must not find a drifting cycle where the last one left it.
                    scene.last_skip = (gap - self.rng.within(period)).floor(self.stride);
                    scene.skipped += scene.last_skip;
                    scene.has_rested = true;
                    scene.wake_elector();
                }
            }
            // Before the first change every phase is random already, and after the last none matters.
            Gap::ToChange(gap) | Gap::ToEnd(gap) => scene.skipped += gap,
        }
    }
}
