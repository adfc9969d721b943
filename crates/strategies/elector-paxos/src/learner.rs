//! The learner: finds out what was chosen.

use failsim_core::{Set, Watcher};

use crate::acceptor::Proposal;

/// Counts acceptances of the highest proposal seen. If a lower one was chosen, the higher one
/// names the same winner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Learner {
    highest: Option<Proposal>,
    acceptors: Set<Watcher>,
}

impl Learner {
    /// The proposal that it knows a quorum to have accepted, unless it has heard of a higher one since.
    pub(crate) fn chosen(&self, quorum: usize) -> Option<Proposal> {
        self.highest.filter(|_| self.acceptors.len() >= quorum)
    }

    /// Notes an acceptance. Returns whether it is the one that completes a quorum.
    pub(crate) fn hear(&mut self, from: Watcher, proposal: Proposal, quorum: usize) -> bool {
        if self.highest < Some(proposal) {
            *self = Learner { highest: Some(proposal), acceptors: Set::EMPTY };
        }
        if self.highest != Some(proposal) || self.acceptors.contains(from) {
            return false;
        }
        self.acceptors.insert(from);
        self.acceptors.len() == quorum
    }
}
