//! When a connection tries again, after Linux 6.5 and later with stock settings.

use crate::time::Time;

const FIRST_TIMEOUT: Time = Time::millis(200);
const LONGEST_TIMEOUT: Time = Time::secs(120);

/// What is being sent again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Retry {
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

    /// The time from the first try until the kernel gives up.
    pub(crate) fn patience(self) -> Time {
        self.waits().fold(Time::ZERO, |sum, wait| sum + wait)
    }

    /// The first try that is at least `elapsed` after the very first.
    pub(crate) fn next_try(self, elapsed: Time) -> Time {
        self.waits().fold(Time::ZERO, |at, wait| if at < elapsed { at + wait } else { at })
    }

    /// The average time spent on retries when each try is lost with the chance `loss`.
    pub(crate) fn mean_delay(self, loss: f64) -> Time {
        let (mut all_lost, mut delay) = (1.0, Time::ZERO);
        for wait in self.waits() {
            all_lost *= loss;
            delay += wait.scaled(all_lost);
        }
        delay
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The figures are those of `tcp_retries2` and `tcp_syn_retries` in Linux's `ip-sysctl` page.
    #[test]
    fn gives_up_when_linux_does() {
        assert_eq!(Retry::Data.patience() - FIRST_TIMEOUT, Time::millis(924_600));
        assert_eq!(Retry::Handshake.patience(), Time::secs(131));
        assert_eq!(Retry::Handshake.next_try(Time::secs(36)), Time::secs(67));
    }
}
