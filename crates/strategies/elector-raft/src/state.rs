//! What one watcher keeps, and what watchers send one another.

use failsim_core::{Epoch, Set, Time, View, Watcher};

pub(crate) type Context<'a> = failsim_core::Context<'a, Message>;

pub(crate) type Term = u64;

/// The last entry of a log. The greater of two is the fresher.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Entry {
    pub(crate) term: Term,
    pub(crate) index: u64,
    /// The epoch of the latest decision up to here.
    pub(crate) epoch: Epoch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Message {
    RequestVote {
        term: Term,
        last: Entry,
        is_trial: bool,
    },
    Vote {
        term: Term,
        is_trial: bool,
    },
    Append {
        term: Term,
        last: Entry,
    },
    /// Also names the view whose primary its sender suspects.
    Appended {
        term: Term,
        last: Entry,
        suspects: Option<View>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// With its leader, if it has heard of one in this term.
    Follower(Option<Watcher>),
    /// A trial is a pre-vote, for the next term.
    Candidate {
        votes: Set<Watcher>,
        is_trial: bool,
    },
    Leader(Leader),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Raft {
    pub(crate) rules: Rules,
    // These three survive a crash.
    pub(crate) term: Term,
    pub(crate) vote: Option<Watcher>,
    pub(crate) last: Entry,

    pub(crate) role: Role,
    pub(crate) heard_leader_at: Time,
    /// When its log last grew, which is when it last saw the lease renewed.
    pub(crate) appended_at: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Leader {
    /// The followers that suspect the primary of `suspected_view`.
    pub(crate) suspecting: Set<Watcher>,
    pub(crate) suspected_view: View,
    pub(crate) decision: Option<Decision>,
    /// The followers that have answered since the quorum was last checked.
    pub(crate) answered: Set<Watcher>,
    pub(crate) checked_at: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Decision {
    Replicating { entry: Entry, holders: Set<Watcher> },
    Committed { entry: Entry, at: Time },
}

impl Raft {
    pub(crate) fn under(rules: Rules) -> Raft {
        Raft {
            rules,
            term: 0,
            vote: None,
            last: Entry::default(),
            role: Role::Follower(None),
            heard_leader_at: Time::LONG_AGO,
            appended_at: Time::ZERO,
        }
    }
}

impl Leader {
    pub(crate) fn new(checked_at: Time) -> Leader {
        Leader {
            suspecting: Set::EMPTY,
            suspected_view: View::default(),
            decision: None,
            answered: Set::EMPTY,
            checked_at,
        }
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.decision.is_none() && self.suspecting.is_empty()
    }
}

/// The options, checked and complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Rules {
    pub(crate) quorum: usize,
    pub(crate) election_timeout: Time,
    pub(crate) election_spread: Time,
    pub(crate) heartbeat: Time,
    pub(crate) pre_vote: bool,
    pub(crate) check_quorum: bool,
    pub(crate) lease: Option<Time>,
    pub(crate) promotion_timeout: Time,
    pub(crate) first_leader: Option<Watcher>,
}
