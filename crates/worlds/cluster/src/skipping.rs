//! Skipping ahead while the watchers are at rest or only wait, so that a run's cost follows its events.
//!
//! The watchers' clock stands still while the run's own time moves on to just before the next change.
//! None of their timers or messages needs adjusting. Nodes, clients and faults go by the run's time,
//! and have no periodic work to skip.
//!
//! A skip thus shifts the watchers' timers against the run's time. Those that drift should end up at
//! a random phase. Those with an exact period stay in step with the fault that started them for
//! ever, so a skip is a whole number of all such periods.
//!
//! A wait is skipped in the same way, up to whatever ends it. What is waited for is then brought
//! forward by as much, which each detector and elector must do for itself.

use failsim_core::{Rng, SimState, Time};
use num_integer::Integer;

use crate::chance::Chance;
use crate::leases::{self, on_slowest_watcher};
use crate::purpose;
use crate::watchers::{Watchers, probe_interval};

/// How often a cluster that is not at rest is looked at again.
const LOOK_INTERVAL: Time = Time::millis(730);
/// The same for one that is only busy for a moment. It is also the shortest skip.
const MOMENT: Time = Time::millis(113);

/// A fault leaves timers in step, and they take this long to drift apart again. A shorter wait for
/// the next change is played in full.
const DRIFT_TIME: Time = Time::secs(600);
/// Retries are timed from the start of a partition, so time is not skipped if it heals this soon.
const RETRY_MEMORY: Time = Time::secs(3600);

/// The time until something next happens.
#[derive(Clone, Copy)]
pub(crate) enum QuietTime {
    ToChange(Time),
    ToEnd(Time),
}

/// What the faults, the nodes and the clients hold in store.
#[derive(Clone, Copy)]
pub(crate) struct Outlook {
    pub(crate) quiet: QuietTime,
    /// The time until a fault next ends, if one does.
    pub(crate) heals_in: Option<Time>,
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
    stride: Time,
    disturbed_at: Time,
    /// When a fault, a node, a client or a suspicion last changed. Elections alone do not count.
    changed_at: Time,
    /// How much of a wait has been skipped since.
    waited: Time,
    /// What the links can do since the last disturbance, and for how long that is safe to leave out.
    chance: Option<(Chance, Time)>,
    is_on: bool,
    seen_suspicions: u64,
    /// Whether the watchers supervise the nodes, and so set them up and keep track of their data.
    is_supervised: bool,
    /// When to look next, by the watchers' clock.
    pub(crate) due: Time,
}

impl Skipper {
    pub(crate) fn new(stride: Time, is_on: bool) -> Skipper {
        Skipper {
            rng: Rng::new(0),
            stride,
            is_on,
            disturbed_at: Time::LONG_AGO,
            changed_at: Time::ZERO,
            waited: Time::ZERO,
            chance: None,
            seen_suspicions: 0,
            is_supervised: false,
            due: Time::ZERO,
        }
    }

    /// A run starts with a cluster that has long been at rest.
    pub(crate) fn start(&mut self, seed: u64, is_supervised: bool, sim: &SimState) {
        *self = Skipper {
            rng: Rng::stream(seed, purpose::SKIPPING),
            // Whatever is dead from the start has yet to be noticed.
            disturbed_at: if sim.network.is_whole() { Time::LONG_AGO } else { Time::ZERO },
            seen_suspicions: sim.suspicions.changes(),
            is_supervised,
            // Watchers that supervise bring about the settled state in the first instant.
            due: Time::micros(is_supervised.into()),
            ..Skipper::new(self.stride, self.is_on)
        };
    }

    pub(crate) fn disturb(&mut self, now: Time) {
        (self.disturbed_at, self.due, self.chance) = (now, now + LOOK_INTERVAL, None);
    }

    pub(crate) fn note_change(&mut self, now: Time) {
        (self.changed_at, self.waited) = (now, Time::ZERO);
        self.disturb(now);
    }

    /// Whether elections have failed for so long that they are taken to fail until something changes.
    fn is_stuck(&self, now: Time, watchers: Watchers) -> bool {
        let waited = now - self.changed_at + self.waited;
        waited > RETRY_MEMORY && waited > watchers.elector.recovery_bound() * 2
    }

    /// Skips what can be skipped, and sets when to look again.
    pub(crate) fn look(&mut self, outlook: Outlook, watchers: Watchers, sim: &mut SimState) {
        let (now, suspicions) = (sim.clock.now(), sim.suspicions.changes());
        self.due = Time::NEVER;
        if !self.is_on {
            return;
        }
        if std::mem::replace(&mut self.seen_suspicions, suspicions) != suspicions {
            return self.note_change(now);
        }
        let (chance, safe_for) = *self.chance.get_or_insert_with(|| {
            let chance = Chance::of(sim);
            (chance, chance.safe_for(watchers.shared.is_none(), sim))
        });
        let skipped = sim.clock.skipped();
        if chance.loss == 0.0 {
            self.due = self.look_at_rest(outlook, watchers, chance, sim);
        }
        let can_wait = sim.suspicions.can_wait() && sim.host_clocks.are_true();
        if sim.clock.skipped() == skipped && can_wait && safe_for > MOMENT.max(self.stride) {
            self.due = self
                .look_at_wait(outlook, watchers, (chance, safe_for), sim)
                .unwrap_or(self.due.min(now + LOOK_INTERVAL));
        }
    }

