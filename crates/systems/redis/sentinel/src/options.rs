//! What a scenario can set.

use failsim_core::{Time, majority};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::denials::Denial;

/// One Sentinel's options.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// How many Sentinels must find the primary down. A leader also needs this many votes, and
    /// never fewer than a majority. By default a majority of the watchers.
    pub quorum: Option<u32>,
    /// Limits each step of a failover. After standing or voting, a Sentinel waits twice this long
    /// before it stands again.
    pub failover_timeout: Time,
    /// How many replicas are repointed to the new primary at a time.
    pub parallel_syncs: u32,
    /// `master-reboot-down-after-period`: how soon a restarted primary must answer a ping. Zero
    /// turns it off.
    pub reboot_down_after: Time,
    /// With `resolve-hostnames`, how long Sentinel hangs when it looks up the name of a dead
    /// process, as it does at each try to reconnect.
    pub lookup_time: Time,
    /// Whether the nodes reject Sentinel's orders, as when `CONFIG` is renamed or forbidden.
    pub reconfiguration_fails: bool,
    /// Whether this Sentinel lacks the nodes' password, and so gets only errors from them.
    pub locked_out: bool,
    /// Whether this Sentinel has a copied `myid`. Those that do ignore one another.
    pub shared_id: bool,
    /// What single processes refuse, each as `{ by = "node-2", to = ["watcher-1"], requests = ["info"] }`.
    /// The requests are discovery, ping, info, subscribe, publish, reconfigure and vote.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub denied: Vec<Denial>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            quorum: None,
            failover_timeout: Time::secs(180),
            parallel_syncs: 1,
            reboot_down_after: Time::ZERO,
            lookup_time: Time::ZERO,
            reconfiguration_fails: false,
            locked_out: false,
            shared_id: false,
            denied: Vec::new(),
        }
    }
}

impl Options {
    /// Its quorum in a cluster of so many watchers.
    pub fn quorum_among(&self, watchers: usize) -> usize {
        self.quorum.map_or(majority(watchers), |quorum| quorum as usize)
    }
}

/// The keys of those options, for tools that change them.
pub mod keys {
    use failsim_core::{Key, Time};

    /// `elector.quorum`.
    pub const QUORUM: Key<Vec<u32>> = Key::new("elector.quorum");
    /// `elector.failover_timeout`.
    pub const FAILOVER_TIMEOUT: Key<Vec<Time>> = Key::new("elector.failover_timeout");
    /// `elector.parallel_syncs`.
    pub const PARALLEL_SYNCS: Key<Vec<u32>> = Key::new("elector.parallel_syncs");
    /// `elector.reboot_down_after`.
    pub const REBOOT_DOWN_AFTER: Key<Vec<Time>> = Key::new("elector.reboot_down_after");
    /// `elector.lookup_time`.
    pub const LOOKUP_TIME: Key<Vec<Time>> = Key::new("elector.lookup_time");
    /// `elector.reconfiguration_fails`.
    pub const RECONFIGURATION_FAILS: Key<Vec<bool>> = Key::new("elector.reconfiguration_fails");
    /// `elector.locked_out`.
    pub const LOCKED_OUT: Key<Vec<bool>> = Key::new("elector.locked_out");
    /// `elector.shared_id`.
    pub const SHARED_ID: Key<Vec<bool>> = Key::new("elector.shared_id");
    /// `elector.denied`.
    pub const DENIED: Key<Vec<super::Denial>> = Key::new("elector.denied");
}
