//! Plays the lesson's roles: who cannot see the primary, and when a failover freezes everything.

use std::sync::Arc;

use failsim_core::{
    Elector, Epoch, Life, Outcome, Probes, Report, Scene, Set, Standby, Target, Time, View,
    Watcher, World,
};

use crate::books::Books;
use crate::narration::Told;
use crate::schedule::Schedule;
use crate::settings::Lesson;

pub(crate) struct Roles {
    lesson: Lesson,
    standby: Arc<dyn Standby>,
    load_time: Time,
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
    told: Told,
}

#[derive(Clone, Copy)]
struct Failover {
    is_real: bool,
    won: Option<Epoch>,
}

impl Roles {
    pub(crate) fn new(lesson: Lesson, standby: Arc<dyn Standby>) -> Roles {
        Roles {
            load_time: standby.load_time(),
            standby,
            voters: Set::first(lesson.voters),
            schedule: Schedule::new(lesson.rounds),
            books: Books::new(),
            due: 0,
            crash_at: 0,
            pause_is_over: false,
            silent: Set::EMPTY,
            failover: None,
            told: Told::default(),
            lesson,
        }
    }

    /// Applies a round's faults, and tells the detector whose probes fare differently.
    #[inline]
    fn probe(&mut self, round: usize, scene: &mut Scene) {
        self.schedule.enter(round);
        self.due = self.schedule.next();
        self.pause_is_over &= self.schedule.is_paused();
        let is_down = (round >= self.crash_at) | (self.schedule.is_paused() & !self.pause_is_over);
        self.books.accept_after(round - 1, !is_down);
        if scene.is_traced() {
            let trouble = if round >= self.crash_at { "crashes for good" } else { "pauses" };
            self.told.probed(scene.now() - self.lesson.round, is_down.then_some(trouble), scene);
        }
        self.silence(if is_down { self.voters } else { self.schedule.blind() }, scene);
    }

    #[inline]
    fn silence(&mut self, silent: Set<Watcher>, scene: &mut Scene) {
        let before = std::mem::replace(&mut self.silent, silent);
        scene.observe(Target::Primary, Probes { sent: silent - before, answered: before - silent });
    }

    fn promote(&mut self, round: usize, is_real: bool, epoch: Epoch, scene: &mut Scene) {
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
        scene.set_view(self.voters, View { epoch, ..View::default() });
        scene.forget(Target::Primary, self.voters);
        if scene.is_traced() {
            self.told.promoted(scene);
        }
    }

    /// The round that contains `time`. Round `n` is played at its last instant.
    fn round_of(&self, time: Time) -> usize {
        time.as_micros().unsigned_abs().div_ceil(self.lesson.round.as_micros().unsigned_abs())
            as usize
    }
}

impl World for Roles {
    fn start(&mut self, seed: u64, scene: &mut Scene) {
        self.lesson.down.iter().for_each(|&dead| scene.network.set_life(dead, Life::Crashed));
        self.schedule.draw(seed, &self.lesson, scene.threshold() <= 1);
        (self.books, self.failover, self.silent) = (Books::new(), None, Set::EMPTY);
        (self.due, self.crash_at) = (self.schedule.next(), self.lesson.crash_at);
        (self.pause_is_over, self.told) = (false, Told::default());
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
    fn advance(&mut self, scene: &mut Scene, _: &dyn Elector) {
        match self.failover {
            Some(Failover { is_real, won: Some(epoch) }) => {
                self.promote(self.due, is_real, epoch, scene)
            }
            _ => loop {
                self.probe(self.due, scene);
                if !scene.run_on_to(self.due()) {
                    break;
                }
            },
        }
    }

    fn on_report(&mut self, report: Report, scene: &mut Scene) {
        let never = self.lesson.rounds + 1;
        match (report, self.failover) {
            // The role of primary is vacant until the promotion: it takes no write and answers no
            // probe. An election that stumbles therefore goes on until someone wins.
            (Report::Begun(_), None) => {
                let round = (scene.now().as_micros() / self.lesson.round.as_micros()) as usize;
                self.books.accept_after(round, false);
                self.failover = Some(Failover { is_real: round >= self.crash_at, won: None });
                self.due = never;
                if scene.is_traced() {
                    self.told.stop(scene.now().floor(self.lesson.round));
                }
                if self.silent != self.voters {
                    self.silence(self.voters, scene);
                }
            }
            (Report::Won(_, epoch), Some(Failover { is_real, won: None })) => {
                self.failover = Some(Failover { is_real, won: Some(epoch) });
                self.due = self.round_of(scene.now() + self.load_time).min(never);
            }
            (Report::Watching(watcher, process), _) if !scene.network.life(process).is_alive() => {
                let unanswered = Probes { sent: Set::only(watcher), ..Probes::default() };
                scene.observe(Target::Process(process), unanswered);
            }
            _ => {}
        }
    }

    fn finish(&mut self, scene: &mut Scene, outcome: &mut Outcome) {
        self.books.close(&self.lesson, &*self.standby, outcome);
        outcome.length = self.end();
        self.told.end_outage(None, scene);
        outcome.obstacle = scene.obstacle().filter(|_| !outcome.recovered);
    }
}
