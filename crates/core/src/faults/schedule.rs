//! Begins and ends the faults of one run.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use super::in_force::{Damage, Effect, InForce};
use super::order::Order;
use super::orderly::{OrderlyStop, Progress, nodes_among};
use super::settings::{Action, CheckedFault};
use crate::command::Instruction;
use crate::distribution::Distribution;
use crate::event::{Event, Harm};
use crate::ids::{Node, Process, Set};
use crate::layout::Layout;
use crate::network::{Life, Network};
use crate::outcome::IdleFault;
use crate::random::{Purpose, Rng};
use crate::selector::{Leaders, Roles};
use crate::state::Trace;
use crate::time::Time;

/// The faults of one run.
pub struct FaultSchedule {
    entries: Arc<[CheckedFault]>,
    layout: Arc<Layout>,
    streams: Vec<Rng>,
    upcoming: BinaryHeap<Reverse<(Time, usize)>>,
    in_force: InForce,
    stops: Vec<OrderlyStop>,
    progress: Progress,
    /// When that progress lets a stop go on.
    stops_due: Time,
    idle: Vec<IdleFault>,
    has_stop_hook: bool,
    /// The nodes that have a watcher to stop them.
    supervised: Set<Node>,
}

impl FaultSchedule {
    /// Takes the network before any fault, and the processes that are dead throughout.
    pub fn new(
        entries: Arc<[CheckedFault]>,
        layout: Arc<Layout>,
        healthy: Network,
        down: Vec<Process>,
    ) -> FaultSchedule {
        FaultSchedule {
            entries,
            layout,
            streams: Vec::new(),
            upcoming: BinaryHeap::new(),
            in_force: InForce::new(healthy, down),
            stops: Vec::new(),
            progress: Progress::default(),
            stops_due: Time::NEVER,
            idle: Vec::new(),
            has_stop_hook: false,
            supervised: Set::EMPTY,
        }
    }

    /// Sets whether each shutdown of the primary waits for a [hook](Order::RunHook). So does all
    /// that is shut down with it.
    #[must_use]
    pub fn with_stop_hook(self, has_stop_hook: bool) -> FaultSchedule {
        FaultSchedule { has_stop_hook, ..self }
    }

    /// Names the nodes whose watchers supervise them. A shutdown of such a watcher is an
    /// [`Instruction::Stop`], and waits until the watcher is reported to have
    /// [exited](FaultSchedule::exited) under its node's name.
    #[must_use]
    pub fn with_supervised(self, supervised: Set<Node>) -> FaultSchedule {
        FaultSchedule { supervised, ..self }
    }

    /// Resets the host of `node`, which is away until `back_at`. No entry of the scenario asks for this.
    pub fn reset_host(&mut self, node: Node, back_at: Time, network: &mut Network) {
        let processes = self.layout.on_host(self.layout.host(node.into()));
        self.in_force.add(self.entries.len(), Effect::Stop(Life::Off, processes), back_at, network);
    }

    /// Forgets the previous run, heals `network`, and draws the first faults of `seed`.
    pub fn start(&mut self, seed: u64, network: &mut Network) {
        self.streams.clear();
        self.upcoming.clear();
        self.in_force.clear(network);
        self.idle.clear();
        self.stops.clear();
        (self.progress, self.stops_due) = (Progress::default(), Time::NEVER);
        for (index, fault) in self.entries.clone().iter().enumerate() {
            self.streams.push(Rng::stream(seed, Purpose::fault(index)));
            let at = fault.at.sample(self.streams[index].bits() as u32);
            match (&fault.action, fault.every) {
                (Action::Stop(Life::Absent, group), _) => {
                    let effect = Effect::Stop(Life::Absent, group.fixed());
                    self.in_force.add(index, effect, at, network);
                }
                (_, Some(_)) => self.continue_series(index, at),
                (_, None) => self.upcoming.push(Reverse((at, index))),
            }
        }
    }

    /// When a fault next begins or ends.
    pub fn due(&self) -> Time {
        let start = self.upcoming.peek().map_or(Time::NEVER, |Reverse((at, _))| *at);
        start.min(self.next_end()).min(self.stops_due)
    }

    /// Whether no fault is left to begin or end, however the nodes behave.
    pub fn is_over(&self) -> bool {
        self.due() == Time::NEVER && self.stops.iter().all(OrderlyStop::is_final)
    }

