//! The times that size the standard faults, and the runs that play them.

use failsim_core::{Scenario, Time};
use failsim_detectors::Timeout;

/// How long a cluster takes to react to a silent primary.
#[derive(Clone, Copy, Debug)]
pub struct Timers {
    /// The silence after which a failover begins. Stalls are played just below and above it.
    pub detection: Time,
    /// The silence after which even the most patient watcher suspects the primary.
    pub longest_detection: Time,
    /// The time from one election to the next, if the first comes to nothing.
    pub retry: Time,
}

impl Timers {
    /// The timers of a scenario in which the first watcher to time out sets off an election, and a
    /// failed one is repeated within a second. Without a timeout, stalls last about 1 s.
    pub fn general(scenario: &Scenario) -> Timers {
        let timeouts = scenario.options().into_iter().map(|own: Timeout| own.down_after);
        Timers {
            detection: timeouts.clone().min().unwrap_or(Time::secs(1)),
            longest_detection: timeouts.max().unwrap_or(Time::ZERO),
            retry: Time::secs(1),
        }
    }
}
