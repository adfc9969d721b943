//! The orders that a node takes a while to carry out.

use failsim_core::{Time, View, Watcher};

/// How far an orderly stop has got.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shutdown {
    /// The node has yet to notice.
    Ordered,
    /// It holds writes, and waits for its replicas.
    Waiting {
        since: Time,
    },
    Saving {
        until: Time,
    },
    Done,
    /// The grace period ran out first.
    Killed,
}

impl Shutdown {
    pub(crate) fn is_over(self) -> bool {
        matches!(self, Shutdown::Done | Shutdown::Killed)
    }
}

/// A stop hook that waits for the failover which it has asked of `watcher`, if any was running.
#[derive(Clone, Copy)]
pub(crate) struct RunningHook {
    pub(crate) began: Time,
    pub(crate) watcher: Option<Watcher>,
}

/// A primary's order to make way for the primary of `view`. It holds writes meanwhile.
#[derive(Clone, Copy)]
pub(crate) struct Handover {
    pub(crate) view: View,
    pub(crate) since: Time,
    pub(crate) until: Time,
}
