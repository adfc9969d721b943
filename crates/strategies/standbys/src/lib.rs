//! Standbys: the ways of keeping replicas.

mod cold;
mod hot;
mod quorum;
mod semi_sync;

pub use cold::Cold;
pub use hot::Hot;

/// The keys of those options, for tools that change them.
pub mod keys {
    use failsim_core::{Key, Time};

    /// `standby.backlog`.
    pub const BACKLOG: Key<u64> = Key::new("standby.backlog");
    /// `standby.buffer_limit`.
    pub const BUFFER_LIMIT: Key<u64> = Key::new("standby.buffer_limit");
    /// `standby.soft_buffer_limit`.
    pub const SOFT_BUFFER_LIMIT: Key<u64> = Key::new("standby.soft_buffer_limit");
    /// `standby.soft_buffer_time`.
    pub const SOFT_BUFFER_TIME: Key<Time> = Key::new("standby.soft_buffer_time");
    /// `standby.full_sync_delay`.
    pub const FULL_SYNC_DELAY: Key<Time> = Key::new("standby.full_sync_delay");
    /// `standby.lag`.
    pub const LAG: Key<Time> = Key::new("standby.lag");
    /// `standby.link_timeout`.
    pub const LINK_TIMEOUT: Key<Time> = Key::new("standby.link_timeout");
    /// `standby.snapshot_interval`.
    pub const SNAPSHOT_INTERVAL: Key<Time> = Key::new("standby.snapshot_interval");
}
