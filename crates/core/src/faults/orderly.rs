//! Shutdowns and rolling restarts, whose course depends on how long the nodes take.

use std::collections::VecDeque;

use super::in_force::{Effect, InForce};
use crate::ids::{Node, Process, Set};
use crate::network::{Life, Network};
use crate::time::Time;

/// Some processes that are shut down together, and how long each stays down after its exit.
pub(super) type Step = (Vec<Process>, Time);

/// One fault that shuts processes down, step by step.
pub(super) struct OrderlyStop {
    /// The index of its entry.
    pub(super) index: usize,
    steps: VecDeque<Step>,
    /// The nodes of the present step, and those of them that have yet to exit.
    nodes: Set<Node>,
    stopping: Set<Node>,
    lasts: Time,
    /// When the last of the step's processes that have exited starts again.
    back_at: Time,
    hook: Hook,
}

/// How far the hook that comes before the next step has got.
#[derive(Clone, Copy, PartialEq)]
enum Hook {
    NotBegun,
    Running(Node),
    Ended,
}

/// What the world has last said of its nodes.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    pub(super) exited: Set<Node>,
    pub(super) ready: Set<Node>,
}

pub(super) fn nodes_among(processes: &[Process]) -> Set<Node> {
    let node = |process: &Process| match *process {
        Process::Node(node) => Some(node),
        _ => None,
    };
    processes.iter().filter_map(node).collect()
}

impl OrderlyStop {
    pub(super) fn new(index: usize, steps: VecDeque<Step>) -> OrderlyStop {
        let (none, lasts, back_at) = (Set::EMPTY, Time::ZERO, Time::LONG_AGO);
        OrderlyStop {
            index,
            steps,
            nodes: none,
            stopping: none,
            lasts,
            back_at,
            hook: Hook::NotBegun,
        }
    }

    /// Whether all that it has stopped stays down, so that nothing more can come of it.
    pub(super) fn is_final(&self) -> bool {
        self.stopping.is_empty() && self.back_at == Time::NEVER
    }

    pub(super) fn has_steps_left(&self) -> bool {
        !self.steps.is_empty()
    }

    /// Whether it is still held up at what `later`, of the same series, would do again.
    pub(super) fn stands_for(&self, later: &OrderlyStop) -> bool {
        let is_waited_for = |(processes, _): &Step| {
            let nodes = nodes_among(processes);
            !nodes.is_empty() && (nodes - self.stopping).is_empty()
        };
        self.index == later.index
            && (self.has_steps_left() || later.steps.iter().all(is_waited_for))
    }

    pub(super) fn is_over(&self, now: Time) -> bool {
        !self.has_steps_left() && self.is_back(now)
    }

    fn is_back(&self, now: Time) -> bool {
        self.stopping.is_empty() && self.back_at <= now
    }

    pub(super) fn may_take_next_step(&self, now: Time, ready: Set<Node>) -> bool {
        match self.hook {
            Hook::NotBegun => {
                self.has_steps_left() && self.is_back(now) && (self.nodes - ready).is_empty()
            }
            Hook::Running(_) => false,
            Hook::Ended => true,
        }
    }

    /// Holds the next step back for a hook, if it is due and stops `primary`. Returns whether it did.
    pub(super) fn begin_hook(&mut self, now: Time, ready: Set<Node>, primary: Node) -> bool {
        let begins = self.hook == Hook::NotBegun
            && self.may_take_next_step(now, ready)
            && self.steps[0].0.contains(&primary.into());
        if begins {
            self.hook = Hook::Running(primary);
        }
        begins
    }

    pub(super) fn end_hook(&mut self, node: Node) {
        if self.hook == Hook::Running(node) {
            self.hook = Hook::Ended;
        }
    }

    /// Takes down the nodes that have exited, and begins the next step once this one's are ready.
    /// Returns the processes that are told to shut down now.
    pub(super) fn advance(
        &mut self,
        now: Time,
        progress: Progress,
        (in_force, network): (&mut InForce, &mut Network),
    ) -> Vec<Process> {
        let mut told = Vec::new();
        let mut down: Vec<_> =
            (self.stopping & progress.exited).iter().map(Process::from).collect();
        if down.is_empty()
            && self.may_take_next_step(now, progress.ready)
            && let Some((processes, lasts)) = self.steps.pop_front()
        {
            (self.nodes, self.lasts) = (nodes_among(&processes), lasts);
            (self.stopping, self.hook) = (self.nodes, Hook::NotBegun);
            // The others have no data to hand on or save.
            down.extend(processes.iter().filter(|process| !matches!(process, Process::Node(_))));
            told = processes;
        }
        if !down.is_empty() {
            self.stopping = self.stopping - nodes_among(&down);
            self.back_at = (now + self.lasts).min(Time::NEVER);
            in_force.add(self.index, Effect::Stop(Life::Crashed, down), self.back_at, network);
        }
        told
    }
}
