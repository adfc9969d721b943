//! When a connection tries again, and how much it carries under loss, after Linux 6.5 and later with stock settings.

use crate::random::Rng;
use crate::time::{PeriodicTimer, Time};

/// The kernel's tick, at its default `CONFIG_HZ` of 250.
const TICK: Time = Time::millis(4);
/// The least timeout, 200 ms, and a round trip rounded up to a tick.
const FIRST_TIMEOUT: Time = Time::millis(204);
const LONGEST_TIMEOUT: Time = Time::secs(120);

/// The timer wheel of `kernel/time/timer.c`, which makes a timer up to an eighth late.
#[derive(Clone, Copy, Debug, Default)]
pub struct TimerWheel {
    phase: Time,
}

impl TimerWheel {
    /// A wheel at a random phase.
    pub fn draw(rng: &mut Rng) -> TimerWheel {
        TimerWheel { phase: rng.within(TimerWheel::step(LONGEST_TIMEOUT)) }
    }

    /// Each level spans 63 steps, and the next has steps eight times as long.
    fn step(wait: Time) -> Time {
        let mut step = TICK;
        while wait >= step * 63 {
            step = step * 8;
        }
        step
    }

    /// When a timer fires that is set `now`: at the step after the one in which it runs out.
    pub(crate) fn fires(self, now: Time, wait: Time) -> Time {
        let period = TimerWheel::step(wait);
        PeriodicTimer { period, phase: self.phase }.last(now + wait) + period
    }
}

/// What is being sent again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    /// The request to connect: a second apart at first, then doubling.
    Handshake,
    /// Data on an open connection: a tail loss probe, and then doubling from the same wait.
    Data,
}

impl Retry {
    /// The wait after each try. When the last one runs out, the kernel gives up.
    pub(crate) fn waits(self) -> impl Iterator<Item = Time> {
        let (first, steady, tries) = match self {
            Retry::Handshake => (Time::secs(1), 4, 11),
            Retry::Data => (FIRST_TIMEOUT, 1, 17),
        };
        (0..tries).map(move |tried: u32| {
            (first * (1 << tried.saturating_sub(steady))).min(LONGEST_TIMEOUT)
        })
    }

    /// How long data waits for a tail loss probe once a second segment has followed it. The first
    /// waits a whole timeout, in case its acknowledgement is only delayed.
    pub(crate) fn probe_wait(round_trip: Time) -> Time {
        round_trip * 2 + TICK
    }

    /// The time from the first try until the kernel gives up.
    pub fn patience(self) -> Time {
        self.waits().fold(Time::ZERO, |sum, wait| sum + wait)
    }

    /// By when each try after the first has been made, however late the timers are.
    fn latest_tries(self) -> impl Iterator<Item = Time> {
        self.waits().scan(Time::ZERO, |at, wait| {
            *at += wait + TimerWheel::step(wait);
            Some(*at)
        })
    }

    /// How many tries are sure to be made within `length`.
    pub fn tries_within(self, length: Time) -> usize {
        1 + self.latest_tries().take_while(|&at| at < length).count()
    }

    /// The longest that so many `retries` take.
    pub fn time_for(self, retries: usize) -> Time {
        self.latest_tries().take(retries).last().unwrap_or_default()
    }

    /// The next try from `now` on, given when the `first` was.
    pub fn next_try(self, first: Time, now: Time, wheel: TimerWheel) -> Time {
        self.waits().fold(first, |at, wait| if at < now { wheel.fires(at, wait) } else { at })
    }

    /// The average time spent on retries when each try is lost with the chance `loss`.
    pub(crate) fn mean_delay(self, loss: f64) -> Time {
        let (mut all_lost, mut delay) = (1.0, Time::ZERO);
        for wait in self.waits() {
            all_lost *= loss;
            delay += wait.scaled(all_lost);
            if LONGEST_TIMEOUT.scaled(all_lost) == Time::ZERO {
                break;
            }
        }
        delay
    }
}

