//! Seeded random streams. The samplers are ours, so that no library update changes a run.

use rand_xoshiro::rand_core::{Rng as _, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};
use serde::{Deserialize, Serialize};

use crate::normal;
use crate::time::{PeriodicTimer, Time};

/// What a stream of random numbers is for. Drawing more for one purpose never shifts the draws of
/// another. The numbers from 1 to 255 are for worlds to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Purpose(pub u64);

impl Purpose {
    pub(crate) const ELECTOR: Purpose = Purpose(0);

    /// Each entry of a scenario's faults has a stream of its own.
    pub(crate) fn fault(index: usize) -> Purpose {
        Purpose(256 + index as u64)
    }
}

/// Random bits that depend on these numbers alone, for draws that come in no fixed order.
pub fn scramble<const N: usize>(numbers: [u64; N]) -> u64 {
    numbers.iter().fold(0, |bits, number| SplitMix64::seed_from_u64(bits ^ number).next_u64())
}

/// A stream of random numbers that depends only on a seed and a purpose.
#[derive(Clone, Debug)]
pub struct Rng(Xoshiro256PlusPlus);

impl Rng {
    /// The stream of a seed.
    pub fn new(seed: u64) -> Rng {
        Rng(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// The stream of a seed for one purpose.
    pub fn stream(seed: u64, purpose: Purpose) -> Rng {
        // Scrambling first keeps neighbouring seeds from sharing streams.
        Rng::new(SplitMix64::seed_from_u64(seed).next_u64() ^ purpose.0)
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number from 0 up to, but not including, `bound`.
    #[inline]
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.bits()) * u128::from(bound)) >> 64) as u64
    }

    /// A time from zero up to, but not including, `length`.
    #[inline]
    pub fn within(&mut self, length: Time) -> Time {
        Time::micros(self.below(length.as_micros().unsigned_abs()) as i64)
    }

    /// A value of the standard normal distribution.
    #[inline]
    pub fn normal(&mut self) -> f64 {
        normal::sample(self.bits() as u32)
    }

    /// A timer with this period and a random phase.
    pub fn timer(&mut self, period: Time) -> PeriodicTimer {
        PeriodicTimer { period, phase: self.within(period) }
    }
}

/// A chance from 0 to 1.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, PartialOrd, Deserialize, Serialize, schemars::JsonSchema,
)]
#[serde(try_from = "f64")]
#[schemars(extend("minimum" = 0, "maximum" = 1))]
pub struct Probability(f64);

impl Probability {
    /// So many in a hundred, and at most all.
    pub const fn percent(percent: u8) -> Probability {
        Probability((percent as f64 / 100.0).min(1.0))
    }

    /// The chance as a fraction.
    pub fn fraction(self) -> f64 {
        self.0
    }

    /// How many of the 2^32 values of a random `u32` fall below this chance.
    pub fn threshold(self) -> u64 {
        (self.0 * (1u64 << 32) as f64).ceil() as u64
    }
}

impl TryFrom<f64> for Probability {
    type Error = String;

    fn try_from(fraction: f64) -> Result<Self, String> {
        if (0.0..=1.0).contains(&fraction) {
            Ok(Probability(fraction))
        } else {
            Err(format!("{fraction} is not a probability; write 0 to 1, such as 0.05 for 5%"))
        }
    }
}