    /// Notes that a node which was told to [shut down](Order::Shutdown) has exited, or is dead anyway.
    pub fn exited(&mut self, node: Node, now: Time) {
        self.progress.exited.insert(node);
        self.stops_due = now;
    }

    /// Notes that the [hook](Order::RunHook) of a node has ended.
    pub fn hook_ended(&mut self, node: Node, now: Time) {
        self.stops.iter_mut().for_each(|stop| stop.end_hook(node));
        self.stops_due = now;
    }

    /// Notes which nodes are ready: running, with their data loaded, and in step if they are replicas.
    pub fn set_ready(&mut self, ready: Set<Node>, now: Time) {
        self.progress.ready = ready;
        if self.stops.iter().any(|stop| stop.may_take_next_step(now, ready)) {
            self.stops_due = now;
        }
    }

    /// Makes these nodes, and no others, silent to the watchers and clients that call them.
    pub fn hide(&mut self, nodes: Set<Node>, network: &mut Network) {
        self.in_force.hide(nodes, network);
    }

    /// When a fault next ends.
    pub fn next_end(&self) -> Time {
        self.in_force.next_end()
    }

    /// Ends and begins what is due. Returns what is left for the world to do.
    pub fn apply(
        &mut self,
        now: Time,
        leaders: Leaders,
        network: &mut Network,
        trace: &mut Trace,
    ) -> Vec<Order> {
        let (mut orders, primary) = (Vec::new(), leaders.primary);
        while let Some((index, effect)) = self.in_force.end_one(now, network) {
            let Some(CheckedFault { action, follows, has_new_address, .. }) =
                self.entries.get(index)
            else {
                continue;
            };
            if !matches!(action, Action::Shutdown(_)) {
                trace.record(now, || Event::FaultEnded { index });
            }
            trace_effect(&effect, false, now, trace);
            if let Effect::Stop(_, processes) = effect {
                for node in nodes_among(&processes) {
                    orders.extend(follows.map(|source| Order::Follow(node, source)));
                    orders.extend(has_new_address.then_some(Order::Move(node)));
                }
            }
        }
        while let Some(&Reverse((at, index))) = self.upcoming.peek()
            && at <= now
        {
            self.upcoming.pop();
            trace.record(now, || Event::FaultBegan { index });
            orders.extend(self.begin(index, now, leaders, network, trace));
            self.continue_series(index, now);
        }
        for stop in &mut self.stops {
            if self.has_stop_hook && stop.begin_hook(now, self.progress.ready, primary) {
                orders.push(Order::RunHook(primary));
            }
            let told = stop.advance(now, self.progress, (&mut self.in_force, network));
            orders.extend(stop.orders(&told));
            if trace.is_full() {
                told.into_iter()
                    .for_each(|process| trace.record(now, || Event::Stopping { process }));
            }
        }
        for OrderlyStop { index, .. } in self.stops.extract_if(.., |stop| stop.is_over(now)) {
            trace.record(now, || Event::FaultEnded { index });
        }
        (self.progress.exited, self.stops_due) = (Set::EMPTY, Time::NEVER);
        orders
    }

    /// The scripted faults that have had no effect or did not finish, now that the run is over.
    pub fn idle(&self) -> impl Iterator<Item = IdleFault> {
        let late = self.upcoming.iter().map(|Reverse((_, index))| *index);
        let late = late.filter(|&index| self.entries[index].every.is_none());
        let reason = "the run ended before it was due";
        let unfinished = self
            .stops
            .iter()
            .filter(|stop| stop.has_steps_left())
            .map(|stop| IdleFault { index: stop.index, reason: IdleFault::UNFINISHED });
        let late = late.map(move |index| IdleFault { index, reason });
        self.idle.iter().copied().chain(late).chain(unfinished)
    }

    fn continue_series(&mut self, index: usize, from: Time) {
        let CheckedFault { every: Some(mean), until, .. } = self.entries[index] else { return };
        let gap = Distribution::Exponential { mean }.sample(self.streams[index].bits() as u32);
        if from + gap < until {
            self.upcoming.push(Reverse((from + gap, index)));
        }
    }