/// The data in one Ethernet packet, after the headers and TCP's timestamps.
const SEGMENT_BYTES: f64 = 1448.0;
/// Over how many losses RFC 5348 takes a connection's loss rate.
const LOSSES_REMEMBERED: u32 = 8;

/// A link that loses packets, so that TCP's congestion control holds a sender back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LossyLink {
    pub(super) loss: f64,
    pub(super) round_trip: Time,
}

impl LossyLink {
    /// The bytes that a connection carries in a second, by the throughput equation of RFC 5348.
    pub fn throughput(self) -> f64 {
        let seconds = |time: Time| time.in_units_of(Time::secs(1));
        let (loss, timeout) = (self.loss, seconds(FIRST_TIMEOUT + self.round_trip));
        let halving = seconds(self.round_trip) * (2.0 * loss / 3.0).sqrt();
        let share_timed_out = (3.0 * (3.0 * loss / 8.0).sqrt()).min(1.0);
        SEGMENT_BYTES / (halving + timeout * share_timed_out * loss * (1.0 + 32.0 * loss * loss))
    }

    /// Draws how far apart the next few losses fall. Returns the throughput that they leave, and
    /// for how long.
    pub fn draw(self, rng: &mut Rng) -> (f64, Time) {
        let gap = |rng: &mut Rng| {
            let uniform = (f64::from(rng.bits() as u32) + 0.5) / (1_u64 << 32) as f64;
            (libm::log(uniform) / libm::log1p(-self.loss)).ceil()
        };
        let packets: f64 = (0..LOSSES_REMEMBERED).map(|_| gap(rng)).sum();
        let throughput =
            LossyLink { loss: f64::from(LOSSES_REMEMBERED) / packets, ..self }.throughput();
        (throughput, Time::secs(1).scaled(packets * SEGMENT_BYTES / throughput))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The figures are those of `tcp_retries2` and `tcp_syn_retries` in Linux's `ip-sysctl` page.
    #[test]
    fn gives_up_when_linux_does() {
        let at_least = Time::millis(924_600);
        assert!((at_least..at_least.scaled(1.01)).contains(&Retry::Data.patience()));
        assert_eq!(Retry::Handshake.patience(), Time::secs(131));
    }

    /// Mathis and others (1997) give segment / round trip * sqrt(1.5 / loss) where timeouts are rare.
    #[test]
    fn rare_losses_leave_the_published_throughput() {
        let link = LossyLink { loss: 1e-4, round_trip: Time::millis(100) };
        let published = SEGMENT_BYTES / 0.1 * (1.5_f64 / 1e-4).sqrt();
        assert!((link.throughput() / published - 1.0).abs() < 0.01);
        let rng = &mut Rng::new(1);
        let draws: Vec<_> = (0..2000).map(|_| link.draw(rng)).collect();
        let seconds = |time: Time| time.in_units_of(Time::secs(1));
        let bytes: f64 = draws.iter().map(|&(rate, lasts)| rate * seconds(lasts)).sum();
        let time: f64 = draws.iter().map(|&(_, lasts)| seconds(lasts)).sum();
        assert!((bytes / time / published - 1.0).abs() < 0.05);
    }

    /// The times, in ms after the first packet, are from a capture behind a rule that dropped all.
    #[test]
    fn tries_again_when_a_real_kernel_did() {
        let handshake = [1028, 2052, 3076, 4100, 5124, 7140, 11_364, 19_556, 35_684];
        let data = [208, 416, 836, 1668, 3332, 6756, 13_412, 26_724];
        for (retry, captured) in [(Retry::Handshake, &handshake[..]), (Retry::Data, &data)] {
            let fits = |phase| {
                let (wheel, mut at) = (TimerWheel { phase: Time::millis(phase) }, Time::ZERO);
                captured.iter().all(|&millis| {
                    at = retry.next_try(Time::ZERO, at + TICK, wheel);
                    at == Time::millis(millis)
                })
            };
            assert!((0..2048).any(fits), "{retry:?}");
        }
    }
}
