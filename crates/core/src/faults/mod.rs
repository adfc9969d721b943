//! What goes wrong in a run, and when.
//!
//! Every entry of a scenario's faults has a random stream of its own, which nothing else reads.
//! Two runs of one seed therefore meet the same faults, whatever their strategies.

mod selector;
mod settings;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

pub(crate) use selector::{Ends, ROLES};
pub use settings::FaultKind;
pub(crate) use settings::FaultSettings;

use crate::distribution::Distribution;
use crate::ids::{Node, Process, Watcher};
use crate::journal::Event;
use crate::layout::Layout;
use crate::network::{Life, Link, Network};
use crate::outcome::IdleFault;
use crate::random::{Probability, Purpose, Rng};
use crate::scene::Scene;
use crate::time::Time;
use selector::{Group, Moment, Pairs};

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

#[derive(Clone, Copy, Debug, PartialEq)]
enum Damage {
    Cut,
    Latency(Distribution),
    Loss(Probability),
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

impl Damage {
    /// Damage never improves a link, so of overlapping faults the worst one counts.
    fn apply(self, link: &mut Link) {
        match self {
            Damage::Cut => link.cut(),
            Damage::Latency(slow) if slow.mean() > link.latency.mean() => link.latency = slow,
            Damage::Latency(_) => {}
            Damage::Loss(loss) => link.loss = link.loss.max(loss.threshold()),
        }
    }
}

/// A fault in force.
struct Active {
    index: usize,
    ends: Time,
    effect: Effect,
}

enum Effect {
    Stop(Life, Vec<Process>),
    Damage(Damage, Pairs),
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
    healthy: Network,
    streams: Vec<Rng>,
    upcoming: BinaryHeap<Reverse<(Time, usize)>>,
    active: Vec<Active>,
    /// Processes that are dead from start to end.
    down: Vec<Process>,
    idle: Vec<IdleFault>,
}

impl Faults {
    pub(crate) fn new(
        entries: Arc<[Fault]>,
        layout: Arc<Layout>,
        healthy: Network,
        down: Vec<Process>,
    ) -> Faults {
        let (streams, upcoming, active, idle) = Default::default();
        Faults { entries, layout, healthy, streams, upcoming, active, down, idle }
    }

    pub(crate) fn start(&mut self, seed: u64, network: &mut Network) {
        self.streams.clear();
        self.upcoming.clear();
        self.active.clear();
        self.idle.clear();
        for (index, fault) in self.entries.clone().iter().enumerate() {
            self.streams.push(Rng::stream(seed, Purpose::Fault(index)));
            let at = fault.at.sample(self.streams[index].bits() as u32);
            match (&fault.action, fault.every) {
                (Action::Stop(Life::Absent, group), _) => {
                    let effect = Effect::Stop(Life::Absent, group.fixed());
                    self.active.push(Active { index, ends: at, effect });
                }
                (_, Some(_)) => self.continue_series(index, at),
                (_, None) => self.upcoming.push(Reverse((at, index))),
            }
        }
        self.restate_lives(network);
        self.restate_links(network);
    }

    pub(crate) fn due(&self) -> Time {
        let start = self.upcoming.peek().map_or(Time::NEVER, |Reverse((at, _))| *at);
        start.min(self.next_end())
    }

    pub(crate) fn next_end(&self) -> Time {
        self.active.iter().fold(Time::NEVER, |due, active| due.min(active.ends))
    }

    /// Ends and begins what is due. Returns the watchers that are told to fail over.
    pub(crate) fn apply(&mut self, now: Time, primary: Node, scene: &mut Scene) -> Vec<Watcher> {
        while let Some(position) = self.active.iter().position(|active| active.ends <= now) {
            let Active { index, effect, .. } = self.active.remove(position);
            scene.record(|| Event::FaultEnded { index });
            effect.trace(false, scene);
            match effect {
                Effect::Stop(..) => self.restate_lives(&mut scene.network),
                Effect::Damage(..) => self.restate_links(&mut scene.network),
            }
        }
        let mut ordered = Vec::new();
        while let Some(&Reverse((at, index))) = self.upcoming.peek()
            && at <= now
        {
            self.upcoming.pop();
            scene.record(|| Event::FaultBegan { index });
            let in_force = self.active.len();
            ordered.extend(self.begin(index, now, primary, &mut scene.network));
            self.active[in_force..].iter().for_each(|active| active.effect.trace(true, scene));
            self.continue_series(index, now);
        }
        ordered
    }