    fn begin(
        &mut self,
        index: usize,
        now: Time,
        leaders: Leaders,
        network: &mut Network,
        trace: &mut Trace,
    ) -> Vec<Order> {
        let primary = leaders.primary;
        let (fault, rng) = (&self.entries[index], &mut self.streams[index]);
        let draw_length = |rng: &mut Rng| {
            let lasts = Distribution::draw_from(&fault.lasts, rng);
            lasts.map_or(Time::NEVER, |lasts| lasts.max(Time::micros(1)))
        };
        let ends = (now + draw_length(rng)).min(Time::NEVER);
        let roles = &mut Roles { layout: &self.layout, leaders, rng };
        let (effect, why_idle) = match &fault.action {
            Action::Stop(life, group) => {
                let struck = group.resolve(roles);
                let why_idle = match struck[..] {
                    [] => "no process had the role of its target",
                    _ => "its target was already down",
                };
                (Effect::Stop(*life, struck), why_idle)
            }
            Action::Damage(damage, links) => (
                Effect::Damage(*damage, links.resolve(roles)),
                "its links were already as bad, or joined dead processes",
            ),
            Action::Drift(drift, group) => (
                Effect::Drift(*drift, group.resolve(roles)),
                "its target's clock drifted as much already",
            ),
            Action::Shutdown(groups) => {
                let turns = match groups[..] {
                    [] => hosts_of_nodes(&self.layout, primary),
                    _ => groups.iter().map(|group| group.resolve(roles)).collect(),
                };
                let matters =
                    self.in_force.would_matter(&Effect::Stop(Life::Crashed, turns.concat()), ends);
                let steps = turns.into_iter().map(|processes| (processes, draw_length(rng)));
                let stop = OrderlyStop::new(index, steps.collect(), self.supervised);
                if !self.stops.iter().any(|earlier| earlier.stands_for(&stop)) {
                    self.stops.push(stop);
                }
                if !matters {
                    self.note_idle(index, "its target was already down");
                }
                return Vec::new();
            }
            &Action::Failover(ref group, instruction, pause) => {
                let orders = instruct(&group.resolve(roles), instruction, network).take(1);
                let pause = pause.map(|lasts| Order::HoldWrites(primary, lasts));
                return self.unless_idle(index, orders.chain(pause).collect());
            }
            Action::Reset(group) => {
                let orders = instruct(&group.resolve(roles), Instruction::Reset, network).collect();
                return self.unless_idle(index, orders);
            }
        };
        if !self.in_force.would_matter(&effect, ends) {
            self.note_idle(index, why_idle);
        }
        trace_effect(&effect, true, now, trace);
        self.in_force.add(index, effect, ends, network);
        Vec::new()
    }

    fn unless_idle(&mut self, index: usize, orders: Vec<Order>) -> Vec<Order> {
        if orders.is_empty() {
            self.note_idle(index, "its watcher was not running");
        }
        orders
    }

    fn note_idle(&mut self, index: usize, reason: &'static str) {
        if self.entries[index].every.is_none() {
            self.idle.push(IdleFault { index, reason });
        }
    }
}

/// An order for each running watcher among `processes`.
fn instruct(
    processes: &[Process],
    instruction: Instruction,
    network: &Network,
) -> impl Iterator<Item = Order> + use<> {
    let running = network.running_watchers().iter();
    let watchers: Set<_> = running.filter(|&watcher| processes.contains(&watcher.into())).collect();
    watchers.iter().map(move |watcher| Order::Instruct(watcher, instruction))
}

/// The processes on each host that has a node: from the last node to the first, as Kubernetes goes
/// through a StatefulSet, but with the primary's host at the end.
fn hosts_of_nodes(layout: &Layout, primary: Node) -> Vec<Vec<Process>> {
    let mut hosts = vec![layout.host(primary.into())];
    for node in Set::<Node>::first(layout.census().nodes) {
        let host = layout.host(node.into());
        hosts.extend((!hosts.contains(&host)).then_some(host));
    }
    hosts.into_iter().rev().map(|host| layout.on_host(host)).collect()
}

/// Tells a full trace that some links are damaged or some clocks drift from `now` on, or no longer do.
fn trace_effect(effect: &Effect, began: bool, now: Time, trace: &mut Trace) {
    if let (Effect::Drift(drift, processes), true) = (effect, trace.is_full()) {
        let parts_per_million = (drift * 1e6).round() as i64;
        processes.iter().for_each(|&process| {
            trace.record(now, || Event::Drifted { process, parts_per_million, began })
        });
    }
    if let (Effect::Damage(damage, links), true) = (effect, trace.is_full()) {
        let harm = match damage {
            Damage::Cut => Harm::Cut,
            Damage::Latency(_) => Harm::Slow,
            Damage::Loss(_) => Harm::Lossy,
        };
        trace.record(now, || Event::Links { harm, links: links.clone(), began });
    }
}
