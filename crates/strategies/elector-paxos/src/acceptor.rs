//! The acceptor: the only role whose memory matters, and so the one that survives a crash.

use failsim_core::{Epoch, Watcher};

/// Orders proposals. The proposer's identity breaks ties, so no two proposers share a ballot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Ballot {
    pub(crate) round: u64,
    pub(crate) proposer: Watcher,
}

/// Who should win an epoch. A later epoch outranks every ballot of an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Proposal {
    pub(crate) epoch: Epoch,
    pub(crate) ballot: Ballot,
    pub(crate) winner: Watcher,
}

/// Keeps only the highest proposal. Refusing earlier epochs is safe, and they no longer matter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Acceptor {
    pub(crate) promised: Ballot,
    pub(crate) accepted: Option<Proposal>,
}

impl Acceptor {
    /// Promises to refuse lower ballots in every epoch, and returns what it has accepted.
    /// A refusal names the ballot to beat.
    pub(crate) fn prepare(&mut self, ballot: Ballot) -> Result<Option<Proposal>, Ballot> {
        if ballot < self.promised {
            return Err(self.promised);
        }
        self.promised = ballot;
        Ok(self.accepted)
    }

    pub(crate) fn accept(&mut self, proposal: Proposal) -> Result<(), Ballot> {
        if self.prepare(proposal.ballot)? > Some(proposal) {
            return Err(self.promised);
        }
        self.accepted = Some(proposal);
        Ok(())
    }
}
