//! The faults that have begun and not ended, and what they do to the network together.

use std::collections::BTreeMap;

use crate::distribution::Distribution;
use crate::ids::{Node, Process, Set};
use crate::network::{Life, Link, Network};
use crate::random::Probability;
use crate::selector::Pairs;
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Damage {
    Cut,
    Latency(Distribution),
    Loss(Probability),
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

#[derive(Clone, PartialEq)]
pub(super) enum Effect {
    Stop(Life, Vec<Process>),
    Damage(Damage, Pairs),
    Drift(f64, Vec<Process>),
}

pub(super) struct InForce {
    healthy: Network,
    /// Processes that are dead from start to end.
    down: Vec<Process>,
    /// Each fault with its entry's index, by its end and then by how many began before it.
    endings: BTreeMap<(Time, u64), (usize, Effect)>,
    begun: u64,
    /// Each effect only once, with its latest end, so that many equal faults cost as much as one.
    effects: Vec<(Effect, Time)>,
    /// The nodes whose address no watcher or client knows.
    hidden: Set<Node>,
}

impl InForce {
    pub(super) fn new(healthy: Network, down: Vec<Process>) -> InForce {
        let (endings, effects) = (BTreeMap::new(), Vec::new());
        InForce { healthy, down, endings, begun: 0, effects, hidden: Set::EMPTY }
    }

    pub(super) fn clear(&mut self, network: &mut Network) {
        self.endings.clear();
        self.effects.clear();
        self.hidden = Set::EMPTY;
        self.recompute_lives(network);
        self.recompute_links(network);
        self.recompute_drifts(network);
    }

    pub(super) fn add(&mut self, index: usize, effect: Effect, ends: Time, network: &mut Network) {
        match self.effects.iter_mut().find(|(known, _)| *known == effect) {
            Some((_, latest)) => *latest = ends.max(*latest),
            None => self.effects.push((effect.clone(), ends)),
        }
        self.recompute(&effect, network);
        self.endings.insert((ends, self.begun), (index, effect));
        self.begun += 1;
    }

    pub(super) fn hide(&mut self, nodes: Set<Node>, network: &mut Network) {
        if std::mem::replace(&mut self.hidden, nodes) != nodes {
            self.recompute_links(network);
        }
    }

    pub(super) fn next_end(&self) -> Time {
        self.endings.first_key_value().map_or(Time::NEVER, |(&(ends, _), _)| ends)
    }

    /// Ends the next fault, if it is due. Returns its entry's index and what it did.
    pub(super) fn end_one(&mut self, now: Time, network: &mut Network) -> Option<(usize, Effect)> {
        let (index, effect) =
            self.endings.first_entry().filter(|next| next.key().0 <= now)?.remove();
        self.effects.retain(|(known, latest)| *latest > now || *known != effect);
        self.recompute(&effect, network);
        Some((index, effect))
    }

    /// The most severe state that `process` is held in by faults lasting at least `until`.
    pub(super) fn worst_life(&self, process: Process, until: Time) -> Life {
        let lives = self.lasting(until).filter_map(|effect| match effect {
            Effect::Stop(life, processes) if processes.contains(&process) => Some(*life),
            _ => None,
        });
        let base = if self.down.contains(&process) { Life::Crashed } else { Life::Running };
        lives.fold(base, Life::max)
    }

    /// The drift furthest from zero that `process` has by itself, or by faults lasting at least `until`.
    fn worst_drift(&self, process: Process, until: Time) -> f64 {
        self.lasting(until).fold(self.healthy.drift(process), |worst, effect| match effect {
            Effect::Drift(drift, processes)
                if drift.abs() > worst.abs() && processes.contains(&process) =>
            {
                *drift
            }
            _ => worst,
        })
    }

    /// Whether `effect` would make a difference at some time before `until`.
    pub(super) fn would_matter(&self, effect: &Effect, until: Time) -> bool {
        match effect {
            Effect::Stop(life, processes) => {
                processes.iter().any(|&process| self.worst_life(process, until) < *life)
            }
            Effect::Damage(damage, pairs) => {
                pairs.iter().any(|&pair| self.worsens(*damage, pair, until))
            }
            Effect::Drift(drift, processes) => processes
                .iter()
                .any(|&process| self.worst_drift(process, until).abs() < drift.abs()),
        }
    }

    fn worsens(&self, damage: Damage, (from, to): (Process, Process), until: Time) -> bool {
        let mut link = *self.healthy.link(from, to);
        for effect in self.lasting(until) {
            if let Effect::Damage(other, pairs) = effect
                && pairs.contains(&(from, to))
            {
                other.apply(&mut link);
            }
        }
        let before = link;
        damage.apply(&mut link);
        let is_alive = |process| self.worst_life(process, until).is_alive();
        link != before && !before.is_cut() && is_alive(from) && is_alive(to)
    }

    fn lasting(&self, until: Time) -> impl Iterator<Item = &Effect> {
        self.effects.iter().filter(move |(_, ends)| *ends >= until).map(|(effect, _)| effect)
    }

    fn recompute(&self, changed: &Effect, network: &mut Network) {
        match changed {
            Effect::Stop(..) => self.recompute_lives(network),
            Effect::Damage(..) => self.recompute_links(network),
            Effect::Drift(..) => self.recompute_drifts(network),
        }
    }

    fn recompute_lives(&self, network: &mut Network) {
        for process in self.healthy.census().processes() {
            network.set_life(process, self.worst_life(process, Time::LONG_AGO));
        }
    }

    fn recompute_drifts(&self, network: &mut Network) {
        for process in self.healthy.census().processes() {
            network.set_drift(process, self.worst_drift(process, Time::LONG_AGO));
        }
    }

    fn recompute_links(&self, network: &mut Network) {
        network.restore_links(&self.healthy);
        for node in self.hidden {
            let callers = network.census().processes().filter(|p| !matches!(p, Process::Node(_)));
            callers.for_each(|caller| network.change_link(caller, node.into(), Link::cut));
        }
        for (effect, _) in &self.effects {
            if let Effect::Damage(damage, pairs) = effect {
                for &(from, to) in pairs {
                    network.change_link(from, to, |link| damage.apply(link));
                }
            }
        }
    }
}
