//! What one cluster keeps in the store.

use failsim_core::{Epoch, Node, Set};

/// Numbers the leases that the store has granted.
pub(crate) type Lease = u32;

/// All keys at one revision. A member goes by the name of its node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Keys {
    pub(crate) revision: u32,
    pub(crate) leader: Option<Leader>,
    /// How often the leader key has been created since the run began.
    pub(crate) epoch: Epoch,
    /// `status`: the position that a leader last published.
    pub(crate) position: u64,
    /// `history`: the epoch of the data of the last leader that ran as a primary.
    pub(crate) timeline: Epoch,
    /// `members/`: those that have a key, those whose PostgreSQL is running, and those tagged `nosync`.
    pub(crate) members: Set<Node>,
    pub(crate) running: Set<Node>,
    pub(crate) nosync: Set<Node>,
    /// `failsafe`: the members that a leader last listed.
    pub(crate) failsafe: Set<Node>,
    pub(crate) sync: Option<SyncState>,
    /// `failover`.
    pub(crate) switchover: Option<Switchover>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Leader {
    pub(crate) node: Node,
    pub(crate) lease: Lease,
}

/// Who is known to have every acknowledged commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SyncState {
    pub(crate) leader: Node,
    pub(crate) standbys: Set<Node>,
    /// How many of the others a candidate must find not to be ahead of it.
    pub(crate) quorum: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Switchover {
    /// None if there was no leader.
    pub(crate) from: Option<Node>,
    pub(crate) to: Node,
}

impl Keys {
    pub(crate) fn leader_node(&self) -> Option<Node> {
        self.leader.map(|leader| leader.node)
    }
}

impl SyncState {
    pub(crate) fn alone(leader: Node) -> SyncState {
        SyncState { leader, standbys: Set::EMPTY, quorum: 0 }
    }

    pub(crate) fn members(&self) -> Set<Node> {
        self.standbys | Set::only(self.leader)
    }
}
