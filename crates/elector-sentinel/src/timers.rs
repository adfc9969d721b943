//! Sentinel's built-in periods, from the top of `sentinel.c`.

use failsim_core::{Rng, Time};

pub(crate) const PING_PERIOD: Time = Time::secs(1);
pub(crate) const INFO_PERIOD: Time = Time::secs(10);
/// For replicas, while they may be needed soon.
pub(crate) const URGENT_INFO_PERIOD: Time = Time::secs(1);
/// The INFO period, and the tick that ends it.
pub(crate) const LONGEST_CYCLE: Time = Time::millis(10_100);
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
    Time::millis((1000 / (10 + rng.below(10) as u32)).into())
}
