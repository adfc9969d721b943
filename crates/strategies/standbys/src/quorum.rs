//! Replicas that a primary waits for: a write is acknowledged at W of N copies.
//!
//! Before a promotion, N - W + 1 nodes are sealed at the new epoch and refuse older ones from then
//! on. Any W nodes include a sealed one, so the old primary can acknowledge nothing more, and the
//! sealed node with the latest data has all that it ever did acknowledge.

use std::cmp::Ordering;

use failsim_core::{
    About, Assumption, Problem, Promise, Registration, Setup, Standby, Status, Strategy, Time,
    ensure, majority,
};
use schemars::JsonSchema;
use serde::Deserialize;

inventory::submit!(Registration::standby::<Quorum>());

#[derive(Clone)]
struct Quorum {
    copies: usize,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Options {
    /// W: how many nodes, the primary among them, must have a write on disk before it is
    /// acknowledged. By default a majority.
    copies: Option<usize>,
}

impl Strategy for Quorum {
    const ABOUT: About = About {
        needs_real_nodes: true,
        assumes: &[Assumption::LogPersistence, Assumption::UniqueEpochs, Assumption::NothingUndone],
        promises: &[Promise::NoLoss],
        ..About::new("quorum", "Replicas that the primary waits for, and that a takeover seals")
    };
    type Options = Options;

    fn new(options: Options, setup: &Setup) -> Result<Self, Problem> {
        let (copies, nodes) = (options.copies.unwrap_or(majority(setup.nodes)), setup.nodes);
        ensure(
            (1..=nodes).contains(&copies),
            "copies",
            format!("must be from 1 to {nodes}, the number of nodes"),
        )?;
        Ok(Quorum { copies })
    }
}

impl Standby for Quorum {
    fn reach(&self, head: Time) -> Time {
        head
    }

    fn in_memory(&self) -> bool {
        true
    }

    fn write_quorum(&self) -> Option<usize> {
        Some(self.copies)
    }

    fn rank(&self, a: &Status, b: &Status) -> Ordering {
        (b.data_epoch, b.offset).cmp(&(a.data_epoch, a.offset))
    }
}
