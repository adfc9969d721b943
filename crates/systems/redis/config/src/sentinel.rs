//! One Sentinel's effective settings for one master.

use failsim_core::Time;
use failsim_elector_sentinel::Options;
use failsim_system::SourceLine;

use crate::secret::Credentials;
use crate::security::Security;
use crate::security::renames::Renames;
use crate::sourced::{Address, Sourced};

/// One Sentinel, which is one watcher of the scenario.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SentinelConfig {
    /// Its file. Without one it is assumed to have the first file's settings, or the defaults.
    pub file: Option<String>,
    /// Its address, if its own file or a peer's shows it.
    pub address: Option<Address>,
    /// The number of its host, from 1.
    pub host: usize,
    /// The `known-sentinel` lines with which other Sentinels list it.
    pub(crate) listed_at: Vec<SourceLine>,
    /// `sentinel myid`.
    pub id: Option<Sourced<String>>,
    /// The primary's address on its `sentinel monitor` line.
    pub primary: Option<Sourced<Address>>,
    /// `sentinel config-epoch`: the epoch in which that address became the primary's.
    pub(crate) config_epoch: Sourced<u64>,
    /// How many Sentinels must suspect the primary.
    pub quorum: Sourced<u32>,
    /// `sentinel down-after-milliseconds`.
    pub down_after: Sourced<Time>,
    /// `sentinel failover-timeout`.
    pub failover_timeout: Sourced<Time>,
    /// `sentinel parallel-syncs`.
    pub parallel_syncs: Sourced<u32>,
    /// `sentinel master-reboot-down-after-period`; zero is off.
    pub reboot_down_after: Sourced<Time>,
    /// Whether its file has `known-replica` lines, and `known-sentinel` lines.
    pub(crate) lists_replicas: bool,
    pub(crate) lists_peers: bool,
    /// `sentinel resolve-hostnames`.
    pub(crate) resolves_names: bool,
    pub(crate) security: Security,
    /// `sentinel auth-user` and `auth-pass`.
    pub(crate) credentials: Credentials,
    /// `sentinel sentinel-user` and `sentinel-pass`, or else its own `requirepass`.
    pub(crate) peer_credentials: Credentials,
    /// `sentinel rename-command`: the names under which it sends commands.
    pub(crate) renames: Renames,
}

impl SentinelConfig {
    /// The defaults of Redis 7, with the quorum of the stock sentinel.conf.
    pub(crate) fn stock() -> Self {
        let options = Options::default();
        Self {
            file: None,
            address: None,
            host: 1,
            listed_at: Vec::new(),
            id: None,
            primary: None,
            config_epoch: Sourced::stock(0),
            quorum: Sourced::stock(2),
            down_after: Sourced::stock(Time::secs(30)),
            failover_timeout: Sourced::stock(options.failover_timeout),
            parallel_syncs: Sourced::stock(options.parallel_syncs),
            reboot_down_after: Sourced::stock(options.reboot_down_after),
            lists_replicas: false,
            lists_peers: false,
            resolves_names: false,
            security: Security::stock(true),
            credentials: Credentials::default(),
            peer_credentials: Credentials::default(),
            renames: Renames::default(),
        }
    }

    /// Another Sentinel with the same settings, whose file was not given.
    pub(crate) fn lookalike(&self) -> Self {
        let security = self.security.elsewhere();
        Self {
            file: None,
            address: None,
            listed_at: Vec::new(),
            id: None,
            security,
            ..self.clone()
        }
    }

    /// Whether the two carry one `myid`, which makes each take the other's messages for its own.
    pub(crate) fn has_id_of(&self, other: &Self) -> bool {
        self.id.as_ref().zip(other.id.as_ref()).is_some_and(|(a, b)| a.value == b.value)
    }
}
