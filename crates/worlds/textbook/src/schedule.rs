//! The lesson's faults: pauses of the primary, and spells in which one watcher cannot see it.

use std::hint::select_unpredictable;

use failsim_core::{MAX_MEMBERS, Set, Watcher};

use crate::generator::Generator;
use crate::settings::Lesson;

/// A pause lasts 2 to 7 rounds, and a blind spell 3 to 6: the shortest, and how many lengths.
const PAUSE: (usize, u64) = (2, 6);
const BLIND_SPELL: (usize, u64) = (3, 4);
const PAUSED: u64 = 1 << MAX_MEMBERS;
/// The most rounds whose flips are laid out at a time, so that a long run takes little memory.
const WINDOW: usize = 1 << u16::BITS;

/// The rounds in which a watcher goes blind or sees again, or the primary pauses or goes on.
struct Flips {
    /// For each round of the window, a bit for each such watcher, and [`PAUSED`].
    rounds: Vec<u64>,
    /// A bit for each of those rounds that has flips.
    marks: Vec<u64>,
    /// For each later window, the place of each flip in it, and that of its bit.
    later: Vec<Vec<(u16, u8)>>,
}

impl Flips {
    fn new(last_round: usize) -> Flips {
        let words = last_round.min(WINDOW - 1) / 64 + 1;
        let later = vec![Vec::new(); last_round / WINDOW];
        Flips { rounds: vec![0; words * 64], marks: vec![0; words], later }
    }

    /// With nobody as `who`, it only marks the round.
    #[inline]
    fn add(&mut self, round: usize, who: u64) {
        let Some(flips) = self.rounds.get_mut(round) else { return self.put_off(round, who) };
        *flips ^= who;
        self.marks[round / 64] |= 1 << (round % 64);
    }

    #[cold]
    fn put_off(&mut self, round: usize, who: u64) {
        self.later[round / WINDOW - 1].push((round as u16, who.trailing_zeros() as u8));
    }

    /// Lays out a later window in place of the one before, which must have been cleared.
    #[cold]
    fn turn_to(&mut self, window: usize) {
        for (round, bit) in std::mem::take(&mut self.later[window - 1]) {
            self.add(round.into(), 1_u64.unbounded_shl(bit.into()));
        }
    }
}

/// The faults of one run, as the rounds in which something starts or stops.
pub(crate) struct Schedule {
    generator: Generator,
    flips: Flips,
    /// The rounds with flips in order, each with all that is in force from then on.
    changes: Vec<(usize, u64)>,
    passed: usize,
    in_force: u64,
}

impl Schedule {
    pub(crate) fn new(rounds: usize) -> Schedule {
        Schedule {
            generator: Generator::new(rounds),
            flips: Flips::new(rounds + 1),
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
        self.flips.add(lesson.crash_at, 0);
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
            self.flips.add(start, who);
            self.flips.add(round, who);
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
        for window in 0..self.flips.later.len() + 1 {
            if window > 0 {
                self.flips.turn_to(window);
            }
            let words = self.flips.marks.iter_mut().zip(self.flips.rounds.as_chunks_mut::<64>().0);
            for (word, (marks, flips)) in (window * WINDOW / 64..).zip(words) {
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
