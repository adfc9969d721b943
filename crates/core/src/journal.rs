//! The record of one run, kept only on request. Traces and property checks read it.

use crate::command::{Epoch, View};
use crate::ids::{Node, Watcher};
use crate::strategy::Target;
use crate::time::Time;

/// Everything that happened in a run, in order.
pub type Journal = Vec<(Time, Event)>;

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
    /// A watcher sent a message of its elector's protocol to another.
    Sent { from: Watcher, to: Watcher, message: String },
    /// A watcher passed a step that its elector has a name for.
    Step { watcher: Watcher, name: &'static str },
    /// A rule kept a watcher from failing over.
    Blocked { watcher: Watcher, rule: &'static str },
    /// A watcher began a failover.
    Begun { watcher: Watcher },
    /// A watcher won the right to promote in an epoch.
    Won { watcher: Watcher, epoch: Epoch },
    /// A watcher gave that right up.
    Resigned { watcher: Watcher },
    /// A watcher died.
    Died { watcher: Watcher },
    /// A node became the primary of an epoch.
    Promoted { view: View },
    /// A primary became a replica.
    Demoted { node: Node },
    /// A watcher began to tell clients of another primary.
    Advertised { watcher: Watcher, view: View },
}
