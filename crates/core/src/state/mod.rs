//! The state that the world, the detectors and the elector share.

mod clock;
mod knowledge;
mod obstacles;
mod signals;
mod suspicions;
mod trace;

pub use clock::Clock;
pub use knowledge::Knowledge;
pub use obstacles::FailoverStep;
pub use signals::Report;
pub(crate) use signals::Skip;
pub use suspicions::Suspicions;
pub use trace::Trace;

use crate::command::{Epoch, Instruction, View};
use crate::detector::{Detectors, Probes, Target};
use crate::distribution::Distribution;
use crate::event::{Event, Message};
use crate::host_clocks::HostClocks;
use crate::ids::{Node, Process, Set, Watcher};
use crate::network::{Activity, Network};
use crate::time::Time;
use obstacles::{Obstacle, Obstacles};
use signals::Signals;

/// The shared state of a run. Its methods are the changes that touch more than one of its parts.
///
/// A [`World`](crate::World) and a cluster-wide [`Elector`](crate::Elector) work on it directly. A
/// [`Protocol`](crate::Protocol) sees only its own watcher's share, through a [`Context`](crate::Context).
pub struct SimState {
    /// The time.
    pub clock: Clock,
    /// The time as each process measures it.
    pub host_clocks: HostClocks,
    /// The state of processes and links.
    pub network: Network,
    /// Who suspects what.
    pub suspicions: Suspicions,
    /// What the watchers know of the nodes.
    pub knowledge: Knowledge,
    /// The observer.
    pub trace: Trace,
    /// How long a watcher's disk takes to sync.
    pub(crate) sync_time: Distribution,
    pub(crate) signals: Signals,
    obstacles: Obstacles,
}

impl SimState {
    pub(crate) fn new(
        network: Network,
        detectors: Box<dyn Detectors>,
        sync_time: Distribution,
    ) -> SimState {
        SimState {
            clock: Clock::START,
            host_clocks: HostClocks::new(network.census()),
            sync_time,
            suspicions: Suspicions::new(detectors, network.census()),
            knowledge: Knowledge::new(network.census().watchers),
            network,
            trace: Trace::default(),
            signals: Signals::default(),
            obstacles: Obstacles::default(),
        }
    }

    pub(crate) fn reset(&mut self) {
        self.clock = Clock::START;
        self.host_clocks.reset();
        self.suspicions.reset();
        self.knowledge.reset();
        self.signals.reset();
        self.obstacles.clear();
    }

    /// Makes the clocks run at the rates that faults have just set. Deadlines move with them.
    pub fn follow_drift(&mut self) {
        if self.host_clocks.follow(&self.network, self.clock.now) {
            self.suspicions
                .targets()
                .for_each(|target| self.record_probes(target, Probes::default()));
        }
    }
}

/// Probes.
impl SimState {
    /// Tells the detectors what probes of `target` have just shown.
    #[inline(always)]
    pub fn record_probes(&mut self, target: Target, probes: Probes) {
        let before = self.suspicions.of(target);
        let after = self.suspicions.update(target, self.clock.now, probes, &self.host_clocks);
        self.clock.horizon = self.clock.horizon.min(after.due);
        if after.watchers != before {
            self.suspicions.changes += 1;
            self.clock.wake_elector();
            if target == Target::Primary {
                self.unblock(before - after.watchers);
            }
            if self.trace.is_on() {
                self.record_suspicions(target, before, after.watchers);
            }
        }
    }

    /// Makes the detectors of some watchers start afresh on `target`.
    #[inline]
    pub fn forget(&mut self, target: Target, watchers: Set<Watcher>) {
        self.suspicions.forget(target, watchers);
        self.record_probes(target, Probes::default());
    }

    /// Turns the deadlines that have come into suspicions.
    #[inline(always)]
    pub(crate) fn pass_deadlines(&mut self) {
        if self.suspicions.get(Target::Primary).due <= self.clock.now {
            self.record_probes(Target::Primary, Probes::default());
        }
        if self.suspicions.due() <= self.clock.now {
            self.pass_deadlines_of_processes();
        }
    }

    fn pass_deadlines_of_processes(&mut self) {
        for target in self.suspicions.targets().skip(1) {
            if self.suspicions.get(target).due <= self.clock.now {
                self.record_probes(target, Probes::default());
            }
        }
        self.suspicions.refresh_due();
    }

    #[cold]
    fn record_suspicions(&mut self, target: Target, before: Set<Watcher>, after: Set<Watcher>) {
        for watcher in (before | after) - (before & after) {
            let suspected = after.contains(watcher);
            self.record(|| Event::Suspicion { watcher, target, suspected });
        }
    }
}

/// News between the watchers and the world.
impl SimState {
    /// Has the world act on this before time moves on.
    #[inline]
    pub fn report(&mut self, report: Report) {
        self.signals.reports.push(report);
        self.clock.interrupt();
    }

    /// Reports that `watcher` has begun a failover. Whether the primary is dead now decides whether
    /// that failover is real or false.
    #[inline]
    pub fn begin(&mut self, watcher: Watcher) {
        self.record(|| Event::Begun { watcher });
        self.report(Report::Begun(watcher));
    }

