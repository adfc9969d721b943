//! The few commands through which watchers act on nodes, whatever their elector.

use crate::ids::{Node, Set};
use crate::time::Time;

/// Numbers the failovers. The first primary is that of epoch 0.
pub type Epoch = u64;

/// A belief about who the primary is. Of two views the greater is the newer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct View {
    /// The epoch in which the primary was promoted.
    pub epoch: Epoch,
    /// The primary.
    pub primary: Node,
}

/// What a watcher can ask of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// Answer [`Reply::Pong`]. Watchers answer this one too.
    Ping,
    /// Answer [`Reply::Status`].
    Status,
    /// Take no more writes and no orders from epochs before this one. Answer [`Reply::Status`].
    Seal(Epoch),
    /// If this view is newer than the node's, be promoted or follow as it says. Answer
    /// [`Reply::Status`] either way.
    Adopt(View),
    /// Be promoted or follow as this view says, however old it is, and close the connections of
    /// all other watchers and clients. There is no answer.
    Impose(View),
    /// As the primary, hold writes until the view's primary has them all, and then swap roles with
    /// it. Writes stay held until this view is adopted or imposed, or the time is over. There is no answer.
    HandOver(View, Time),
}

/// What an operator can ask of a watcher.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    /// Fail over, without an election and without telling the primary.
    FailOver,
    /// Have the primary hand over to a replica.
    HandOver,
    /// Forget the replicas and peers that it has discovered.
    Reset,
    /// Stop its node in an orderly way, and exit. Only a watcher that supervises is told.
    Stop,
}

/// What a node answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    /// It is alive.
    Pong,
    /// It is alive, and still loading its data.
    Loading,
    /// It has passed a published message on.
    Done,
    /// What it knows of itself.
    Status(Status),
}

/// What a node knows of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    /// Whom it follows; itself, if it takes itself for the primary.
    pub view: View,
    /// The state of its replication link.
    pub uplink: Uplink,
    /// The epoch at which it is sealed, or 0.
    pub seal: Epoch,
    /// The epoch of the primary whose history it holds.
    pub data_epoch: Epoch,
    /// How many writes its data reflects.
    pub offset: u64,
    /// False if a restart has made it forget whose history it holds, and it has not synced since.
    pub knows_history: bool,
    /// Lower is preferred for promotion, and 0 is never promoted.
    pub priority: u32,
    /// Random, and drawn anew at each start of the process.
    pub run_id: u32,
    /// The replicas that are attached to it.
    pub replicas: Set<Node>,
}

/// The state of a replica's link to its primary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uplink {
    /// The node is a primary and has none.
    None,
    /// Up, as far as the replica can tell.
    Up,
    /// Down for this long.
    Down(Time),
    /// Not up at any time since the node started or was demoted.
    NeverUp,
}
