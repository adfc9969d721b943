//! The acceptor: the only role whose memory matters, and so the one that survives a crash.

use failsim_core::{Epoch, Watcher};

/// Orders proposals. The proposer's identity breaks ties, so no two proposers share a ballot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Ballot {
    /// The decision that it is about. A later epoch outranks all of an earlier one.
    pub(crate) epoch: Epoch,
    pub(crate) round: u32,
    pub(crate) proposer: Watcher,
}

/// A ballot with the winner that it would make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Proposal {
    pub(crate) ballot: Ballot,
    pub(crate) winner: Watcher,
}

/// Keeps only the latest epoch. Refusing all earlier ones is safe, and they no longer matter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Acceptor {
    promised: Ballot,
    accepted: Option<Proposal>,
}

impl Acceptor {
    /// Promises to refuse lower ballots, and returns what it has accepted in this epoch.
    /// A refusal names the ballot to beat.
    pub(crate) fn prepare(&mut self, ballot: Ballot) -> Result<Option<Proposal>, Ballot> {
        if ballot < self.promised {
            return Err(self.promised);
        }
        self.promised = ballot;
        Ok(self.accepted.filter(|accepted| accepted.ballot.epoch == ballot.epoch))
    }

    pub(crate) fn accept(&mut self, proposal: Proposal) -> Result<(), Ballot> {
        self.prepare(proposal.ballot)?;
        self.accepted = Some(proposal);
        Ok(())
    }
}
