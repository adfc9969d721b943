//! The lesson's faults: pauses of the primary, and spells in which one watcher cannot see it.

use std::hint::select_unpredictable;

use failsim_core::{MAX_MEMBERS, Set, Watcher};

use crate::generator::Generator;
use crate::settings::Lesson;

/// A pause lasts 2 to 7 rounds, and a blind spell 3 to 6: the shortest, and how many lengths.
const PAUSE: (usize, u64) = (2, 6);
const BLIND_SPELL: (usize, u64) = (3, 4);
const PAUSED: u64 = 1 << MAX_MEMBERS;

/// The faults of one run, as the rounds in which something starts or stops.
pub(crate) struct Schedule {
    generator: Generator,
    /// For each round, a bit for each watcher that goes blind or sees again, and [`PAUSED`].
    flips: Vec<u64>,
    /// A bit for each round that has flips.
    marks: Vec<u64>,
    /// Those rounds in order, each with all that is in force from then on.
    changes: Vec<(usize, u64)>,
    passed: usize,
    in_force: u64,
}

impl Schedule {
    pub(crate) fn new(rounds: usize) -> Schedule {
        let words = (rounds + 1) / 64 + 1;
        let (generator, flips, marks) =
            (Generator::new(rounds), vec![0; words * 64], vec![0; words]);
        Schedule {
            generator,
            flips,
            marks,
            changes: vec![(0, 0); rounds + 3],
            passed: 0,
            in_force: 0,
        }
    }

    /// The lesson draws the primary's schedule and then each watcher's from one stream, so those
    /// of dead watchers, which come last, need not be drawn.
    pub(crate) fn draw(&mut self, seed: u64, lesson: &Lesson, one_can_act: bool) {
        self.generator.seed(seed as u32);
        self.draw_spells(PAUSED, lesson.pause_threshold, PAUSE, lesson.rounds);
        for watcher in 0..lesson.voters {
            self.draw_spells(1 << watcher, lesson.blind_threshold, BLIND_SPELL, lesson.rounds);
        }
        self.marks[lesson.crash_at / 64] |= 1 << (lesson.crash_at % 64);
        self.list_changes(lesson, one_can_act);
    }

    /// Every calm round takes one draw. If that is below the threshold a spell starts, and the
    /// next draw gives its length.
    fn draw_spells(
        &mut self,
        who: u64,
        threshold: u64,
        (shortest, lengths): (usize, u64),
        rounds: usize,
    ) {
        let (mut round, mut used) = (1, 0);
        for (index, next_draw) in self.generator.draws_below(threshold) {
            if index < used {
                continue;
            }
            let start = round + index - used;
            if start > rounds {
                break;
            }
            let length = shortest + ((u64::from(next_draw) * lengths) >> 32) as usize;
            (round, used) = ((start + length).min(rounds + 1), index + 2);
            for edge in [start, round] {
                self.flips[edge] ^= who;
                self.marks[edge / 64] |= 1 << (edge % 64);
            }
        }
        self.generator.consume(used + rounds + 1 - round);
    }

    /// Turns the flips and marks into a list of changes, and clears them. Unless `one_can_act`, it
    /// leaves out the stretches in which a single blind watcher is the only fault.
    ///
    /// It has no branch on the random schedule, since a mispredicted one costs more than the rest.
    fn list_changes(&mut self, lesson: &Lesson, one_can_act: bool) {
        (self.passed, self.in_force) = (0, 0);
        let (mut in_force, mut listed, mut kept) = (0, 0, 0);
        let (changes, crash_at) = (&mut self.changes[..], lesson.crash_at);
        let matters_alone = if one_can_act { u64::MAX } else { PAUSED };
        for (word, (marks, flips)) in
            self.marks.iter_mut().zip(self.flips.as_chunks_mut::<64>().0).enumerate()
        {
            let mut marks = std::mem::take(marks);
            while marks != 0 {
                let bit = marks.trailing_zeros() as usize % 64;
                marks &= marks - 1;
                in_force ^= std::mem::take(&mut flips[bit]);
                let round = word * 64 + bit;
                changes[listed] = (round, in_force);
                // Not zero if two faults are in force, or one that matters alone.
                let troubles = in_force & (in_force.wrapping_sub(1) | matters_alone);
                let (matters, is_calm) = ((troubles != 0) | (round == crash_at), in_force == 0);
                // Keep a change that matters, with those before it and the one that ends it.
                kept = select_unpredictable(matters, listed + 1 + usize::from(!is_calm), kept);
                // Once no fault is in force, drop the later changes. The last one kept then ends all faults.
                listed = select_unpredictable(is_calm, kept, listed + 1);
                changes[select_unpredictable(is_calm, kept.saturating_sub(1), listed)].1 = 0;
            }
        }
        // A change past the end stops every search.
        changes[kept] = (lesson.rounds + 1, 0);
    }

    /// The next round in which something changes; past the end if nothing does.
    #[inline]
    pub(crate) fn next(&self) -> usize {
        self.changes[self.passed].0
    }

    /// Passes the next change if it falls in `round`, before which there must be none.
    #[inline]
    pub(crate) fn enter(&mut self, round: usize) {
        let (next, in_force) = self.changes[self.passed];
        self.in_force = select_unpredictable(next == round, in_force, self.in_force);
        self.passed += usize::from(next == round);
    }

    /// Passes every change up to and including `round`, which must not be past the end.
    #[inline]
    pub(crate) fn pass(&mut self, round: usize) {
        while self.next() <= round {
            self.enter(self.next());
        }
    }

    #[inline]
    pub(crate) fn is_paused(&self) -> bool {
        self.in_force & PAUSED != 0
    }

    #[inline]
    pub(crate) fn blind(&self) -> Set<Watcher> {
        Set::from_bits(self.in_force & !PAUSED)
    }
}
