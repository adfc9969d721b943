//! The times that size the standard faults, and the runs that play them.

use failsim_core::{Scenario, Time};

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
    /// The timers of a scenario in which the first watcher to suspect the primary sets off an election, and a
    /// failed one is repeated within a second.
    pub fn general(scenario: &Scenario) -> Timers {
        let timeouts = scenario.paces().into_iter().map(|pace| pace.patience);
        Timers {
            detection: timeouts.clone().min().unwrap_or_default(),
            longest_detection: timeouts.max().unwrap_or_default(),
            retry: Time::secs(1),
        }
    }
}
