//! The lesson's bookkeeping, in rounds of writes.

use failsim_core::{Outcome, Standby, Time, WriteTotals};

use crate::settings::Lesson;

/// The lesson's data set: 2,000 keys of 240 bytes.
const DATA_BYTES: u64 = 2_000 * 240;

#[derive(Default)]
pub(crate) struct Books {
    /// Rounds up to this one are booked.
    booked: usize,
    is_accepting: bool,
    accepted: usize,
    unreplicated: Time,
    crash_lost: Time,
    /// The length of the log at the last promotion, when the standby was in step.
    in_step: Time,
    split: usize,
    /// The round of the last false failover, whose deposed primary may still be writing.
    deposed_at: Option<usize>,
    false_failovers: u64,
    recovered_at: Option<usize>,
}

impl Books {
    pub(crate) fn new() -> Books {
        Books { is_accepting: true, ..Books::default() }
    }

    /// Notes whether writes are accepted in the rounds after `round`.
    #[inline]
    pub(crate) fn accept_after(&mut self, round: usize, is_accepting: bool) {
        self.accepted += (round - self.booked) * usize::from(self.is_accepting);
        (self.booked, self.is_accepting) = (round, is_accepting);
    }

    pub(crate) fn promote(
        &mut self,
        round: usize,
        is_real: bool,
        lesson: &Lesson,
        standby: &dyn Standby,
    ) {
        let head = lesson.round * self.accepted as i64 - self.unreplicated;
        self.in_step = self.in_step.max(standby.replicated(head));
        self.unreplicated += head - self.in_step;
        if is_real {
            (self.crash_lost, self.recovered_at) = (head - self.in_step, Some(round));
        } else {
            self.false_failovers += 1;
            self.end_split(round, lesson);
            self.deposed_at = Some(round);
        }
    }

    /// Only the latest deposed primary writes, for the demotion delay at most.
    fn end_split(&mut self, round: usize, lesson: &Lesson) {
        let rounds = self.deposed_at.map_or(0, |since| lesson.demotion_delay.min(round - since));
        self.split += rounds.saturating_sub(lesson.fenced_rounds);
    }

    pub(crate) fn close(&mut self, lesson: &Lesson, standby: &dyn Standby, outcome: &mut Outcome) {
        self.accept_after(lesson.rounds, false);
        self.end_split(lesson.rounds, lesson);
        let rate = lesson.writes_per_round;
        let writes = |log: Time| (log.in_units_of(lesson.round) * rate as f64).round() as u64;
        let (accepted, split) = (self.accepted as u64 * rate, self.split as u64 * rate);
        let (unreplicated, crash_lost) = (writes(self.unreplicated), writes(self.crash_lost));
        let outage =
            |recovered_at: usize| lesson.round * (recovered_at + 1 - lesson.crash_at) as i64;
        outcome.real_failovers = self.recovered_at.is_some().into();
        outcome.false_failovers = self.false_failovers;
        outcome.outage = self.recovered_at.map(outage);
        outcome.unavailable = lesson.round * (lesson.rounds - self.accepted) as i64;
        outcome.two_primaries = lesson.round * self.split as i64;
        outcome.recovered = self.recovered_at.is_some() || lesson.crash_at > lesson.rounds;
        outcome.acknowledged_writes = accepted + split;
        let kept = accepted.saturating_sub(unreplicated);
        outcome.write_totals =
            Some(WriteTotals { kept, unreplicated, split, crash_lost, ..WriteTotals::default() });
        outcome.memory_bytes = DATA_BYTES * (1 + u64::from(standby.in_memory()));
    }
}
