//! What a fault leaves to whoever runs the processes.

use crate::command::Instruction;
use crate::ids::{Node, Watcher};
use crate::time::Time;

/// Whom a node is told to follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Whichever node is the primary then.
    Primary,
    /// This one.
    Node(Node),
}

/// A part of a fault that is no change to the network, and that the world must carry out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Pass an operator's instruction on to a running watcher.
    Instruct(Watcher, Instruction),
    /// Have a node hold its clients' writes for so long.
    HoldWrites(Node, Time),
    /// Run the hook that comes before the primary's shutdown, and
    /// [report](super::FaultSchedule::hook_ended) when it has ended.
    RunHook(Node),
    /// Have a node stop in an orderly way, and [report](super::FaultSchedule::exited) when it has.
    Shutdown(Node),
    /// Have a node that is about to start follow another.
    Follow(Node, Source),
    /// Give a node that is about to start a new address.
    Move(Node),
}
