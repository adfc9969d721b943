//! Replicas that only store the primary's latest snapshot, and load it when promoted.

use failsim_core::{About, Problem, Registration, Setup, Standby, Strategy, Time, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

inventory::submit!(Registration::standby::<Cold>());

/// The options of the `cold` standby.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Cold {
    /// The time between snapshots. A failover loses every write since the last.
    pub snapshot_interval: Time,
    /// How long a promoted replica takes to load its snapshot.
    pub load_time: Time,
}

impl Default for Cold {
    fn default() -> Self {
        Cold { snapshot_interval: Time::secs(30), load_time: Time::secs(12) }
    }
}

impl Strategy for Cold {
    const ABOUT: About = About::new("cold", "Replicas that load a periodic snapshot when promoted");
    type Options = Cold;

    fn new(cold: Cold, _: &Setup) -> Result<Cold, Problem> {
        ensure(cold.snapshot_interval > Time::ZERO, "snapshot_interval", "must be above zero")?;
        Ok(cold)
    }
}

impl Standby for Cold {
    fn replicated(&self, head: Time) -> Time {
        head.floor(self.snapshot_interval)
    }

    fn in_memory(&self) -> bool {
        false
    }

    fn load_time(&self) -> Time {
        self.load_time
    }
}
