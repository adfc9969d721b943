//! What a scenario can set.

use failsim_core::{About, Node, Problem, Promise, Set, Setup, Strategy, Time, ensure, majority};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Sentinel;
use crate::denials::{Denial, Denied};

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Options {
    /// How many Sentinels must find the primary down. A leader also needs this many votes, and
    /// never fewer than a majority. By default a majority of the watchers.
    quorum: Option<u32>,
    /// Limits each step of a failover. After standing or voting, a Sentinel waits twice this long
    /// before it stands again.
    pub(crate) failover_timeout: Time,
    /// How many replicas are repointed to the new primary at a time.
    pub(crate) parallel_syncs: u32,
    /// `master-reboot-down-after-period`: how soon a restarted primary must answer a ping. Zero
    /// turns it off.
    pub(crate) reboot_down_after: Time,
    /// Whether the nodes reject Sentinel's orders, as when `CONFIG` is renamed or forbidden.
    pub(crate) reconfiguration_fails: bool,
    /// Whether this Sentinel lacks the nodes' password, and so gets only errors from them.
    pub(crate) locked_out: bool,
    /// Whether this Sentinel has a copied `myid`. Those that do ignore one another.
    pub(crate) shared_id: bool,
    /// What single processes refuse, each as `{ by = "node-2", to = ["watcher-1"], requests = ["info"] }`.
    /// The requests are discovery, ping, info, subscribe, publish, reconfigure and vote.
    denied: Vec<Denial>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            quorum: None,
            failover_timeout: Time::secs(180),
            parallel_syncs: 1,
            reboot_down_after: Time::ZERO,
            reconfiguration_fails: false,
            locked_out: false,
            shared_id: false,
            denied: Vec::new(),
        }
    }
}

impl Options {
    pub(crate) fn quorum(&self) -> usize {
        self.quorum.unwrap_or(1) as usize
    }
}

impl Strategy for Sentinel {
    const ABOUT: About = About {
        needs_real_nodes: true,
        promises: &[Promise::Agreement],
        steps: crate::steps::WORDS,
        ..About::new("sentinel", "Redis and Valkey Sentinel, with their own timers and rules")
    };
    type Options = Options;

    /// A quorum above the number of watchers is accepted, as real Sentinels accept it.
    fn new(mut options: Options, setup: &Setup) -> Result<Self, Problem> {
        let quorum = *options.quorum.get_or_insert(majority(setup.watchers) as u32);
        ensure(quorum > 0, "quorum", "must be at least 1")?;
        ensure(options.failover_timeout > Time::ZERO, "failover_timeout", "must be above zero")?;
        let denials = Denied::of_all(&std::mem::take(&mut options.denied), setup)?.into();
        Ok(Sentinel {
            options,
            denials,
            denied: Denied::default(),
            down_after: Time::ZERO,
            epoch: 0,
            vote_epoch: 0,
            known_nodes: Set::EMPTY,
            known_peers: Set::EMPTY,
            primary: Node::default(),
            nodes: Vec::new(),
            peers: Vec::new(),
            is_odown: false,
            vote: None,
            attempted_at: Time::LONG_AGO,
            barred_by: None,
            has_lacked_replica: false,
            failover: None,
            last_tick: Time::ZERO,
            tilt_since: None,
        })
    }
}
