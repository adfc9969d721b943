//! Plays the lesson's roles: who cannot see the primary, and when a failover freezes everything.

use failsim_core::{
    Acknowledgement, Elector, Epoch, Layout, Life, Outcome, Probes, Report, Set, SimParts,
    SimState, Simulator, Standby, Target, Time, View, Watcher, World, WorldPlan, majority,
};

use crate::books::Books;
use crate::narration::Narrator;
use crate::schedule::Schedule;
use crate::settings::Lesson;

/// Names an elector that does nothing at all until a majority of watchers suspects the primary. Hand
/// one to `inventory::submit!`, and the textbook leaves out the stretches in which only one could.
pub struct NeedsMajority(pub &'static str);

inventory::collect!(NeedsMajority);

impl WorldPlan for Lesson {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn simulator(&self, parts: SimParts) -> Box<dyn Simulator> {
        let roles = Roles::new(self.clone(), &parts);
        parts.into_simulator(roles)
    }

    fn writes_due(&self) -> u64 {
        self.writes_per_round * self.rounds as u64
    }

    fn time_unit(&self) -> (Time, &'static str) {
        (self.round, "rounds")
    }
}

struct Roles {
    /// Whether one watcher's suspicion alone can change anything.
    one_can_act: bool,
    lesson: Lesson,
    standby: Box<dyn Standby>,
    load_time: Time,
    /// The length of the primary's lease, which a promotion must wait out. Zero if it has none.
    lease: Time,
    voters: Set<Watcher>,
    schedule: Schedule,
    books: Books,
    /// The next round with work.
    due: usize,
    /// The crash stays with the role of primary until a failover begun after it completes.
    crash_at: usize,
    /// A pause that was in force at a promotion does not affect the new primary.
    pause_is_over: bool,
    /// The watchers whose probes are going unanswered.
    silent: Set<Watcher>,
    failover: Option<Failover>,
    narrator: Narrator,
}

#[derive(Clone, Copy)]
struct Failover {
    is_real: bool,
    began: Time,
    won: Option<Epoch>,
}

/// How long a primary that has lost its replicas waits before it acknowledges writes without them.
fn wait_alone(mut standby: Box<dyn Standby>) -> Time {
    let after_start = Time::secs(1);
    match standby.acknowledge(after_start, &[]) {
        Acknowledgement::After(_) => Time::ZERO,
        Acknowledgement::Withheld => standby.deadline() - after_start,
    }
}

impl Roles {
    fn new(mut lesson: Lesson, parts: &SimParts) -> Roles {
        let lease = parts.elector.primary_lease();
        let fenced_for =
            if lease.is_some() { Time::NEVER } else { wait_alone(parts.standby.clone()) };
        lesson.fenced_rounds = fenced_for.in_units_of(lesson.round).ceil() as usize;
        let mut needs_majority = inventory::iter::<NeedsMajority>.into_iter();
        let needs_majority = needs_majority.any(|elector| elector.0 == parts.elector_about.name);
        Roles {
            one_can_act: !needs_majority || majority(parts.setup.watchers) == 1,
            lease: lease.unwrap_or_default(),
            load_time: parts.setup.load_time,
            standby: parts.standby.clone(),
            voters: Set::first(lesson.voters),
            schedule: Schedule::new(lesson.rounds),
            books: Books::new(),
            due: 0,
            crash_at: 0,
            pause_is_over: false,
            silent: Set::EMPTY,
            failover: None,
            narrator: Narrator::default(),
            lesson,
        }
    }

    /// Applies a round's faults, and tells the detector whose probes fare differently.
    #[inline]
    fn probe(&mut self, round: usize, sim: &mut SimState) {
        self.schedule.enter(round);
        self.due = self.schedule.next();
        self.pause_is_over &= self.schedule.is_paused();
        let is_down = (round >= self.crash_at) | (self.schedule.is_paused() & !self.pause_is_over);
        self.books.accept_after(round - 1, !is_down);
        if sim.trace.is_full() {
            let trouble = if round >= self.crash_at { "crashes for good" } else { "pauses" };
            self.narrator.probed(
                sim.clock.now() - self.lesson.round,
                is_down.then_some(trouble),
                sim,
            );
        }
        self.silence(if is_down { self.voters } else { self.schedule.blind() }, sim);
    }

    #[inline]
    fn silence(&mut self, silent: Set<Watcher>, sim: &mut SimState) {
        let before = std::mem::replace(&mut self.silent, silent);
        sim.record_probes(
            Target::Primary,
            Probes { sent: silent - before, answered: before - silent },
        );
    }

    fn promote(&mut self, round: usize, is_real: bool, epoch: Epoch, sim: &mut SimState) {
        self.books.promote(round, is_real, &self.lesson, &*self.standby);
        if is_real {
            self.crash_at = usize::MAX;
        }
        self.schedule.pass(round);
        self.pause_is_over = self.schedule.is_paused();
        // The new primary is probed afresh, which matters only if a probe can go unanswered.
        let is_calm = self.schedule.blind().is_empty() && round < self.crash_at;
        self.due = if is_calm { self.schedule.next() } else { round + 1 };
        self.books.accept_after(round, is_calm);
        (self.failover, self.silent) = (None, Set::EMPTY);
        sim.set_view(self.voters, View { epoch, ..View::default() });
        sim.forget(Target::Primary, self.voters);
        if sim.trace.is_full() {
            self.narrator.promoted(sim);
        }
    }

    /// The round that contains `time`. Round `n` is played at its last instant.
    fn round_of(&self, time: Time) -> usize {
        time.as_micros().unsigned_abs().div_ceil(self.lesson.round.as_micros().unsigned_abs())
            as usize
    }
}

impl World for Roles {
    fn start(&mut self, seed: u64, sim: &mut SimState) {
        self.lesson.down.iter().for_each(|&dead| sim.network.set_life(dead, Life::Crashed));
        // An observer is shown every suspicion, even those that change nothing.
        self.schedule.draw(seed, &self.lesson, self.one_can_act || sim.trace.is_on());
        (self.books, self.failover, self.silent) = (Books::new(), None, Set::EMPTY);
        (self.due, self.crash_at) = (self.schedule.next(), self.lesson.crash_at);
        (self.pause_is_over, self.narrator) = (false, Narrator::default());
    }

    #[inline]
    fn due(&self) -> Time {
        Time::micros(self.lesson.round.as_micros() * self.due as i64)
    }

    #[inline]
    fn end(&self) -> Time {
        Time::micros(self.lesson.round.as_micros() * self.lesson.rounds as i64)
    }

    #[inline]
    fn advance(&mut self, sim: &mut SimState, _: &dyn Elector) {
        match self.failover {
            Some(Failover { is_real, won: Some(epoch), .. }) => {
                self.promote(self.due, is_real, epoch, sim)
            }
            _ => self.probe(self.due, sim),
        }
    }

    fn on_report(&mut self, report: Report, sim: &mut SimState) {
        let never = self.lesson.rounds + 1;
        match (report, self.failover) {
            // The role of primary is vacant until the promotion: it takes no write and answers no
            // probe. An election that stumbles therefore goes on until someone wins.
            (Report::Begun(_), None) => {
                let round = (sim.clock.now().as_micros() / self.lesson.round.as_micros()) as usize;
                self.books.accept_after(round, false);
                self.failover = Some(Failover {
                    is_real: round >= self.crash_at,
                    began: sim.clock.now(),
                    won: None,
                });
                self.due = never;
                if sim.trace.is_full() {
                    self.narrator.stop(sim.clock.now().floor(self.lesson.round));
                }
                if self.silent != self.voters {
                    self.silence(self.voters, sim);
                }
            }
            (Report::Won(_, epoch), Some(Failover { is_real, began, won: None })) => {
                self.failover = Some(Failover { is_real, began, won: Some(epoch) });
                self.due = self
                    .round_of((sim.clock.now() + self.load_time).max(began + self.lease))
                    .min(never);
            }
            (Report::Watching(watcher, process), _) if !sim.network.life(process).is_alive() => {
                let unanswered = Probes { sent: Set::only(watcher), ..Probes::default() };
                sim.record_probes(Target::Process(process), unanswered);
            }
            _ => {}
        }
    }

    fn finish(&mut self, sim: &mut SimState, outcome: &mut Outcome) {
        self.books.close(&self.lesson, &*self.standby, outcome);
        outcome.length = self.end();
        self.narrator.end_outage(None, sim);
        outcome.obstacle = sim.obstacle().filter(|_| !outcome.recovered);
    }
}
