//! Detectors turn probes into suspicions.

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

/// One watcher's judgement of one target. Write this to add a detector.
///
/// A scenario without real nodes reports only the first probe of a silence and the answer that
/// ends it. A judge that must see every probe should say that it needs real nodes.
pub trait Judge: Clone + Send {
    /// The timing that this judge asks for.
    fn pace(&self) -> Pace;

    /// A probe has gone out.
    fn on_probe(&mut self, now: Time);

    /// A probe has been answered.
    fn on_answer(&mut self, now: Time);

    /// From when the target is suspected unless it answers first, or [`Time::NEVER`].
    fn deadline(&self) -> Time;
}

/// What the watchers of one target have seen at one instant, applied in the order of the fields.
#[derive(Clone, Copy, Debug, Default)]
pub struct Probes {
    /// Those that start afresh, as after a change of target.
    pub forgotten: Set<Watcher>,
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
pub trait Detector: Send {
    /// Forgets the previous run.
    fn reset(&mut self);

    /// The timing that one watcher asks for.
    fn pace(&self, watcher: Watcher) -> Pace;

    /// Takes in the news about the target with this number, and gives the verdict on it.
    fn judge(&mut self, target: usize, now: Time, probes: &Probes) -> Verdict;
}

/// Makes a [`Detector`] of one [`Judge`] for each pair of watcher and target.
pub(crate) struct Panel<J> {
    fresh: Vec<J>,
    cases: Vec<Case<J>>,
}

struct Case<J> {
    judges: Vec<J>,
    suspecting: Set<Watcher>,
    /// Those with a deadline still ahead. Only they need to be asked again.
    waiting: Set<Watcher>,
    is_touched: bool,
}

impl<J: Judge> Panel<J> {
    pub(crate) fn new(fresh: Vec<J>, targets: usize) -> Self {
        let (suspecting, waiting) = (Set::EMPTY, Set::EMPTY);
        let case = |_| Case { judges: fresh.clone(), suspecting, waiting, is_touched: false };
        Panel { cases: (0..targets).map(case).collect(), fresh }
    }
}

impl<J: Judge> Detector for Panel<J> {
    fn reset(&mut self) {
        for case in self.cases.iter_mut().filter(|case| case.is_touched) {
            case.judges.clone_from_slice(&self.fresh);
            (case.suspecting, case.waiting, case.is_touched) = (Set::EMPTY, Set::EMPTY, false);
        }
    }

    fn pace(&self, watcher: Watcher) -> Pace {
        self.fresh[watcher].pace()
    }

    fn judge(&mut self, target: usize, now: Time, probes: &Probes) -> Verdict {
        let case = &mut self.cases[target];
        let touched = probes.forgotten | probes.sent | probes.answered;
        let (mut suspecting, mut waiting) = (case.suspecting, case.waiting);
        let mut due = Time::NEVER;
        for watcher in touched | waiting {
            let judge = &mut case.judges[watcher.index()];
            if probes.forgotten.contains(watcher) {
                judge.clone_from(&self.fresh[watcher]);
            }
            if probes.sent.contains(watcher) {
                judge.on_probe(now);
            }
            if probes.answered.contains(watcher) {
                judge.on_answer(now);
            }
            let deadline = judge.deadline();
            let ahead = if deadline > now { deadline } else { Time::NEVER };
            suspecting.set(watcher, deadline <= now);
            waiting.set(watcher, ahead < Time::NEVER);
            due = due.min(ahead);
        }
        (case.suspecting, case.waiting, case.is_touched) = (suspecting, waiting, true);
        Verdict { suspecting, due }
    }
}
