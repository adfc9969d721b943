//! What goes wrong in a run, and when.
//!
//! Every entry of a scenario's faults has a random stream of its own, which nothing else reads.
//! Two runs of one seed therefore meet the same faults, whatever their strategies.

mod in_force;
mod selector;
mod settings;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

pub(crate) use selector::Ends;
pub use selector::Selector;
pub use settings::{FaultKind, FaultSettings};

use crate::distribution::Distribution;
use crate::ids::{Node, Process, Watcher};
use crate::journal::Event;
use crate::layout::Layout;
use crate::network::{Life, Network};
use crate::outcome::IdleFault;
use crate::random::{Purpose, Rng};
use crate::scene::Scene;
use crate::time::Time;
use in_force::{Damage, Effect, InForce};
use selector::{Group, Moment};

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    action: Action,
    at: Distribution,
    /// The mean gap of a Poisson series, which runs from `at` to `until`.
    every: Option<Time>,
    until: Time,
    /// One of these is drawn. With none, the fault is permanent.
    lasts: Vec<Distribution>,
}

#[derive(Clone, Debug)]
enum Action {
    Stop(Life, Group),
    Damage(Damage, Ends),
    Failover(Group),
}

/// What a fault does to links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    /// They drop everything.
    Cut,
    /// They take longer.
    Slow,
    /// They drop more.
    Lossy,
}

impl Effect {
    fn trace(&self, began: bool, scene: &mut Scene) {
        if let (Effect::Damage(damage, links), true) = (self, scene.is_traced) {
            let harm = match damage {
                Damage::Cut => Harm::Cut,
                Damage::Latency(_) => Harm::Slow,
                Damage::Loss(_) => Harm::Lossy,
            };
            scene.record(|| Event::Links { harm, links: links.clone(), began });
        }
    }
}

/// The faults of one run.
pub(crate) struct Faults {
    entries: Arc<[Fault]>,
    layout: Arc<Layout>,
    streams: Vec<Rng>,
    upcoming: BinaryHeap<Reverse<(Time, usize)>>,
    in_force: InForce,
    idle: Vec<IdleFault>,
}

impl Faults {
    pub(crate) fn new(
        entries: Arc<[Fault]>,
        layout: Arc<Layout>,
        healthy: Network,
        down: Vec<Process>,
    ) -> Faults {
        let (streams, upcoming, idle) = Default::default();
        Faults { entries, layout, streams, upcoming, in_force: InForce::new(healthy, down), idle }
    }

    pub(crate) fn start(&mut self, seed: u64, network: &mut Network) {
        self.streams.clear();
        self.upcoming.clear();
        self.in_force.clear(network);
        self.idle.clear();
        for (index, fault) in self.entries.clone().iter().enumerate() {
            self.streams.push(Rng::stream(seed, Purpose::Fault(index)));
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

    pub(crate) fn due(&self) -> Time {
        let start = self.upcoming.peek().map_or(Time::NEVER, |Reverse((at, _))| *at);
        start.min(self.next_end())
    }

    pub(crate) fn next_end(&self) -> Time {
        self.in_force.next_end()
    }

    /// Ends and begins what is due. Returns the watchers that are told to fail over.
    pub(crate) fn apply(&mut self, now: Time, primary: Node, scene: &mut Scene) -> Vec<Watcher> {
        while let Some((index, effect)) = self.in_force.end_one(now, &mut scene.network) {
            scene.record(|| Event::FaultEnded { index });
            effect.trace(false, scene);
        }
        let mut ordered = Vec::new();
        while let Some(&Reverse((at, index))) = self.upcoming.peek()
            && at <= now
        {
            self.upcoming.pop();
            scene.record(|| Event::FaultBegan { index });
            ordered.extend(self.begin(index, now, primary, scene));
            self.continue_series(index, now);
        }
        ordered
    }

    /// The scripted faults that have had no effect, now that the run is over.
    pub(crate) fn idle(&self) -> impl Iterator<Item = IdleFault> {
        let late = self.upcoming.iter().map(|Reverse((_, index))| *index);
        let late = late.filter(|&index| self.entries[index].every.is_none());
        let reason = "the run ended before it was due";
        self.idle.iter().copied().chain(late.map(move |index| IdleFault { index, reason }))
    }

    fn continue_series(&mut self, index: usize, from: Time) {
        let Fault { every: Some(mean), until, .. } = self.entries[index] else { return };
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
        scene: &mut Scene,
    ) -> Option<Watcher> {
        let (fault, rng) = (&self.entries[index], &mut self.streams[index]);
        let lasts = fault.lasts.get(rng.below(fault.lasts.len() as u64) as usize);
        let lasts = lasts.map(|lasts| lasts.sample(rng.bits() as u32).max(Time::micros(1)));
        let ends = lasts.map_or(Time::NEVER, |lasts| now + lasts);
        let moment = &mut Moment { layout: &self.layout, primary, rng };
        let (effect, why_idle) = match &fault.action {
            Action::Stop(life, group) => {
                (Effect::Stop(*life, group.resolve(moment)), "its target was already down")
            }
            Action::Damage(damage, links) => (
                Effect::Damage(*damage, links.resolve(moment)),
                "its links were already as bad, or joined dead processes",
            ),
            Action::Failover(group) => {
                let processes = group.resolve(moment);
                let mut running = scene.network.running_watchers().iter();
                let watcher = running.find(|&watcher| processes.contains(&watcher.into()));
                if watcher.is_none() {
                    self.note_idle(index, "its watcher was not running");
                }
                return watcher;
            }
        };
        if !self.in_force.would_feel(&effect, ends) {
            self.note_idle(index, why_idle);
        }
        effect.trace(true, scene);
        self.in_force.add(index, effect, ends, &mut scene.network);
        None
    }

    fn note_idle(&mut self, index: usize, reason: &'static str) {
        if self.entries[index].every.is_none() {
            self.idle.push(IdleFault { index, reason });
        }
    }
}
