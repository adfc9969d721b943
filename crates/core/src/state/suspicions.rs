//! Which watchers suspect which targets.

use crate::detector::{Detectors, Pace, Probes, Suspicion, Target};
use crate::host_clocks::HostClocks;
use crate::ids::{Set, Watcher};
use crate::layout::Census;
use crate::time::Time;

/// What the detectors have concluded so far.
pub struct Suspicions {
    pub(crate) detectors: Box<dyn Detectors>,
    census: Census,
    of_primary: Suspicion,
    /// For each watcher and node, in the order of the census.
    of_processes: Vec<Suspicion>,
    /// No later than the first change among `of_processes`.
    processes_due: Time,
    pub(super) changes: u64,
}

impl Suspicions {
    pub(super) fn new(detectors: Box<dyn Detectors>, census: Census) -> Suspicions {
        Suspicions {
            detectors,
            census,
            of_primary: Suspicion::NONE,
            of_processes: vec![Suspicion::NONE; census.watchers + census.nodes],
            processes_due: Time::NEVER,
            changes: 0,
        }
    }

    pub(super) fn reset(&mut self) {
        self.detectors.reset();
        self.of_processes.fill(Suspicion::NONE);
        (self.of_primary, self.processes_due) = (Suspicion::NONE, Time::NEVER);
    }

    /// The watchers that suspect `target`, whether or not they are running.
    #[inline]
    pub fn of(&self, target: Target) -> Set<Watcher> {
        self.get(target).watchers
    }

    /// Rises whenever a suspicion begins or ends.
    #[inline]
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// Whether some unanswered probe may yet become a suspicion.
    pub fn are_pending(&self) -> bool {
        self.targets().any(|target| self.get(target).due < Time::NEVER)
    }

    /// The timing that a watcher's detector of the primary asks for at present.
    pub fn pace(&self, watcher: Watcher) -> Pace {
        self.detectors.pace(watcher)
    }

    /// How far back the probes reach that any detector learns from.
    pub fn memory(&self) -> Time {
        self.detectors.memory()
    }

    /// Whether every detector knows what [a longer silence](crate::Detector::after_silence) makes of it.
    pub fn can_wait(&self) -> bool {
        self.detectors.can_wait()
    }

    /// The primary, then every watcher and node.
    pub(crate) fn targets(&self) -> impl Iterator<Item = Target> + use<> {
        let processes = self.census.processes().take(self.of_processes.len());
        std::iter::once(Target::Primary).chain(processes.map(Target::Process))
    }

    /// No later than the next deadline of any detector.
    #[inline]
    pub(crate) fn due(&self) -> Time {
        self.of_primary.due.min(self.processes_due)
    }

    #[inline]
    pub(super) fn get(&self, target: Target) -> Suspicion {
        match target {
            Target::Primary => self.of_primary,
            Target::Process(process) => self.of_processes[self.census.index(process)],
        }
    }

    #[inline(always)]
    pub(super) fn update(
        &mut self,
        target: Target,
        now: Time,
        probes: Probes,
        clocks: &HostClocks,
    ) -> Suspicion {
        let suspicion = self.detectors.update(self.number(target), now, probes, clocks);
        match target {
            Target::Primary => self.of_primary = suspicion,
            Target::Process(process) => {
                self.of_processes[self.census.index(process)] = suspicion;
                self.processes_due = self.processes_due.min(suspicion.due);
            }
        }
        suspicion
    }

    #[inline]
    pub(super) fn forget(&mut self, target: Target, watchers: Set<Watcher>) {
        self.detectors.forget(self.number(target), watchers);
    }

    /// Makes [`Suspicions::due`] exact again. An answer cancels a deadline without doing so.
    pub(super) fn refresh_due(&mut self) {
        self.processes_due =
            self.of_processes.iter().fold(Time::NEVER, |due, next| due.min(next.due));
    }

    /// What the detectors call a target.
    #[inline]
    pub(crate) fn number(&self, target: Target) -> usize {
        match target {
            Target::Primary => 0,
            Target::Process(process) => 1 + self.census.index(process),
        }
    }
}
