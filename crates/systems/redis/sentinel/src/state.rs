//! What one Sentinel keeps.

use std::sync::Arc;

use failsim_core::{
    About, Epoch, FailoverStep, Node, Problem, Promise, Set, Setup, Strategy, Time, Watcher, ensure,
};

use crate::denials::Denied;
use crate::instance::Instance;
use crate::link::Link;
use crate::main_thread::MainThread;
use crate::options::Options;

#[derive(Clone)]
pub(crate) struct Sentinel {
    pub(crate) options: Options,
    pub(crate) quorum: usize,
    /// What each watcher is denied, and what this one is.
    pub(crate) denials: Arc<[Denied]>,
    pub(crate) denied: Denied,
    /// The detector's patience, from which several other limits follow.
    pub(crate) down_after: Time,

    // These are in its config file, and survive a crash.
    pub(crate) epoch: Epoch,
    pub(crate) vote_epoch: Epoch,
    pub(crate) known_nodes: Set<Node>,
    pub(crate) known_peers: Set<Watcher>,
    pub(crate) thread: MainThread,

    /// The node that it monitors. A leader names the new one to clients before it switches.
    pub(crate) primary: Node,
    pub(crate) nodes: Vec<Instance>,
    pub(crate) peers: Vec<Peer>,
    pub(crate) is_odown: bool,
    pub(crate) vote: Option<Watcher>,
    /// When it last stood, or voted for another. It may stand again two failover timeouts later.
    pub(crate) attempted_at: Time,
    /// What that wait is put down to.
    pub(crate) barred_by: Option<Rule>,
    /// Whether an attempt to replace this primary has found no replica to promote.
    pub(crate) has_lacked_replica: bool,
    /// Whether an operator has made it forget its peers.
    pub(crate) was_reset: bool,
    pub(crate) failover: Option<Failover>,
    pub(crate) last_tick: Time,
    pub(crate) tilt_since: Option<Time>,
    /// When its answer to peers that ask about the primary last changed.
    pub(crate) verdict_changed_at: Time,
}

/// What one Sentinel has heard from another.
#[derive(Clone)]
pub(crate) struct Peer {
    pub(crate) link: Link,
    pub(crate) says_down: bool,
    pub(crate) vote: Option<(Watcher, Epoch)>,
    pub(crate) replied_at: Time,
}

#[derive(Clone, Copy)]
pub(crate) struct Failover {
    pub(crate) epoch: Epoch,
    pub(crate) step: Step,
    pub(crate) step_began: Time,
    pub(crate) occasion: Occasion,
}

impl Failover {
    pub(crate) fn awaits_handover(self) -> bool {
        self.occasion == Occasion::Coordinated && matches!(self.step, Step::Confirming(_))
    }
}

/// Why a Sentinel starts a failover.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Occasion {
    Odown,
    /// An operator's order, which needs no votes.
    Forced,
    /// Valkey's `SENTINEL FAILOVER COORDINATED`, which needs votes but no ODOWN.
    Coordinated,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Step {
    Electing,
    Selecting,
    Promoting(Node),
    Confirming(Node),
    Repointing(Node),
    Finished(Node),
}

/// How far a Sentinel has got, and what stops it there.
pub(crate) type Rule = (FailoverStep, &'static str);

impl Strategy for Sentinel {
    const ABOUT: About = About {
        needs_real_nodes: true,
        promises: &[Promise::Agreement],
        short_timers: &[("failover_timeout", "2s")],
        steps: crate::steps::WORDS,
        ..About::new("sentinel", "Redis and Valkey Sentinel, with their own timers and rules")
    };
    type Options = Options;

    /// A quorum above the number of watchers is accepted, as real Sentinels accept it.
    fn new(mut options: Options, setup: &Setup) -> Result<Self, Problem> {
        let quorum = options.quorum_among(setup.watchers);
        ensure(quorum > 0, "quorum", "must be at least 1")?;
        ensure(options.failover_timeout > Time::ZERO, "failover_timeout", "must be above zero")?;
        let denials = Denied::of_all(&std::mem::take(&mut options.denied), setup)?.into();
        Ok(Sentinel {
            options,
            quorum,
            denials,
            denied: Denied::default(),
            down_after: Time::ZERO,
            epoch: 0,
            vote_epoch: 0,
            known_nodes: Set::EMPTY,
            known_peers: Set::EMPTY,
            thread: MainThread::default(),
            primary: Node::default(),
            nodes: Vec::new(),
            peers: Vec::new(),
            is_odown: false,
            vote: None,
            attempted_at: Time::LONG_AGO,
            barred_by: None,
            has_lacked_replica: false,
            was_reset: false,
            failover: None,
            last_tick: Time::ZERO,
            tilt_since: None,
            verdict_changed_at: Time::LONG_AGO,
        })
    }
}
