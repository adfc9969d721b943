//! The lesson's random numbers: a linear congruential generator modulo 2^32.
//!
//! Nearly every draw only decides that nothing happens in a round. A linear generator can jump
//! ahead, so the top halves of a block of draws are made side by side, and only the few draws that
//! may matter are ever made in full.

use wide::u16x16;

const MULTIPLIER: u32 = 1_103_515_245;
const INCREMENT: u32 = 12_345;
const BLOCK: usize = 64;
const LANES: usize = 16;
const BATCH: usize = 4;

/// For each draw of a block, the multiplier and increment that lead to it from the state before.
const JUMPS: [(u32, u32); BLOCK] = {
    let mut jumps = [(MULTIPLIER, INCREMENT); BLOCK];
    let mut index = 0;
    while index + 1 < BLOCK {
        let (multiplier, increment) = jumps[index];
        index += 1;
        jumps[index].0 = multiplier.wrapping_mul(MULTIPLIER);
        jumps[index].1 = increment.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
    }
    jumps
};

/// The low and high halves of those multipliers, and the high halves of the increments.
const HALVES: [[[u16; LANES]; 3]; BLOCK / LANES] = {
    let mut halves = [[[0; LANES]; 3]; BLOCK / LANES];
    let mut index = 0;
    while index < BLOCK {
        let (multiplier, increment) = JUMPS[index];
        halves[index / LANES][0][index % LANES] = multiplier as u16;
        halves[index / LANES][1][index % LANES] = (multiplier >> 16) as u16;
        halves[index / LANES][2][index % LANES] = (increment >> 16) as u16;
        index += 1;
    }
    halves
};

/// Looks a fixed number of draws ahead in the stream of one seed.
pub(crate) struct Generator {
    /// The state before each block of the draws ahead.
    states: Vec<u32>,
    candidates: Vec<u32>,
}

impl Generator {
    pub(crate) fn new(reach: usize) -> Generator {
        let blocks = reach / BLOCK + 1;
        Generator { states: vec![0; blocks], candidates: vec![0; blocks * BLOCK + BATCH] }
    }

    pub(crate) fn seed(&mut self, mut state: u32) {
        for start in &mut self.states {
            (*start, state) = (state, draw(state, BLOCK - 1));
        }
    }

    /// Moves past some draws: at least one, and at most one more than its reach.
    pub(crate) fn consume(&mut self, draws: usize) {
        self.seed(draw(self.states[(draws - 1) / BLOCK], (draws - 1) % BLOCK));
    }

    /// The draws ahead that are below `threshold`: the place of each, and the draw after it.
    #[inline]
    pub(crate) fn draws_below(&mut self, threshold: u64) -> impl Iterator<Item = (usize, u32)> {
        let mut found = 0;
        for (block, &state) in self.states.iter().enumerate() {
            let mut bits = candidates(state, threshold);
            let count = bits.count_ones() as usize;
            // Writing a whole batch, needed or not, spares a branch that nothing could predict.
            for batch in self.candidates[found..].as_chunks_mut::<BATCH>().0 {
                for place in batch {
                    *place = (block * BLOCK) as u32 + bits.trailing_zeros();
                    bits &= bits.wrapping_sub(1);
                }
                if bits == 0 {
                    break;
                }
            }
            found += count;
        }
        let states = &self.states;
        self.candidates[..found].iter().filter_map(move |&place| {
            let value = draw(states[place as usize / BLOCK], place as usize % BLOCK);
            (u64::from(value) < threshold).then(|| (place as usize, draw(value, 0)))
        })
    }
}

/// The draw at `index` of the block that follows `state`.
#[inline]
fn draw(state: u32, index: usize) -> u32 {
    let (multiplier, increment) = JUMPS[index];
    multiplier.wrapping_mul(state).wrapping_add(increment)
}

/// A bit for each draw of a block that is below `threshold`, and now and then for one just above.
#[inline]
fn candidates(state: u32, threshold: u64) -> u64 {
    let (low, high) = (u16x16::splat(state as u16), u16x16::splat((state >> 16) as u16));
    // The carry out of the low half is taken to be 1, so the limit is 1 higher as well.
    let limit = u16x16::splat(u16::try_from((threshold >> 16) + 1).unwrap_or(u16::MAX));
    HALVES.iter().rev().fold(0, |found, halves| {
        let [times_low, times_high, plus] = halves.map(u16x16::from_array);
        let top = times_low.mul_keep_high(low) + times_low * high + times_high * low;
        let excess = (top + plus + u16x16::ONE).saturating_sub(limit);
        found << LANES | u64::from(excess.simd_eq(u16x16::ZERO).to_bitmask())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_drawing_one_at_a_time() {
        let (mut rng, mut generator, mut state) =
            (failsim_core::Rng::new(7), Generator::new(255), 99);
        generator.seed(state);
        for _ in 0..5_000 {
            let next = |state: &u32| Some(state.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT));
            let draws: Vec<_> = std::iter::successors(next(&state), next).take(257).collect();
            // A threshold that a draw only just meets or misses is the hardest case.
            let threshold = u64::from(draws[rng.below(256) as usize]) + rng.below(2);
            let below = (0..256).filter(|&place| u64::from(draws[place]) < threshold);
            assert!(
                generator.draws_below(threshold).eq(below.map(|place| (place, draws[place + 1])))
            );
            let used = 1 + rng.below(256) as usize;
            generator.consume(used);
            state = draws[used - 1];
        }
    }
}
