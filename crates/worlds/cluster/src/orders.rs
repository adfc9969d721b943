//! The orders that a node takes a while to carry out.

use failsim_core::{Time, View};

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
}

/// A primary's order to make way for the primary of `view`. It holds writes meanwhile.
#[derive(Clone, Copy)]
pub(crate) struct Handover {
    pub(crate) view: View,
    pub(crate) since: Time,
    pub(crate) until: Time,
}
