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

/// One watcher's judgement of one target. Write this to add a detector.
///
/// A scenario without real nodes reports only the first probe of a silence and the answer that
/// ends it, and may leave out a silence that nobody could act on. A judge that learns from past
/// probes should say that it needs real nodes.
pub trait Judge: Clone + Send {
    /// The timing that this judge asks for.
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

/// What all watchers think of one target.
#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    /// Those that suspect it.
    pub suspecting: Set<Watcher>,
    /// When that will change by itself.
    pub due: Time,
}

impl Verdict {
    pub(crate) const CALM: Verdict = Verdict { suspecting: Set::EMPTY, due: Time::NEVER };
}

/// The judgement of the whole cluster, as the loop calls it. Most detectors are a [`Judge`].
///
/// Targets are numbered, and the primary is number 0.
pub trait Detector: Send {
    /// Forgets the previous run. In the next, nobody acts on fewer than `threshold` suspicions of
    /// one target, so a verdict may stay calm until that many are possible.
    fn reset(&mut self, threshold: usize);

    /// The timing that one watcher asks for.
    fn pace(&self, watcher: Watcher) -> Pace;

    /// The longest [`Judge::memory`] of any watcher.
    fn memory(&self) -> Time {
        Time::ZERO
    }

    /// Makes some watchers start afresh on a target.
    fn forget(&mut self, target: usize, watchers: Set<Watcher>);

    /// Takes in the news about a target, and gives the verdict on it.
    fn judge(&mut self, target: usize, now: Time, probes: Probes) -> Verdict;
}

/// Makes a [`Detector`] of one [`Judge`] for each pair of watcher and target.
pub(crate) struct Panel<J> {
    fresh: Vec<J>,
    cases: Vec<Case<J>>,
    threshold: usize,
}

struct Case<J> {
    judges: Vec<J>,
    /// Those that have a deadline, passed or not, and how many they are.
    doubting: Set<Watcher>,
    doubters: usize,
}

impl<J: Judge> Case<J> {
    #[inline]
    fn update(&mut self, watchers: Set<Watcher>, change: impl Fn(&mut J, Watcher)) {
        let (judges, before) = (&mut self.judges[..], self.doubting);
        let (mut doubting, mut doubters) = (before - watchers, self.doubters);
        for watcher in watchers {
            let judge = &mut judges[watcher.index()];
            change(judge, watcher);
            let doubts = judge.deadline() < Time::NEVER;
            doubters = doubters + usize::from(doubts) - usize::from(before.contains(watcher));
            doubting = doubting | Set::only_if(watcher, doubts);
        }
        (self.doubting, self.doubters) = (doubting, doubters);
    }
}

impl<J: Judge> Panel<J> {
    pub(crate) fn new(fresh: Vec<J>, targets: usize) -> Self {
        let case = |_| Case { judges: fresh.clone(), doubting: Set::EMPTY, doubters: 0 };
        Panel { cases: (0..targets).map(case).collect(), fresh, threshold: 1 }
    }
}

impl<J: Judge> Detector for Panel<J> {
    fn reset(&mut self, threshold: usize) {
        self.threshold = threshold;
        for case in &mut self.cases {
            case.judges.clone_from_slice(&self.fresh);
            (case.doubting, case.doubters) = (Set::EMPTY, 0);
        }
    }

    fn pace(&self, watcher: Watcher) -> Pace {
        self.fresh[watcher].pace()
    }

    fn memory(&self) -> Time {
        self.fresh.iter().map(J::memory).max().unwrap_or_default()
    }

    fn forget(&mut self, target: usize, watchers: Set<Watcher>) {
        let Case { judges, doubting, doubters } = &mut self.cases[target];
        watchers.iter().for_each(|watcher| judges[watcher].clone_from(&self.fresh[watcher]));
        *doubting = *doubting - watchers;
        *doubters = doubting.iter().count();
    }

    fn judge(&mut self, target: usize, now: Time, probes: Probes) -> Verdict {
        let case = &mut self.cases[target];
        case.update(probes.sent | probes.answered, |judge, watcher| {
            let probe = if probes.sent.contains(watcher) { Probe::Sent } else { Probe::Answered };
            judge.on_probe(probe, now);
        });
        let mut verdict = Verdict::CALM;
        if case.doubters >= self.threshold {
            let mut suspects = 0;
            for watcher in case.doubting {
                let deadline = case.judges[watcher].deadline();
                verdict.suspecting = verdict.suspecting | Set::only_if(watcher, deadline <= now);
                let ahead = select_unpredictable(deadline > now, deadline, Time::NEVER);
                verdict.due = verdict.due.min(ahead);
                suspects += usize::from(deadline <= now);
            }
            let is_enough = suspects >= self.threshold;
            verdict.suspecting = select_unpredictable(is_enough, verdict.suspecting, Set::EMPTY);
        }
        verdict
    }
}
