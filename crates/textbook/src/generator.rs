//! The lesson's random numbers: a linear congruential generator modulo 2^32.
//!
//! Nearly every draw only decides that nothing happens in a round. A linear generator can jump
//! ahead, so a block of draws is made side by side, and a bit mask finds the few that matter.

const MULTIPLIER: u32 = 1_103_515_245;
const INCREMENT: u32 = 12_345;
const BLOCK: usize = 64;

/// For each draw of a block, the multiplier and increment that lead to it from the state before.
const JUMPS: ([u32; BLOCK], [u32; BLOCK]) = {
    let (mut multipliers, mut increments) = ([MULTIPLIER; BLOCK], [INCREMENT; BLOCK]);
    let mut index = 1;
    while index < BLOCK {
        multipliers[index] = multipliers[index - 1].wrapping_mul(MULTIPLIER);
        increments[index] = increments[index - 1].wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
        index += 1;
    }
    (multipliers, increments)
};

/// The stream of one seed, made a block at a time.
pub(crate) struct Generator {
    /// The state before the block.
    state: u32,
    /// How many draws of the block are used up.
    used: usize,
    threshold: u64,
    /// A bit for each draw of the block that falls below the threshold.
    hits: u64,
}

impl Generator {
    pub(crate) fn new(seed: u32) -> Generator {
        Generator { state: seed, used: 0, threshold: 0, hits: 0 }
    }

    /// Sets what counts as a hit: a draw below `threshold`.
    pub(crate) fn aim(&mut self, threshold: u64) {
        if self.threshold != threshold {
            self.threshold = threshold;
            self.hits = self.find_hits();
        }
    }

    /// Draws until a hit, at most `limit` times. Returns how many draws missed before it.
    #[inline]
    pub(crate) fn misses_before_hit(&mut self, limit: usize) -> Option<usize> {
        let mut misses = 0;
        loop {
            let left = BLOCK - self.used;
            let run = left.min((self.hits >> self.used).trailing_zeros() as usize);
            if misses + run >= limit {
                self.consume(limit - misses);
                return None;
            }
            misses += run;
            self.consume(left.min(run + 1));
            if run < left {
                return Some(misses);
            }
        }
    }

    /// One draw, scaled to a number below `bound`.
    #[inline]
    pub(crate) fn below(&mut self, bound: u32) -> usize {
        let draw = self.draw(self.used);
        self.consume(1);
        ((u64::from(draw) * u64::from(bound)) >> 32) as usize
    }

    #[inline]
    fn consume(&mut self, draws: usize) {
        self.used += draws;
        if self.used == BLOCK {
            (self.state, self.used) = (self.draw(BLOCK - 1), 0);
            self.hits = self.find_hits();
        }
    }

    #[inline]
    fn draw(&self, index: usize) -> u32 {
        JUMPS.0[index % BLOCK].wrapping_mul(self.state).wrapping_add(JUMPS.1[index % BLOCK])
    }

    fn find_hits(&self) -> u64 {
        let Ok(threshold) = u32::try_from(self.threshold) else { return u64::MAX };
        let is_hit: [u8; BLOCK] =
            std::array::from_fn(|index| (self.draw(index) < threshold).into());
        // The product gathers the lowest bit of each of eight bytes in its top byte.
        let gather =
            |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        is_hit.as_chunks().0.iter().rev().fold(0, |hits, bytes| hits << 8 | gather(bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_drawing_one_at_a_time() {
        let mut rng = failsim_core::Rng::new(7);
        let (mut generator, mut state) = (Generator::new(99), 99u32);
        let mut draw = || {
            state = state.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
            u64::from(state)
        };
        for _ in 0..5_000 {
            let threshold = [0, 1 << 24, 1 << 28, 1 << 32][rng.below(4) as usize];
            let limit = rng.below(200) as usize;
            generator.aim(threshold);
            assert_eq!(generator.misses_before_hit(limit), (0..limit).find(|_| draw() < threshold));
            assert_eq!(generator.below(6) as u64, (draw() * 6) >> 32);
        }
    }
}
