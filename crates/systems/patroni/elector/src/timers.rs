//! The three timers, and what Patroni makes of values that do not fit together.

use std::fmt;

use failsim_core::Time;

const SECOND: Time = Time::secs(1);

/// `ttl`, `loop_wait` and `retry_timeout`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timers {
    /// The life of the leader key after each renewal.
    pub ttl: Time,
    /// The time between two loops.
    pub loop_wait: Time,
    /// How long a call to the store is tried again.
    pub retry_timeout: Time,
}

impl Timers {
    /// The least value of each.
    pub const LEAST: Timers =
        Timers { ttl: Time::secs(20), loop_wait: SECOND, retry_timeout: Time::secs(3) };

    /// The values that Patroni uses from 3.2 on: `_validate_and_adjust_timeouts` in `config.py`. A
    /// leader must be able to fail two calls after a loop's wait, and still step down in time.
    #[must_use]
    pub fn adjusted(self) -> Timers {
        let ttl = self.ttl.max(Self::LEAST.ttl);
        let longest_retry = ((ttl - SECOND) / 2).floor(SECOND);
        let retry_timeout = self.retry_timeout.max(Self::LEAST.retry_timeout);
        if retry_timeout > longest_retry {
            return Timers { ttl, loop_wait: SECOND, retry_timeout: longest_retry };
        }
        Timers {
            ttl,
            loop_wait: self.loop_wait.clamp(SECOND, ttl - retry_timeout * 2),
            retry_timeout,
        }
    }
}

/// As operators write them: `30/10/10`.
impl fmt::Display for Timers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [ttl, wait, retry] =
            [self.ttl, self.loop_wait, self.retry_timeout].map(|time| time.in_units_of(SECOND));
        write!(f, "{ttl}/{wait}/{retry}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The right sides are what Patroni 4.1.6 made of the left.
    #[test]
    fn adjusts_as_patroni_does() {
        for (written, used) in [
            ([30, 10, 10], "30/10/10"),
            ([10, 2, 3], "20/2/3"),
            ([25, 10, 10], "25/5/10"),
            ([15, 10, 10], "20/1/9"),
            ([30, 5, 30], "30/1/14"),
            ([21, 0, 10], "21/1/10"),
        ] {
            let [ttl, loop_wait, retry_timeout] = written.map(Time::secs);
            assert_eq!(Timers { ttl, loop_wait, retry_timeout }.adjusted().to_string(), used);
        }
    }
}
