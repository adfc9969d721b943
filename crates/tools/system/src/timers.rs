//! The times that size the standard faults, and the runs that play them.

use failsim_core::{Scenario, Time};

/// How long a cluster takes to react to a silent primary.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timers {
    /// The silence after which a failover begins. Stalls are played just below and above it.
    pub detection: Time,
    /// How much sooner it can begin, as when a lease was last renewed well before the fault.
    pub spread: Time,
    /// The silence after which even the most patient watcher suspects the primary.
    pub longest_detection: Time,
    /// The time from one election to the next, if the first comes to nothing.
    pub retry: Time,
    /// How long the store can be away before a primary steps down, if there is a store.
    pub store_patience: Time,
}

impl Timers {
    /// How long a partition lasts: long enough for a failover on the other side.
    pub fn long_absence(self) -> Time {
        self.detection + Time::secs(30)
    }

    /// The timers of a scenario in which the first watcher to suspect the primary sets off an election, and a
    /// failed one is repeated within a second.
    pub fn general(scenario: &Scenario) -> Timers {
        let timeouts = scenario.paces().into_iter().map(|pace| pace.patience);
        Timers {
            detection: timeouts.clone().min().unwrap_or_default(),
            longest_detection: timeouts.max().unwrap_or_default(),
            spread: Time::ZERO,
            retry: Time::secs(1),
            store_patience: Time::secs(1),
        }
    }
}
