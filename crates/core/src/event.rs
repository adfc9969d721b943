//! The events of a run, for traces and property checks. None is built unless there is an observer.

use std::any::Any;
use std::fmt::Debug;

use crate::command::{Epoch, View};
use crate::detector::Target;
use crate::ids::{Client, Node, Process, Store, Watcher};
use crate::network::{Activity, Life};
use crate::outcome::{Loss, Reconciled};
use crate::time::Time;

/// Is told what happens in a run, in order. It cannot change the run.
pub trait Observer: Any + Send {
    /// Something has happened.
    fn see(&mut self, at: Time, event: Event);

    /// A message has been sent. Returns a tag by which its receipt is told, or 0 if it need not be.
    fn sent(&mut self, at: Time, message: Message) -> u32;

    /// The message with this tag has been read. That happens at most once.
    fn received(&mut self, _at: Time, _tag: u32) {}

    /// The message with this tag will never be read. Not every such message is told of.
    fn dropped(&mut self, _tag: u32) {}

    /// Whether the elector's invariants are to be judged after every step, which takes time.
    fn wants_invariants(&self) -> bool {
        false
    }
}

/// A message between two processes.
#[derive(Clone, Copy)]
pub struct Message<'a> {
    /// Its sender.
    pub from: Process,
    /// Its receiver, if it arrives.
    pub to: Process,
    /// What it says.
    pub content: &'a dyn Debug,
    /// Whether such messages flow in a healthy cluster too, as heartbeats do.
    pub is_routine: bool,
    /// Whether it is the network's copy of the message that was told of just before.
    pub is_duplicate: bool,
}

/// Everything that happened in a run, in order.
pub type Journal = Vec<(Time, Event)>;

impl Observer for Journal {
    fn wants_invariants(&self) -> bool {
        true
    }

    fn see(&mut self, at: Time, event: Event) {
        self.push((at, event));
    }

    fn sent(&mut self, at: Time, Message { from, to, content, is_routine, .. }: Message) -> u32 {
        if let (Process::Watcher(from), Process::Watcher(to), false) = (from, to, is_routine) {
            self.see(at, Event::Sent { from, to, message: format!("{content:?}") });
        }
        0
    }
}

/// What a fault does to links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    /// They drop everything.
    Cut,
    /// They take longer.
    Slow,
    /// They drop more.
    Lossy,
}

/// Something that happened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's sentence explains its fields")]
pub enum Event {
    /// The scenario's fault at `index` began.
    FaultBegan { index: usize },
    /// The scenario's fault at `index` ended.
    FaultEnded { index: usize },
    /// A watcher began, or ceased, to suspect a target.
    Suspicion { watcher: Watcher, target: Target, suspected: bool },
    /// A watcher sent another a message that is not routine. Only a [`Journal`] tells it this way.
    Sent { from: Watcher, to: Watcher, message: String },
    /// A watcher passed a step that its elector has a name for.
    Step { watcher: Watcher, name: &'static str },
    /// A watcher's rule began to hold the failover up, in place of any other.
    Blocked { watcher: Watcher, rule: &'static str },
    /// That rule no longer did, and neither did another.
    Unblocked { watcher: Watcher },
    /// An operator told a watcher to fail over.
    Ordered { watcher: Watcher },
    /// An operator told a watcher to forget its replicas and peers.
    Reset { watcher: Watcher },
    /// A watcher began a failover.
    Begun { watcher: Watcher },
    /// A watcher asked for votes, before any failover had to begin.
    Stood { watcher: Watcher },
    /// A watcher gave its vote.
    Voted { watcher: Watcher, candidate: Watcher },
    /// A watcher won the right to promote in an epoch.
    Won { watcher: Watcher, epoch: Epoch },
    /// A watcher gave that right up, or it expired.
    Resigned { watcher: Watcher },
    /// For the first time in the run, the watchers' states broke one of the elector's invariants.
    InvariantBroken { name: &'static str },
    /// For the first time in the run, they met one that must hold sometimes.
    InvariantReached { name: &'static str },
    /// A watcher died.
    Died { watcher: Watcher },
    /// A node became the primary of an epoch.
    Promoted { view: View },
    /// A primary became a replica.
    Demoted { node: Node },
    /// A source dropped a replica's link, since too much was queued for it.
    Overflowed { node: Node, source: Node },
    /// A watcher began to tell clients of another primary.
    Advertised { watcher: Watcher, view: View },
    /// A member of the store has taken a step. The words follow its name.
    StoreStep { store: Store, words: &'static str },

    // Only a full trace has the rest.
    /// Some directed links began, or ceased, to be cut, slow or lossy.
    Links { harm: Harm, links: Vec<(Process, Process)>, began: bool },
    /// A fault or a setting began, or ceased, to make a process's clock run fast, or slow if the figure is negative.
    Drifted { process: Process, parts_per_million: i64, began: bool },
    /// A process stopped, or went on.
    Became { process: Process, life: Life },
    /// A process was told to shut down.
    Stopping { process: Process },
    /// Whatever runs a node did something of its own. The words follow the node's name.
    Supervised { node: Node, words: &'static str },
    /// A running node turned to something else.
    Busy { node: Node, activity: Activity },
    /// A node that starts again was set to follow another, or itself as the primary.
    Configured { node: Node, source: Node },
    /// A node came back at an address that no watcher knows, or a watcher learned of that address.
    Moved { node: Node, is_known: bool },
    /// In a world without nodes, something happened to the primary. The words follow "the primary".
    Role { words: &'static str },
    /// A node began to accept writes.
    Writable { node: Node },
    /// A node stopped accepting writes, or has a new rule against it while it is a running primary.
    Unwritable { node: Node, rule: Option<&'static str> },
    /// A watcher's share of the lease reached a node. It lasts until the node's own clock reads `until`.
    Granted { watcher: Watcher, node: Node, until: Time },
    /// A primary's standby changed how it acknowledges writes. The words follow the node's name.
    Mode { node: Node, words: &'static str },
    /// A replica's link came up, after a full copy or not.
    Synced { node: Node, source: Node, is_full: bool },
    /// A client turned to another node.
    Turned { client: Client, node: Node },
    /// A node began to acknowledge a client's writes.
    Served { client: Client, node: Node },
    /// A client's writes began to fail, or to fail for another reason.
    Refused { client: Client, reason: &'static str },
    /// A client, or a world without any, had no write acknowledged: until a time, or to the end.
    Outage { client: Option<Client>, from: Time, until: Option<Time> },
    /// At the end of the run, some acknowledged writes were missing.
    Lost(Loss),
    /// What the reconciler did when a deposed primary rejoined. It is worked out at the end of the run.
    Reconciled { node: Node, at: Time, writes: Reconciled },
}