    /// Reports that `watcher` has won the right to promote in `epoch`.
    #[inline]
    pub fn win(&mut self, watcher: Watcher, epoch: Epoch) {
        self.record(|| Event::Won { watcher, epoch });
        self.report(Report::Won(watcher, epoch));
        if !self.obstacles.is_empty() {
            self.change_obstacles(Obstacles::pass_election);
        }
    }

    /// Changes whom some watchers take for the primary.
    #[inline]
    pub fn set_view(&mut self, watchers: Set<Watcher>, view: View) {
        for watcher in watchers {
            let known = &mut self.knowledge.watchers[watcher];
            (known.view, known.announced) = (view, view);
            self.record(|| Event::Advertised { watcher, view });
        }
        self.clock.wake_elector();
    }

    /// Passes an operator's instruction on to the elector of `watcher`.
    pub fn instruct(&mut self, watcher: Watcher, instruction: Instruction) {
        self.signals.instructions.push((watcher, instruction));
        self.clock.wake_elector();
    }

    /// Tells the watcher that supervises `node` that it has started, stopped or got its data.
    pub fn nudge(&mut self, node: Node) {
        self.signals.nudged.insert(node.watcher());
        self.clock.wake_elector();
    }

    /// Changes what a node is busy with.
    #[inline]
    pub fn set_activity(&mut self, node: Node, activity: Activity) {
        if self.network.set_activity(node, activity) {
            self.clock.wake_elector();
        }
    }

    /// Skips quiet time, and tells the elector, so that it can let its timers drift.
    pub fn skip_rest(&mut self, length: Time) {
        self.skip(Skip::Rest, length);
    }

    /// Skips part of a wait. Every silence grows by as much, and the elector is told.
    pub fn skip_wait(&mut self, length: Time) {
        for target in self.suspicions.targets() {
            if self.suspicions.detectors.prolong_silences(self.suspicions.number(target), length) {
                self.record_probes(target, Probes::default());
            }
        }
        self.skip(Skip::Wait, length);
    }

    fn skip(&mut self, kind: Skip, length: Time) {
        self.clock.skip(length);
        (self.signals.skip, self.signals.last_skip) = (Some(kind), length);
        self.clock.wake_elector();
    }

    /// When the next suspicion comes, if every probe that is unanswered has met a target that cannot
    /// answer. None if one was merely lost or refused, and the next may be answered.
    pub fn end_of_silences(&self) -> Option<Time> {
        let mut due = Time::NEVER;
        for target in self.suspicions.targets() {
            let waiting = self.suspicions.detectors.waiting(self.suspicions.number(target));
            for watcher in waiting & self.network.running_watchers() {
                let process = match target {
                    Target::Primary => self.knowledge.view(watcher).primary.into(),
                    Target::Process(process) => process,
                };
                if self.network.answers(watcher.into(), process) {
                    return None;
                }
            }
            due = due.min(self.suspicions.get(target).due);
        }
        Some(due)
    }
}

/// The rules that hold a failover up.
impl SimState {
    /// Names the rule that stops `watcher` at this `step`, in place of any earlier one.
    pub fn block(&mut self, watcher: Watcher, step: FailoverStep, rule: &'static str) {
        self.change_obstacles(|obstacles| obstacles.add(Obstacle { watcher, step, rule }));
    }

    /// Withdraws the rules of these watchers.
    #[inline]
    pub fn unblock(&mut self, watchers: Set<Watcher>) {
        if !self.obstacles.is_empty() {
            self.change_obstacles(|obstacles| obstacles.withdraw(watchers));
        }
    }

    /// The rule that holds the failover up now: that of the watcher that has got furthest.
    pub fn obstacle(&self) -> Option<&'static str> {
        self.obstacles.furthest().map(|obstacle| obstacle.rule)
    }

    /// Tells the observer if another rule, or none, holds the failover up after the change.
    #[inline(never)]
    fn change_obstacles(&mut self, change: impl FnOnce(&mut Obstacles)) {
        let before = self.obstacles.furthest();
        change(&mut self.obstacles);
        match (before, self.obstacles.furthest()) {
            (Some(Obstacle { watcher, .. }), None) => self.record(|| Event::Unblocked { watcher }),
            (_, now @ Some(Obstacle { watcher, rule, .. })) if now != before => {
                self.record(|| Event::Blocked { watcher, rule });
            }
            _ => {}
        }
    }
}

/// Tracing.
impl SimState {
    /// Tells the observer, if there is one.
    #[inline(always)]
    pub fn record(&mut self, event: impl FnOnce() -> Event) {
        self.trace.record(self.clock.elapsed(), event);
    }

    /// The same for an event that only a full trace has.
    pub fn record_in_full(&mut self, event: impl FnOnce() -> Event) {
        if self.trace.is_full() {
            self.record(event);
        }
    }

    /// Adds a message that arrives at once to a full trace, where no packet is simulated.
    pub fn trace_exchange(&mut self, from: Process, to: Process, name: &str) {
        if self.trace.is_full() && from != to {
            let (at, content) = (self.clock.elapsed(), &format_args!("{name}"));
            let tag = self
                .trace
                .sent(at, Message { from, to, content, is_routine: false, is_duplicate: false });
            self.trace.received(at, tag);
        }
    }
}
