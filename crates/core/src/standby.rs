//! Standbys keep the replicas.

use std::cmp::{Ordering, Reverse};

use dyn_clone::DynClone;

use crate::command::Status;
use crate::ids::{Node, Set};
use crate::time::Time;

/// How replicas are kept, when a write is acknowledged, and how a replica takes over.
///
/// A node gets a fresh copy whenever it becomes the primary or restarts as one. Whatever
/// [`Standby::acknowledge`] keeps in `self` is thus that primary's memory, which only it,
/// [`Standby::deadline`] and [`Standby::mode`] see. The other methods also run on replicas and watchers,
/// so they get a fresh copy.
#[expect(unused_variables, reason = "the defaults are those of asynchronous replication")]
pub trait Standby: DynClone + Send + Sync {
    /// How far a connected replica has got when its primary's writes reach up to `head`.
    ///
    /// It must not exceed `head`, nor fall as `head` rises. A replica confirms a write as soon as that
    /// arrives, so a standby that waits for replicas should return `head`.
    fn replicated(&self, head: Time) -> Time {
        head
    }

    /// Whether a replica holds the data in memory.
    fn in_memory(&self) -> bool {
        true
    }

    /// How long a promoted replica takes to get ready for writes.
    fn load_time(&self) -> Time {
        Time::ZERO
    }

    /// How a replica catches up after its link broke.
    fn resync(&self) -> Resync {
        Resync::default()
    }

    /// How often a node syncs its log to disk, if the scenario asks for the `usual` interval.
    fn log_sync_interval(&self, usual: Time) -> Time {
        usual
    }

    /// Decides when a running primary acknowledges a write from `now` on, given the `replicas` that
    /// are receiving its writes. It is asked again whenever they may have changed.
    fn acknowledge(&mut self, now: Time, replicas: &[Replica]) -> Acknowledgement {
        Acknowledgement::After(Set::EMPTY)
    }

    /// When [`Standby::acknowledge`] must be asked again even if nothing changes. A time that has
    /// passed means never.
    fn deadline(&self) -> Time {
        Time::NEVER
    }

    /// Words, to follow the primary's name, for what [`Standby::acknowledge`] last decided. Stories
    /// tell them whenever they change.
    fn mode(&self) -> Option<&'static str> {
        None
    }

    /// What the winner of an election does before it promotes anyone.
    fn first_step(&self) -> FirstStep {
        FirstStep::Survey
    }

    /// Orders candidates for promotion, the best first: by priority, then by freshness.
    fn rank(&self, a: &Status, b: &Status) -> Ordering {
        let key = |status: &Status| (status.priority, Reverse(status.offset));
        key(a).cmp(&key(b))
    }

    /// Whether it is safe to promote `candidate`, given the `answers` to the first step so far. The
    /// candidate's own is among them.
    fn may_promote(&self, candidate: &(Node, Status), answers: &[(Node, Status)]) -> bool {
        true
    }
}

dyn_clone::clone_trait_object!(Standby);

/// A running replica that is receiving a primary's writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Replica {
    /// Which node it is.
    pub node: Node,
    /// How long a write takes to reach it.
    pub delay: Time,
}

/// When a primary acknowledges a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acknowledgement {
    /// Once each of these replicas has confirmed it, and so at once if there are none.
    After(Set<Node>),
    /// Not at present.
    Withheld,
}

/// How a takeover begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FirstStep {
    /// Ask the replicas for their status.
    Survey,
    /// Seal the nodes, the old primary too, against earlier epochs. They answer with their status.
    Seal,
}

/// Settings for reconnecting a replica and bringing it up to date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resync {
    /// The most bytes of missed writes that can be made up without a full copy.
    pub backlog: u64,
    /// How long a primary waits for more replicas before it starts a full copy.
    pub full_sync_delay: Time,
    /// How long a link may be silent before the replica drops it.
    pub link_timeout: Time,
    /// A primary drops a link once this many bytes are queued for it.
    pub buffer_limit: u64,
    /// It does so too once this many have been queued for this long.
    pub soft_buffer_limit: (u64, Time),
}

impl Default for Resync {
    fn default() -> Self {
        Resync {
            backlog: u64::MAX,
            full_sync_delay: Time::ZERO,
            link_timeout: Time::secs(60),
            buffer_limit: u64::MAX,
            soft_buffer_limit: (u64::MAX, Time::ZERO),
        }
    }
}
