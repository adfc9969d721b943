//! Electors turn suspicions into the right to promote.

use crate::command::{Command, Reply};
use crate::ids::{Node, Watcher};
use crate::invariant::InvariantKind;
use crate::state::SimState;
use crate::supervision::{NodeReport, Supervision};
use crate::time::Time;

pub(crate) const DEFAULT_RECOVERY_BOUND: Time = Time::secs(30);

/// What a watcher says that only repeats its routine while it waits for something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    /// How long after a change its routine has shown it all there is to see.
    pub period: Time,
    /// When it next does more than that routine, unless its detector or a fault comes first.
    pub until: Time,
    /// Whether lost packets could make it act though its detector raises no suspicion, and so could any
    /// that are a quarter of the period late.
    pub minds_loss: bool,
}

impl Wait {
    /// That of a watcher which has no routine, and no timer that matters.
    pub const IDLE: Wait = Wait { period: Time::ZERO, until: Time::NEVER, minds_loss: false };

    /// The wait of two watchers together.
    pub fn and(self, other: Wait) -> Wait {
        Wait {
            period: self.period.max(other.period),
            until: self.until.min(other.until),
            minds_loss: self.minds_loss || other.minds_loss,
        }
    }
}

/// The elections of the whole cluster, as the loop calls them. Most electors are a [`Protocol`](crate::Protocol).
pub trait Elector: Send {
    /// Forgets the previous run and starts one. Returns when it next has work.
    fn start(&mut self, seed: u64, sim: &mut SimState) -> Time;

    /// Reacts to the state of the run and does the work that is due. Returns when it next has work.
    ///
    /// It is also called whenever a suspicion, a view, a process or a link has changed.
    fn step(&mut self, sim: &mut SimState, nodes: Option<&mut dyn Nodes>) -> Time;

    /// [`Protocol::at_rest`](crate::Protocol::at_rest) for all watchers together. `heals_soon` is whether a fault ends so soon
    /// that the timing of retries across it matters.
    fn at_rest(&self, _sim: &SimState, _heals_soon: bool) -> Option<Time> {
        None
    }

    /// [`Protocol::wait`](crate::Protocol::wait) for all watchers together. `heals` is whether any fault
    /// in force will end.
    fn wait(&self, _sim: &SimState, _changed_at: Time, _heals: bool) -> Option<Wait> {
        None
    }

    /// [`Protocol::exact_period`](crate::Protocol::exact_period) of each watcher that has one.
    fn exact_periods(&self) -> Vec<Time> {
        Vec::new()
    }

    /// [`Protocol::recovery_bound`](crate::Protocol::recovery_bound) for all watchers together.
    fn recovery_bound(&self) -> Time {
        DEFAULT_RECOVERY_BOUND
    }

    /// [`Protocol::delay_bound`](crate::Protocol::delay_bound) for all watchers together.
    fn delay_bound(&self) -> Time {
        Time::NEVER
    }

    /// [`Protocol::drift_bound`](crate::Protocol::drift_bound) for all watchers together.
    fn drift_bound(&self) -> f64 {
        f64::INFINITY
    }

    /// [`Protocol::primary_lease`](crate::Protocol::primary_lease) for all watchers together.
    fn primary_lease(&self) -> Option<Time> {
        None
    }

    /// The name and kind of each of its [invariants](crate::Protocol::invariants).
    fn invariants(&self) -> Vec<(&'static str, InvariantKind)> {
        Vec::new()
    }

    /// Whether it sends its own probes and promotes by its own rules.
    fn leads_takeover(&self) -> bool {
        false
    }

    /// How many of its messages have been delivered in this run.
    fn messages(&self) -> u64 {
        0
    }
}

/// The nodes of a run, as watchers meet them.
pub trait Nodes {
    /// Carries out a command that has reached a running node.
    fn execute(&mut self, node: Node, from: Watcher, command: Command, sim: &mut SimState)
    -> Reply;

    /// Notes a watcher's share of a lease that has reached a running node. `until` is by that node's clock.
    fn grant_lease(&mut self, node: Node, from: Watcher, until: Time, sim: &mut SimState);

    /// Carries out an order of the node's own watcher, and tells how the node then stands.
    fn supervise(&mut self, node: Node, order: Supervision, sim: &mut SimState) -> NodeReport;
}
