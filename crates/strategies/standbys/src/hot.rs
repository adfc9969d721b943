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
    /// The most that a primary queues for one replica before it drops the link. Zero sets no limit.
    #[schemars(with = "failsim_core::Size")]
    pub buffer_limit: ByteSize,
    /// The most that it keeps queued for `soft_buffer_time`. Zero sets no limit.
    #[schemars(with = "failsim_core::Size")]
    pub soft_buffer_limit: ByteSize,
    /// How long it keeps more than `soft_buffer_limit` queued.
    pub soft_buffer_time: Time,
}

impl Default for Hot {
    fn default() -> Self {
        Hot {
            lag: Time::ZERO,
            backlog: ByteSize::mib(1),
            full_sync_delay: Time::secs(5),
            link_timeout: Resync::default().link_timeout,
            buffer_limit: ByteSize::mib(256),
            soft_buffer_limit: ByteSize::mib(64),
            soft_buffer_time: Time::secs(60),
        }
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
        let limit = |size: ByteSize| if size.0 == 0 { u64::MAX } else { size.0 };
        Resync {
            backlog: backlog.0,
            full_sync_delay,
            link_timeout,
            // What the backlog holds anyway costs a replica's buffer nothing.
            buffer_limit: limit(self.buffer_limit).max(backlog.0),
            soft_buffer_limit: (limit(self.soft_buffer_limit), self.soft_buffer_time),
        }
    }
}
