//! The lesson's faults: pauses of the primary, and spells in which one watcher cannot see it.

use failsim_core::{MAX_MEMBERS, Set, Watcher};

use crate::generator::Generator;
use crate::settings::Lesson;

/// A pause lasts 2 to 7 rounds, and a blind spell 3 to 6: the shortest, and how many lengths.
const PAUSE: (usize, u32) = (2, 6);
const BLIND_SPELL: (usize, u32) = (3, 4);
const PAUSED: u64 = 1 << MAX_MEMBERS;

/// The faults of one run, as the rounds in which something starts or stops.
pub(crate) struct Schedule {
    /// For each round, a bit for each watcher that goes blind or sees again, and [`PAUSED`].
    flips: Vec<u64>,
    /// A bit for each round whose flips are still to be passed.
    pending: Vec<u64>,
    in_force: u64,
    next: usize,
}

impl Schedule {
    pub(crate) fn new(rounds: usize) -> Schedule {
        let words = (rounds + 1) / 64 + 1;
        Schedule { flips: vec![0; words * 64], pending: vec![0; words], in_force: 0, next: 0 }
    }

    /// The lesson draws the primary's schedule and then each watcher's from one stream, so those
    /// of dead watchers, which come last, need not be drawn.
    pub(crate) fn draw(&mut self, seed: u64, lesson: &Lesson) {
        self.flips.fill(0);
        self.pending.fill(0);
        let mut generator = Generator::new(seed as u32);
        generator.aim(lesson.pause_threshold);
        self.draw_spells(&mut generator, PAUSED, PAUSE, lesson.rounds);
        generator.aim(lesson.blind_threshold);
        for watcher in 0..lesson.voters {
            self.draw_spells(&mut generator, 1 << watcher, BLIND_SPELL, lesson.rounds);
        }
        // The crash is a change as well, and a mark past the end stops every search.
        self.flip(lesson.crash_at, 0);
        self.flip(lesson.rounds + 1, 0);
        self.in_force = 0;
        self.next = self.first_pending(0);
    }

    fn draw_spells(
        &mut self,
        generator: &mut Generator,
        who: u64,
        lengths: (usize, u32),
        rounds: usize,
    ) {
        let mut round = 1;
        while let Some(calm) = generator.misses_before_hit(rounds + 1 - round) {
            let start = round + calm;
            round = (start + lengths.0 + generator.below(lengths.1)).min(rounds + 1);
            self.flip(start, who);
            self.flip(round, who);
        }
    }

    #[inline]
    fn flip(&mut self, round: usize, who: u64) {
        self.flips[round] ^= who;
        self.pending[round / 64] |= 1 << (round % 64);
    }

    /// The next round in which something changes; past the end if nothing does.
    #[inline]
    pub(crate) fn next(&self) -> usize {
        self.next
    }

    /// Passes every change up to and including `round`, which must not be past the end.
    #[inline]
    pub(crate) fn pass(&mut self, round: usize) {
        while self.next <= round {
            self.in_force ^= self.flips[self.next];
            let word = self.next / 64;
            self.pending[word] &= self.pending[word] - 1;
            self.next = self.first_pending(word);
        }
    }

    #[inline]
    fn first_pending(&self, mut word: usize) -> usize {
        while self.pending[word] == 0 {
            word += 1;
        }
        word * 64 + self.pending[word].trailing_zeros() as usize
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
