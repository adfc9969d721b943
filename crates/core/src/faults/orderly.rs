//! Shutdowns and rolling restarts, whose course depends on how long the nodes take.

use std::collections::VecDeque;

use super::in_force::{Effect, InForce};
use super::order::Order;
use crate::command::Instruction;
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
    /// The nodes that have a watcher to stop them.
    supervised: Set<Node>,
    /// The processes of the present step that are still up.
    up: Vec<Process>,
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
    pub(super) fn new(index: usize, steps: VecDeque<Step>, supervised: Set<Node>) -> OrderlyStop {
        let (none, lasts, back_at) = (Set::EMPTY, Time::ZERO, Time::LONG_AGO);
        OrderlyStop {
            index,
            steps,
            nodes: none,
            stopping: none,
            lasts,
            back_at,
            hook: Hook::NotBegun,
            supervised,
            up: Vec::new(),
        }
    }

    /// The node under whose name the exit of `process` is reported, if that takes time.
    fn exits_as(&self, process: Process) -> Option<Node> {
        match process {
            Process::Node(node) => Some(node),
            Process::Watcher(watcher) => {
                Some(watcher.node()).filter(|&it| self.supervised.contains(it))
            }
            Process::Store(_) | Process::Client(_) => None,
        }
    }

    /// What the world must do about the processes that have been `told` to shut down.
    pub(super) fn orders(&self, told: &[Process]) -> impl Iterator<Item = Order> {
        let nodes: Set<Node> = told.iter().filter_map(|&process| self.exits_as(process)).collect();
        nodes.iter().map(move |node| {
            match self.supervised.contains(node) && told.contains(&node.watcher().into()) {
                true => Order::Instruct(node.watcher(), Instruction::Stop),
                false => Order::Shutdown(node),
            }
        })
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
        let exited = self.stopping & progress.exited;
        self.stopping = self.stopping - exited;
        if exited.is_empty()
            && self.may_take_next_step(now, progress.ready)
            && let Some((processes, lasts)) = self.steps.pop_front()
        {
            self.nodes = processes.iter().filter_map(|&process| self.exits_as(process)).collect();
            (self.stopping, self.hook, self.lasts) = (self.nodes, Hook::NotBegun, lasts);
            (self.up, told) = (processes.clone(), processes);
        }
        // The others have no data to hand on or save, but a watcher needs its store to the last.
        let stays_up = |&process: &Process| match self.exits_as(process) {
            Some(node) => self.stopping.contains(node),
            None => matches!(process, Process::Store(_)) && !self.stopping.is_empty(),
        };
        let down: Vec<_>;
        (self.up, down) = self.up.iter().copied().partition(stays_up);
        if !down.is_empty() {
            self.back_at = (now + self.lasts).min(Time::NEVER);
            in_force.add(self.index, Effect::Stop(Life::Crashed, down), self.back_at, network);
        }
        told
    }
}
