//! Suspicion after a fixed time without an answer.

use failsim_core::{About, Problem, Registration, Setup, Strategy, Time, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::silence::{SHORTEST_INTERVAL, Silence};

inventory::submit!(Registration::detector::<Silence<Timeout>>().by_default());

/// The options of the `timeout` detector.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Timeout {
    /// How old the oldest unanswered probe must be for the target to be suspected.
    pub down_after: Time,
    /// The time between probes, unless the elector sends its own. By default a fifth of
    /// `down_after`, and at most 1s.
    pub probe_interval: Option<Time>,
}

impl Default for Timeout {
    fn default() -> Self {
        Timeout { down_after: Time::secs(3), probe_interval: None }
    }
}

impl Strategy for Silence<Timeout> {
    const ABOUT: About =
        About::new("timeout", "Suspects a target that stays silent for a set time");
    type Options = Timeout;

    fn new(Timeout { down_after, probe_interval }: Timeout, _: &Setup) -> Result<Self, Problem> {
        ensure(down_after > Time::ZERO, "down_after", "must be above zero")?;
        let interval =
            probe_interval.unwrap_or((down_after / 5).clamp(SHORTEST_INTERVAL, Time::secs(1)));
        Silence::lasting(down_after, interval)
    }
}
