//! What travels between processes.

use super::queue::Queue;
use crate::command::{Command, Epoch, Reply};
use crate::ids::{Process, Watcher};
use crate::random::Rng;
use crate::supervision::Supervision;
use crate::time::Time;

/// A connection that a watcher has opened. It is never mistaken for a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Connection {
    pub(super) index: u16,
    pub(super) generation: u16,
}

/// Names one of a watcher's further timers. Declare each as a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timer(pub u32);

/// Any timer of a watcher but its main one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Alarm {
    Named(Timer),
    /// The sync with this number is complete.
    Synced(u64),
    /// The right to promote in this epoch is over.
    RightExpires(Epoch),
}

#[derive(Clone)]
pub(super) struct Packet<M> {
    pub(super) from: Process,
    pub(super) to: Process,
    pub(super) via: Option<Connection>,
    /// What a trace knows it by, or 0.
    pub(super) tag: u32,
    pub(super) body: Body<M>,
}

impl<M> Packet<M> {
    #[inline(always)]
    pub(super) fn new(from: Process, to: Process, via: Option<Connection>, body: Body<M>) -> Self {
        Packet { from, to, via, tag: 0, body }
    }
}

// A tag of its own is quicker to match than one hidden in a field.
#[repr(u8)]
#[derive(Clone)]
pub(super) enum Body<M> {
    /// Names its author, since a node may have relayed it.
    Message(Watcher, M),
    /// From a member of the store.
    Answer(M),
    Supervise(Supervision),
    NodeChanged,
    StopOrder,
    Timer,
    Alarm(Alarm),
    ReadClock,
    Clock(Time),
    Lease(Time),
    Command(Command),
    Reply(Reply),
    Subscribe,
    Publish(M),
    /// The sender's kernel tries a stalled connection again.
    Retry,
    Reset,
}

/// The packets and timers that are on their way.
pub(super) struct InFlight<M> {
    pub(super) queue: Queue<Packet<M>>,
    /// Decides delays and losses. The protocol draws from it too.
    pub(super) rng: Rng,
}
