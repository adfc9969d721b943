//! Sentinel's built-in periods, from the top of `sentinel.c`.

use std::sync::LazyLock;

use failsim_core::{Rng, Time};

pub(crate) const PING_PERIOD: Time = Time::secs(1);
pub(crate) const INFO_PERIOD: Time = Time::secs(10);
/// For replicas, while they may be needed soon.
pub(crate) const URGENT_INFO_PERIOD: Time = Time::secs(1);
/// The INFO period, and the tick that ends it.
pub(crate) const LONGEST_CYCLE: Time = Time::millis(10_100);
pub(crate) const LONGEST_TICK: Time = Time::millis(100);
pub(crate) const HELLO_PERIOD: Time = Time::secs(2);
pub(crate) const ASK_PERIOD: Time = Time::secs(1);
/// A peer's verdict and vote are forgotten after this long.
pub(crate) const ANSWER_LIFE: Time = Time::secs(5);
/// A link younger than this is never dropped for being stuck.
pub(crate) const MIN_LINK_AGE: Time = Time::secs(15);
pub(crate) const MAX_DESYNC: Time = Time::secs(1);
pub(crate) const ELECTION_TIMEOUT: Time = Time::secs(10);
pub(crate) const REPOINT_TIMEOUT: Time = Time::secs(10);
pub(crate) const TILT_TRIGGER: Time = Time::secs(2);
pub(crate) const TILT_PERIOD: Time = Time::secs(30);

/// The time to the next tick. Each draws its frequency anew, so that Sentinels drift apart.
pub(crate) fn tick(rng: &mut Rng) -> Time {
    Time::millis(tick_millis(rng.below(FREQUENCIES) as u32).into())
}

const FREQUENCIES: u64 = 10;

fn tick_millis(draw: u32) -> u32 {
    1000 / (10 + draw)
}

/// An instant that has grown older by `length`. One that stands for "never yet" stays so.
pub(crate) fn earlier(at: Time, length: Time) -> Time {
    (at - length).max(Time::LONG_AGO)
}

/// The mean and the variance of the rest of the tick that a random instant falls in, in milliseconds.
static OVERRUN: LazyLock<(f64, f64)> = LazyLock::new(|| {
    let ticks = (0..FREQUENCIES as u32).map(|draw| f64::from(tick_millis(draw)));
    let sum = |power| ticks.clone().map(|tick| tick.powi(power)).sum::<f64>();
    let (mean, square) = (sum(2) / sum(1) / 2.0, sum(3) / sum(1) / 3.0);
    (mean, square - mean * mean)
});

/// How far a periodic timer gets in time that is skipped.
///
/// A period ends only on a tick, so each cycle runs over by part of one. Those parts add up to a
/// random walk, which takes days to spread over the 10 s between two INFOs.
#[derive(Clone, Copy)]
pub(crate) struct Drift {
    period: Time,
    cycle: Time,
    skipped: Time,
    walk: Time,
}

impl Drift {
    pub(crate) fn draw(period: Time, skipped: Time, rng: &mut Rng) -> Drift {
        let (mean, variance) = *OVERRUN;
        let cycle = period + Time::millis(1).scaled(mean);
        let spread = (variance * skipped.in_units_of(cycle)).sqrt();
        Drift { period, cycle, skipped, walk: Time::millis(1).scaled(spread * rng.normal()) }
    }

    /// When the period that is now running began, if one had begun at `began` before the skip. Each begins
    /// with an answer, which takes `round_trip`.
    pub(crate) fn restart(self, began: Time, round_trip: Time, now: Time) -> Time {
        let age = now - began + self.skipped;
        if age <= self.period {
            return now - age;
        }
        let age = age + self.walk;
        now - (age - age.floor(self.cycle + round_trip))
    }
}
