//! Detectors turn probes into suspicions.

use std::hint::select_unpredictable;

use crate::ids::{Id, Process, Set, Watcher};
use crate::time::Time;

/// What a watcher can suspect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Whichever node the watcher takes for the primary.
    Primary,
    /// One process, whatever its role.
    Process(Process),
}

/// The timing that a detector asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pace {
    /// The time between probes, unless the elector sends them itself.
    pub interval: Time,
    /// The usual time from the first unanswered probe to suspicion.
    pub patience: Time,
}

/// What has just become of a probe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// It has gone out.
    Sent,
    /// It has been answered.
    Answered,
}

/// Decides when one watcher suspects one target. Write this to add a detector.
///
/// A scenario without real nodes reports only the first probe of a silence and the answer that
/// ends it, and may leave out a silence that nobody could act on. A detector that learns from past
/// probes should say that it needs real nodes.
pub trait Detector: Clone + Send {
    /// The timing that this detector asks for.
    fn pace(&self) -> Pace;

    /// A probe has gone out, or has been answered.
    fn on_probe(&mut self, probe: Probe, now: Time);

    /// From when the target is suspected unless it answers first, or [`Time::NEVER`].
    fn deadline(&self) -> Time;

    /// How far back the probes reach that it learns from. So much quiet time is played before any
    /// is skipped.
    fn memory(&self) -> Time {
        Time::ZERO
    }
}

/// What the watchers of one target have seen at one instant. None is in both sets.
#[derive(Clone, Copy, Debug, Default)]
pub struct Probes {
    /// Those that sent a probe.
    pub sent: Set<Watcher>,
    /// Those that got an answer.
    pub answered: Set<Watcher>,
}

/// Who suspects one target.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Suspicion {
    pub(crate) watchers: Set<Watcher>,
    /// When one more will, unless the target answers first.
    pub(crate) due: Time,
}

impl Suspicion {
    pub(crate) const NONE: Suspicion = Suspicion { watchers: Set::EMPTY, due: Time::NEVER };
}

/// The detectors of all watchers, with their type erased. Targets are numbered from zero.
pub(crate) trait Detectors: Send {
    /// Forgets the previous run.
    fn reset(&mut self);

    fn pace(&self, watcher: Watcher) -> Pace;

    /// The longest [`Detector::memory`] of any watcher.
    fn memory(&self) -> Time;

    /// Makes some watchers start afresh on a target.
    fn forget(&mut self, target: usize, watchers: Set<Watcher>);

    /// Takes in the latest probes of a target, and says who suspects it now.
    fn update(&mut self, target: usize, now: Time, probes: Probes) -> Suspicion;
}

/// A [`Detector`] for each pair of target and watcher.
pub(crate) struct DetectorTable<D> {
    /// Each watcher's detector before its first probe.
    fresh: Vec<D>,
    rows: Vec<Row<D>>,
}

/// Every watcher's detector of one target.
struct Row<D> {
    detectors: Vec<D>,
    /// Those that have a deadline, passed or not.
    waiting: Set<Watcher>,
}

impl<D: Detector> DetectorTable<D> {
    pub(crate) fn new(fresh: Vec<D>, targets: usize) -> Self {
        let row = |_| Row { detectors: fresh.clone(), waiting: Set::EMPTY };
        DetectorTable { rows: (0..targets).map(row).collect(), fresh }
    }
}

impl<D: Detector> Detectors for DetectorTable<D> {
    fn reset(&mut self) {
        for row in &mut self.rows {
            row.detectors.clone_from_slice(&self.fresh);
            row.waiting = Set::EMPTY;
        }
    }

    fn pace(&self, watcher: Watcher) -> Pace {
        self.fresh[watcher].pace()
    }

    fn memory(&self) -> Time {
        self.fresh.iter().map(D::memory).max().unwrap_or_default()
    }

    fn forget(&mut self, target: usize, watchers: Set<Watcher>) {
        let Row { detectors, waiting } = &mut self.rows[target];
        watchers.iter().for_each(|watcher| detectors[watcher].clone_from(&self.fresh[watcher]));
        *waiting = *waiting - watchers;
    }

    fn update(&mut self, target: usize, now: Time, probes: Probes) -> Suspicion {
        let row = &mut self.rows[target];
        let (detectors, probed) = (&mut row.detectors[..], probes.sent | probes.answered);
        let mut waiting = row.waiting - probed;
        for watcher in probed {
            let detector = &mut detectors[watcher.index()];
            let is_sent = probes.sent.contains(watcher);
            detector.on_probe(if is_sent { Probe::Sent } else { Probe::Answered }, now);
            waiting = waiting | Set::only_if(watcher, detector.deadline() < Time::NEVER);
        }
        row.waiting = waiting;
        let mut suspicion = Suspicion::NONE;
        for watcher in waiting {
            let deadline = detectors[watcher.index()].deadline();
            suspicion.watchers = suspicion.watchers | Set::only_if(watcher, deadline <= now);
            suspicion.due =
                suspicion.due.min(select_unpredictable(deadline > now, deadline, Time::NEVER));
        }
        suspicion
    }
}
