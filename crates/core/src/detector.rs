//! Detectors turn probes into suspicions.

use std::hint::select_unpredictable;

use crate::host_clocks::HostClocks;
use crate::ids::{Id, Process, Set, Watcher};
use crate::random::Rng;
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
/// All its times are those of its watcher's own clock.
///
/// A scenario without real nodes reports only the first probe of a silence and the answer that
/// ends it, and may leave out a silence that nobody could act on. A detector that learns from past
/// probes should say that it needs real nodes.
pub trait Detector: Clone + Send {
    /// The timing that this detector asks for. It is read before every probe, so it may change. A watcher
    /// probes all its targets at the pace of its detector of the primary.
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

    /// Lets a run skip the wait for a suspicion. Return the detector as it would be if the present silence
    /// had begun so much earlier. Leave this out if it learns from answers, or has a timer.
    fn after_silence(&self, _length: Time) -> Option<Self> {
        None
    }

    /// When [`Detector::on_timer`] is due, or [`Time::NEVER`]. It is read after every call that
    /// may change the detector.
    fn timer(&self) -> Time {
        Time::NEVER
    }

    /// Its timer is due, and it may send further probes. An answer to any comes as [`Probe::Answered`].
    fn on_timer(&mut self, _now: Time, _outbox: &mut Outbox) {}

    /// A peer that was asked to probe the target says that it got no answer in time.
    fn on_nack(&mut self, _now: Time) {}
}

/// What a [`Detector`] sends with.
pub struct Outbox<'a> {
    /// Every other watcher but the target, dead or alive.
    pub peers: Set<Watcher>,
    /// A random stream, as for choosing among them.
    pub rng: &'a mut Rng,
    /// The probes to send. Push onto it.
    pub probes: Vec<ExtraProbe>,
}

/// A probe that a [`Detector`] sends besides the regular ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtraProbe {
    /// Straight to the target.
    Direct,
    /// By way of a peer, which passes the answer back.
    Indirect {
        /// The peer.
        through: Watcher,
        /// How long it waits for the answer before it says that there was none.
        timeout: Time,
    },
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

    /// The present pace of a watcher's detector of target 0.
    fn pace(&self, watcher: Watcher) -> Pace;

    /// The longest [`Detector::memory`] of any watcher.
    fn memory(&self) -> Time;

    fn can_wait(&self) -> bool;

    /// The watchers with an unanswered probe of a target.
    fn waiting(&self, target: usize) -> Set<Watcher>;

    /// Makes each silence of a target longer. Returns whether there is any.
    fn prolong_silences(&mut self, target: usize, length: Time) -> bool;

    /// Makes some watchers start afresh on a target.
    fn forget(&mut self, target: usize, watchers: Set<Watcher>);

    /// Takes in the latest probes of a target, and says who suspects it now.
    fn update(
        &mut self,
        target: usize,
        now: Time,
        probes: Probes,
        clocks: &HostClocks,
    ) -> Suspicion;

    fn timer(&self, target: usize, watcher: Watcher) -> Time;

    fn on_timer(&mut self, target: usize, watcher: Watcher, now: Time, outbox: &mut Outbox);

    fn on_nack(&mut self, target: usize, watcher: Watcher, now: Time);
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
        self.rows[0].detectors[watcher].pace()
    }

    fn memory(&self) -> Time {
        self.fresh.iter().map(D::memory).max().unwrap_or_default()
    }

    fn can_wait(&self) -> bool {
        self.fresh.iter().all(|detector| detector.after_silence(Time::ZERO).is_some())
    }

    fn waiting(&self, target: usize) -> Set<Watcher> {
        self.rows[target].waiting
    }

    fn prolong_silences(&mut self, target: usize, length: Time) -> bool {
        let Row { detectors, waiting } = &mut self.rows[target];
        for watcher in *waiting {
            if let Some(later) = detectors[watcher].after_silence(length) {
                detectors[watcher] = later;
            }
        }
        !waiting.is_empty()
    }

    fn forget(&mut self, target: usize, watchers: Set<Watcher>) {
        let Row { detectors, waiting } = &mut self.rows[target];
        watchers.iter().for_each(|watcher| detectors[watcher].clone_from(&self.fresh[watcher]));
        *waiting = *waiting - watchers;
    }

    fn update(
        &mut self,
        target: usize,
        now: Time,
        probes: Probes,
        clocks: &HostClocks,
    ) -> Suspicion {
        let row = &mut self.rows[target];
        if !clocks.are_true() {
            return row.update_drifting(now, probes, clocks);
        }
        row.update(probes, |_| now, |_, deadline| deadline)
    }

    fn timer(&self, target: usize, watcher: Watcher) -> Time {
        self.rows[target].detectors[watcher].timer()
    }

    fn on_timer(&mut self, target: usize, watcher: Watcher, now: Time, outbox: &mut Outbox) {
        self.rows[target].change(watcher).on_timer(now, outbox);
    }

    fn on_nack(&mut self, target: usize, watcher: Watcher, now: Time) {
        self.rows[target].change(watcher).on_nack(now);
    }
}

impl<D: Detector> Row<D> {
    /// A detector that may be about to get a deadline.
    fn change(&mut self, watcher: Watcher) -> &mut D {
        self.waiting.insert(watcher);
        &mut self.detectors[watcher]
    }

    /// `now` reads a watcher's clock, and `true_time` says when that clock will show a later time.
    #[inline(always)]
    fn update(
        &mut self,
        probes: Probes,
        now: impl Fn(Watcher) -> Time,
        true_time: impl Fn(Watcher, Time) -> Time,
    ) -> Suspicion {
        let (detectors, probed) = (&mut self.detectors[..], probes.sent | probes.answered);
        let mut waiting = self.waiting - probed;
        for watcher in probed {
            let detector = &mut detectors[watcher.index()];
            let is_sent = probes.sent.contains(watcher);
            detector.on_probe(if is_sent { Probe::Sent } else { Probe::Answered }, now(watcher));
            waiting = waiting | Set::only_if(watcher, detector.deadline() < Time::NEVER);
        }
        self.waiting = waiting;
        let mut suspicion = Suspicion::NONE;
        for watcher in waiting {
            let deadline = detectors[watcher.index()].deadline();
            let has_passed = deadline <= now(watcher);
            suspicion.watchers = suspicion.watchers | Set::only_if(watcher, has_passed);
            suspicion.due = suspicion.due.min(select_unpredictable(
                has_passed,
                Time::NEVER,
                true_time(watcher, deadline),
            ));
        }
        suspicion
    }

    #[cold]
    fn update_drifting(&mut self, now: Time, probes: Probes, clocks: &HostClocks) -> Suspicion {
        let true_time = |watcher, deadline| match deadline {
            Time::NEVER => Time::NEVER,
            _ => now + clocks.true_length(watcher, deadline - clocks.read(watcher, now)),
        };
        self.update(probes, |watcher| clocks.read(watcher, now), true_time)
    }
}
