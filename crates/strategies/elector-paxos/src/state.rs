//! What one watcher keeps, and what watchers send one another.

use failsim_core::{Epoch, Set, Time, View, Watcher};

use crate::acceptor::{Acceptor, Ballot, Proposal};
use crate::learner::Learner;

pub(crate) type Context<'a> = failsim_core::Context<'a, Message>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Message {
    Prepare {
        ballot: Ballot,
        against: View,
    },
    Promise {
        ballot: Ballot,
        accepted: Option<Proposal>,
    },
    Accept(Proposal),
    Accepted(Proposal),
    Refuse {
        ballot: Ballot,
        promised: Ballot,
    },
    /// The view whose primary the sender suspects, if any.
    Suspicion(Option<View>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Paxos<const MULTI: bool> {
    pub(crate) quorum: usize,
    pub(crate) answer_timeout: Time,
    pub(crate) backoff: Time,
    pub(crate) promotion_timeout: Time,
    pub(crate) acceptor: Acceptor,
    /// Its own latest ballot. It survives a crash, so that none is used twice.
    pub(crate) ballot: Ballot,
    /// The highest ballot that it has been refused for.
    pub(crate) rival: Ballot,
    pub(crate) learner: Learner,
    /// The highest epoch that it knows to be decided.
    pub(crate) decided: Epoch,
    pub(crate) phase: Phase,
    pub(crate) failures: u32,
    pub(crate) leadership: Option<Leadership>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    Idle,
    /// Will prepare when its timer rings, unless a decision comes first.
    Waiting,
    Preparing {
        promised: Set<Watcher>,
        highest: Option<Proposal>,
    },
    Accepting,
    /// Gives the winner of this epoch time to promote.
    Deferring(Epoch),
}

/// A ballot that a majority has promised, and that may serve for further epochs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Leadership {
    /// The last epoch that was taken when the promises came, or proposed since.
    pub(crate) used: Epoch,
    /// The watchers that suspect the primary of `doubted`.
    pub(crate) suspecting: Set<Watcher>,
    pub(crate) doubted: View,
}