    /// Skips most of the time until the next change, if the watchers have been at rest for their longest
    /// cycle, and so have seen all there is to see. Returns when to look again.
    fn look_at_rest(
        &mut self,
        outlook: Outlook,
        watchers: Watchers,
        chance: Chance,
        sim: &mut SimState,
    ) -> Time {
        let now = sim.clock.now();
        let heals_soon = outlook.heals_in.is_some_and(|time| time < RETRY_MEMORY);
        let period =
            watchers.period_at_rest(sim, heals_soon).map(|period| on_slowest_watcher(period, sim));
        let period = period.filter(|&period| now - self.disturbed_at > period);
        let Some(period) = period.or(self.is_stuck(now, watchers).then_some(DRIFT_TIME)) else {
            return now + LOOK_INTERVAL;
        };
        let is_learning = matches!(outlook.quiet, QuietTime::ToChange(_))
            && now - self.changed_at < sim.suspicions.memory();
        if is_learning || sim.suspicions.are_pending() {
            return now + LOOK_INTERVAL;
        }
        // A late answer must not be able to raise a suspicion in the time that is left out.
        let patience =
            |watcher| sim.host_clocks.true_length(watcher, sim.suspicions.pace(watcher).patience);
        let patiences = sim.network.running_watchers().iter().map(patience);
        if chance.round_trip < patiences.fold(period, Time::min)
            && leases::are_renewed_in_time(sim, watchers.elector)
        {
            self.skip(outlook.quiet, period, chance, sim);
        }
        Time::NEVER
    }

    /// Skips to just before the first thing that anyone waits for. Returns when to look again, unless
    /// the watchers do more than wait.
    fn look_at_wait(
        &mut self,
        outlook: Outlook,
        watchers: Watchers,
        (chance, safe_for): (Chance, Time),
        sim: &mut SimState,
    ) -> Option<Time> {
        let now = sim.clock.now();
        // The retries before a fault heals are played, and whatever comes earlier may be skipped.
        let to_retries = outlook.heals_in.map_or(Time::NEVER, |time| time - RETRY_MEMORY);
        let heals_soon = to_retries < DRIFT_TIME + self.stride;
        let wait = watchers.wait(sim, self.disturbed_at, heals_soon, chance)?;
        if chance.round_trip >= wait.period / 2 {
            return Some(self.due);
        }
        let settled_at = self.disturbed_at + wait.period + chance.round_trip;
        if now < settled_at {
            return Some(settled_at);
        }
        let margin = chance.margin(watchers.shared.map(|_| probe_interval(sim)));
        let to_news = wait.until.min(sim.end_of_silences().unwrap_or(now)) - now;
        let to_news = if heals_soon { to_news } else { to_news.min(to_retries) };
        let length = match outlook.quiet {
            QuietTime::ToEnd(quiet) if quiet < to_news => quiet,
            QuietTime::ToEnd(quiet) | QuietTime::ToChange(quiet) => {
                (quiet.min(to_news) - margin).floor(self.stride)
            }
        };
        if length > safe_for {
            // Playing a stretch brings the rest within what is safe.
            return Some(now + (length - safe_for).max(MOMENT));
        }
        if length >= MOMENT {
            sim.skip_wait(length);
            self.waited += length;
        }
        Some(now + MOMENT.max(margin))
    }

    fn skip(&mut self, quiet: QuietTime, period: Time, chance: Chance, sim: &mut SimState) {
        match quiet {
            QuietTime::ToChange(quiet) if self.disturbed_at > Time::LONG_AGO => {
                if quiet > DRIFT_TIME.max(period) {
                    // Skipping a random part of a period less puts drifting timers at a random phase.
                    sim.skip_rest((quiet - self.rng.within(period)).floor(self.stride));
                }
            }
            // What such watchers know of the data is stale after a skip, until they have looked again.
            QuietTime::ToChange(quiet) if self.is_supervised => {
                sim.clock.skip((quiet - period).max(Time::ZERO))
            }
            // Before the first change every phase is random already, and after the last none matters.
            QuietTime::ToChange(quiet) => {
                sim.clock.skip((quiet - chance.margin(None)).max(Time::ZERO))
            }
            QuietTime::ToEnd(quiet) => sim.clock.skip(quiet),
        }
    }
}
