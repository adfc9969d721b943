//! What a watcher can do to its own node, under an elector whose watchers [supervise](crate::About::supervises).

use crate::command::Epoch;
use crate::ids::{Node, Set};
use crate::network::Life;
use crate::time::Time;

/// An order of a watcher to its own node. It crosses no network, and works on a dead node too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supervision {
    /// Change nothing.
    Inspect,
    /// Start in the role that it had. This fails while a fault keeps it down.
    Start,
    /// Take no more writes, wait for the replicas to have them all, and exit.
    Stop,
    /// Exit at once.
    Kill,
    /// Become the primary of this epoch.
    Promote(Epoch),
    /// Be a replica of this node, or of nobody.
    Follow(Option<Node>),
    /// As a primary, make each write wait for these replicas.
    Await(Awaited),
    /// Give up the writes that this node lacks.
    Rewind(Node),
    /// Give up all data.
    Wipe,
    /// Set the host's watchdog, or turn it off.
    Watchdog(Option<Watchdog>),
    /// The watcher was [told to stop](crate::Protocol::on_stop_order), and has finished.
    Exit,
}

/// The replicas that must confirm a write before it is acknowledged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Awaited {
    /// How many. With none, no write waits.
    pub count: usize,
    /// Those whose confirmation counts.
    pub among: Set<Node>,
}

/// A timer that resets a host unless it is set again first. It outlives the watcher that set it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watchdog {
    /// How long until it fires.
    pub timeout: Time,
    /// How long the host is then away.
    pub reboot_time: Time,
}

/// A node as its own watcher finds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NodeReport {
    /// The state of its process.
    pub life: Life,
    /// Whether it is alive, and not yet ready for clients.
    pub is_starting: bool,
    /// Whether it is shutting down, and so no longer takes clients.
    pub is_stopping: bool,
    /// Whether it runs as a primary, or would start as one.
    pub is_primary: bool,
    /// The node that it is set to follow.
    pub source: Option<Node>,
    /// Whether that node has turned it away, for holding writes that it lacks.
    pub has_diverged: bool,
    /// Whether it has any data.
    pub has_data: bool,
    /// The epoch of the primary whose history it holds.
    pub data_epoch: Epoch,
    /// How many bytes of writes its data reflects.
    pub position: u64,
    /// The replicas that its writes wait for.
    pub awaited: Awaited,
    /// The replicas that it lists. One that has fallen silent stays for a while.
    pub replicas: Set<Node>,
    /// Those of them that are receiving its writes.
    pub receiving: Set<Node>,
}
