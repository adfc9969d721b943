//! Replicas that a primary waits for: a write is acknowledged at W of N copies.
//!
//! Before a promotion, N - W + 1 nodes are sealed at the new epoch and refuse older ones from then
//! on. Any W nodes include a sealed one, so the old primary can acknowledge nothing more, and the
//! sealed node with the latest data has all that it ever did acknowledge.

use std::cmp::Ordering;

use failsim_core::{
    About, Acknowledgement, Assumption, FirstStep, Node, Problem, Promise, Registration, Replica,
    Set, Setup, Standby, Status, Strategy, Time, ensure, majority,
};
use schemars::JsonSchema;
use serde::Deserialize;

inventory::submit!(Registration::standby::<Quorum>());

#[derive(Clone)]
struct Quorum {
    copies: usize,
    nodes: usize,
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
        Ok(Quorum { copies, nodes })
    }
}

impl Standby for Quorum {
    /// A copy counts only once it is on disk.
    fn log_sync_interval(&self, _: Time) -> Time {
        Time::ZERO
    }

    /// The primary has one copy, and waits for the nearest replicas to make up the rest.
    fn acknowledge(&mut self, _: Time, replicas: &[Replica]) -> Acknowledgement {
        nearest(replicas, self.copies - 1).map_or(Acknowledgement::Withheld, Acknowledgement::After)
    }

    fn first_step(&self) -> FirstStep {
        FirstStep::Seal
    }

    fn rank(&self, a: &Status, b: &Status) -> Ordering {
        by_freshness(a, b)
    }

    /// Any W nodes include one of those that answered, so the freshest of them has every write.
    fn may_promote(&self, (_, candidate): &(Node, Status), answers: &[(Node, Status)]) -> bool {
        answers.len() + self.copies > self.nodes
            && answers.iter().all(|(_, other)| self.rank(candidate, other).is_le())
    }
}

/// So many of the replicas with the least delay, if there are enough.
pub(crate) fn nearest<'a>(
    replicas: impl IntoIterator<Item = &'a Replica>,
    count: usize,
) -> Option<Set<Node>> {
    let mut replicas = Vec::from_iter(replicas);
    replicas.sort_by_key(|replica| replica.delay);
    Some(replicas.get(..count)?.iter().map(|replica| replica.node).collect())
}

/// The node with the latest data comes first.
pub(crate) fn by_freshness(a: &Status, b: &Status) -> Ordering {
    (b.data_epoch, b.offset).cmp(&(a.data_epoch, a.offset))
}
