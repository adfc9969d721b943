//! What Sentinels send one another.

use failsim_core::{Epoch, Node, View, Watcher};

pub(crate) type Context<'a> = failsim_core::Context<'a, Message>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Message {
    Hello {
        epoch: Epoch,
        view: View,
        shared_id: bool,
    },
    HelloReceived,
    /// `SENTINEL IS-MASTER-DOWN-BY-ADDR`.
    IsDown {
        primary: Node,
        epoch: Epoch,
        wants_vote: bool,
    },
    Verdict {
        is_down: bool,
        vote: Option<(Watcher, Epoch)>,
    },
}
