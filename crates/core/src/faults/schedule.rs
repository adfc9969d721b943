//! Begins and ends the faults of one run.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use super::in_force::{Damage, Effect, InForce};
use super::settings::{Action, CheckedFault};
use crate::distribution::Distribution;
use crate::event::{Event, Harm};
use crate::ids::{Node, Process, Watcher};
use crate::layout::Layout;
use crate::network::{Life, Network};
use crate::outcome::IdleFault;
use crate::random::{Purpose, Rng};
use crate::selector::Roles;
use crate::state::Trace;
use crate::time::Time;

/// The faults of one run.
pub struct FaultSchedule {
    entries: Arc<[CheckedFault]>,
    layout: Arc<Layout>,
    streams: Vec<Rng>,
    upcoming: BinaryHeap<Reverse<(Time, usize)>>,
    in_force: InForce,
    idle: Vec<IdleFault>,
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
            idle: Vec::new(),
        }
    }

    /// Forgets the previous run, heals `network`, and draws the first faults of `seed`.
    pub fn start(&mut self, seed: u64, network: &mut Network) {
        self.streams.clear();
        self.upcoming.clear();
        self.in_force.clear(network);
        self.idle.clear();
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
        start.min(self.next_end())
    }

    /// When a fault next ends.
    pub fn next_end(&self) -> Time {
        self.in_force.next_end()
    }

    /// Ends and begins what is due. Returns the watchers that are told to fail over.
    pub fn apply(
        &mut self,
        now: Time,
        primary: Node,
        network: &mut Network,
        trace: &mut Trace,
    ) -> Vec<Watcher> {
        while let Some((index, effect)) = self.in_force.end_one(now, network) {
            trace.record(now, || Event::FaultEnded { index });
            trace_effect(&effect, false, now, trace);
        }
        let mut ordered = Vec::new();
        while let Some(&Reverse((at, index))) = self.upcoming.peek()
            && at <= now
        {
            self.upcoming.pop();
            trace.record(now, || Event::FaultBegan { index });
            ordered.extend(self.begin(index, now, primary, network, trace));
            self.continue_series(index, now);
        }
        ordered
    }

    /// The scripted faults that have had no effect, now that the run is over.
    pub fn idle(&self) -> impl Iterator<Item = IdleFault> {
        let late = self.upcoming.iter().map(|Reverse((_, index))| *index);
        let late = late.filter(|&index| self.entries[index].every.is_none());
        let reason = "the run ended before it was due";
        self.idle.iter().copied().chain(late.map(move |index| IdleFault { index, reason }))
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
        primary: Node,
        network: &mut Network,
        trace: &mut Trace,
    ) -> Option<Watcher> {
        let (fault, rng) = (&self.entries[index], &mut self.streams[index]);
        let lasts = fault.lasts.get(rng.below(fault.lasts.len() as u64) as usize);
        let lasts = lasts.map(|lasts| lasts.sample(rng.bits() as u32).max(Time::micros(1)));
        let ends = lasts.map_or(Time::NEVER, |lasts| now + lasts);
        let roles = &mut Roles { layout: &self.layout, primary, rng };
        let (effect, why_idle) = match &fault.action {
            Action::Stop(life, group) => {
                (Effect::Stop(*life, group.resolve(roles)), "its target was already down")
            }
            Action::Damage(damage, links) => (
                Effect::Damage(*damage, links.resolve(roles)),
                "its links were already as bad, or joined dead processes",
            ),
            Action::Drift(drift, group) => (
                Effect::Drift(*drift, group.resolve(roles)),
                "its target's clock drifted as much already",
            ),
            Action::Failover(group) => {
                let processes = group.resolve(roles);
                let mut running = network.running_watchers().iter();
                let watcher = running.find(|&watcher| processes.contains(&watcher.into()));
                if watcher.is_none() {
                    self.note_idle(index, "its watcher was not running");
                }
                return watcher;
            }
        };
        if !self.in_force.would_matter(&effect, ends) {
            self.note_idle(index, why_idle);
        }
        trace_effect(&effect, true, now, trace);
        self.in_force.add(index, effect, ends, network);
        None
    }

    fn note_idle(&mut self, index: usize, reason: &'static str) {
        if self.entries[index].every.is_none() {
            self.idle.push(IdleFault { index, reason });
        }
    }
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
