//! Replicas in memory that apply the primary's writes after it has acknowledged them.

use bytesize::ByteSize;
use failsim_core::{About, Problem, Registration, Resync, Setup, Standby, Strategy, Time, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

inventory::submit!(Registration::standby::<Hot>().by_default());

/// The options of the `hot` standby.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Hot {
    /// How far replicas trail the primary, on top of the network's latency.
    pub lag: Time,
    /// The most missed writes, in bytes, that a replica can make up without a full copy.
    #[schemars(with = "failsim_core::Size")]
    pub backlog: ByteSize,
    /// How long a primary waits for more replicas before it starts a full copy.
    pub full_sync_delay: Time,
    /// How long a replica puts up with a silent link before it connects anew.
    pub link_timeout: Time,
}

impl Default for Hot {
    fn default() -> Self {
        let (full_sync_delay, link_timeout) = (Time::secs(5), Resync::default().link_timeout);
        Hot { lag: Time::ZERO, backlog: ByteSize::mib(1), full_sync_delay, link_timeout }
    }
}

impl Strategy for Hot {
    const ABOUT: About = About::new("hot", "Replicas in memory that trail the primary");
    type Options = Hot;

    fn new(hot: Hot, _: &Setup) -> Result<Hot, Problem> {
        ensure(hot.link_timeout > Time::ZERO, "link_timeout", "must be above zero").map(|()| hot)
    }
}

impl Standby for Hot {
    fn replicated(&self, head: Time) -> Time {
        head - self.lag
    }

    fn resync(&self) -> Resync {
        let Hot { backlog, full_sync_delay, link_timeout, .. } = *self;
        Resync { backlog: backlog.0, full_sync_delay, link_timeout }
    }
}