    /// Whether `process` is dead and will never return.
    pub(crate) fn is_gone(&self, process: Process) -> bool {
        self.gravest(process, Time::NEVER) >= Life::Crashed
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
        network: &mut Network,
    ) -> Option<Watcher> {
        let (fault, rng) = (&self.entries[index], &mut self.streams[index]);
        let lasts = fault.lasts.get(rng.below(fault.lasts.len() as u64) as usize);
        let lasts = lasts.map(|lasts| lasts.sample(rng.bits() as u32).max(Time::micros(1)));
        let ends = lasts.map_or(Time::NEVER, |lasts| now + lasts);
        let moment = &mut Moment { layout: &self.layout, primary, rng };
        match &fault.action {
            &Action::Stop(life, ref group) => {
                let processes = group.resolve(moment);
                if processes.iter().all(|&process| self.gravest(process, ends) >= life) {
                    self.note_idle(index, "its target was already down");
                }
                self.active.push(Active { index, ends, effect: Effect::Stop(life, processes) });
                self.restate_lives(network);
            }
            &Action::Damage(damage, ref link_ends) => {
                let pairs = link_ends.resolve(moment);
                if pairs.iter().all(|&pair| !self.worsens(damage, pair, ends)) {
                    self.note_idle(
                        index,
                        "its links were already as bad, or joined dead processes",
                    );
                }
                self.active.push(Active { index, ends, effect: Effect::Damage(damage, pairs) });
                self.restate_links(network);
            }
            Action::Failover(group) => {
                let processes = group.resolve(moment);
                let mut running = network.running_watchers().iter();
                let watcher = running.find(|&watcher| processes.contains(&watcher.into()));
                if watcher.is_none() {
                    self.note_idle(index, "its watcher was not running");
                }
                return watcher;
            }
        }
        None
    }

    fn note_idle(&mut self, index: usize, reason: &'static str) {
        if self.entries[index].every.is_none() {
            self.idle.push(IdleFault { index, reason });
        }
    }

    /// The gravest state that `process` is held in by faults lasting at least `until`.
    fn gravest(&self, process: Process, until: Time) -> Life {
        let lasting = self.active.iter().filter(|active| active.ends >= until);
        let lives = lasting.filter_map(|active| match &active.effect {
            Effect::Stop(life, processes) if processes.contains(&process) => Some(*life),
            _ => None,
        });
        let base = if self.down.contains(&process) { Life::Crashed } else { Life::Running };
        lives.fold(base, Life::max)
    }

    /// Whether `damage` would matter to a link at some time before `until`.
    fn worsens(&self, damage: Damage, (from, to): (Process, Process), until: Time) -> bool {
        let mut link = *self.healthy.link(from, to);
        for active in self.active.iter().filter(|active| active.ends >= until) {
            if let Effect::Damage(other, pairs) = &active.effect
                && pairs.contains(&(from, to))
            {
                other.apply(&mut link);
            }
        }
        let before = link;
        damage.apply(&mut link);
        let is_alive = |process| self.gravest(process, until).is_alive();
        link != before && !before.is_cut() && is_alive(from) && is_alive(to)
    }

    fn restate_lives(&self, network: &mut Network) {
        for process in self.layout.census().processes() {
            network.set_life(process, self.gravest(process, Time::LONG_AGO));
        }
    }

    fn restate_links(&self, network: &mut Network) {
        network.restore_links(&self.healthy);
        for active in &self.active {
            if let Effect::Damage(damage, pairs) = &active.effect {
                for &(from, to) in pairs {
                    network.change_link(from, to, |link| damage.apply(link));
                }
            }
        }
    }
}
