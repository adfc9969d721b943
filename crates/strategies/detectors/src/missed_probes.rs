//! Suspicion after some probes in a row have gone unanswered.

use failsim_core::{About, Problem, Registration, Setup, Strategy, Time, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::silence::Silence;

inventory::submit!(Registration::detector::<Silence<MissedProbes>>());

/// The options of the `missed-probes` detector.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MissedProbes {
    /// How many probes in a row must be missed. Over a network, a probe is missed when the next
    /// one is due; in a scenario of roles, at once.
    pub misses: u32,
    /// The time between probes. By default the scenario's round, or else 1s.
    pub probe_interval: Option<Time>,
}

impl Default for MissedProbes {
    fn default() -> Self {
        MissedProbes { misses: 3, probe_interval: None }
    }
}

impl Strategy for Silence<MissedProbes> {
    const ABOUT: About =
        About::new("missed-probes", "Suspects a target that misses probes in a row");
    type Options = MissedProbes;

    fn new(
        MissedProbes { misses, probe_interval }: MissedProbes,
        setup: &Setup,
    ) -> Result<Self, Problem> {
        ensure(misses > 0, "misses", "must be at least 1")?;
        let interval = probe_interval.or(setup.round).unwrap_or(Time::secs(1));
        let waits = i64::from(misses) - i64::from(setup.nodes == 0);
        Silence::lasting((interval * waits).min(Time::LIMIT * 2), interval)
    }
}
