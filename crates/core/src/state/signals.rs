//! What the watchers and the world have yet to hear from one another.

use crate::command::{Epoch, Instruction};
use crate::ids::{Process, Set, Watcher};
use crate::time::Time;

/// News from the watchers that the world must act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Report {
    /// A watcher has begun a failover.
    Begun(Watcher),
    /// A watcher has won an epoch.
    Won(Watcher, Epoch),
    /// A watcher wants a process probed, besides the primary.
    Watching(Watcher, Process),
    /// A watcher's view, or a node's role or seal, has changed.
    Changed,
}

/// What kind of time has been skipped.
#[derive(Clone, Copy)]
pub(crate) enum Skip {
    Rest,
    Wait,
}

#[derive(Default)]
pub(crate) struct Signals {
    /// For the world.
    pub(crate) reports: Vec<Report>,
    /// What operators have asked of watchers.
    pub(crate) instructions: Vec<(Watcher, Instruction)>,
    /// The watchers that have yet to hear that their own node has changed.
    pub(crate) nudged: Set<Watcher>,
    /// The last skip, if the elector has yet to hear of it, and how long it was.
    pub(crate) skip: Option<Skip>,
    pub(crate) last_skip: Time,
}

impl Signals {
    pub(super) fn reset(&mut self) {
        self.reports.clear();
        self.instructions.clear();
        (self.nudged, self.skip) = (Set::EMPTY, None);
    }
}
