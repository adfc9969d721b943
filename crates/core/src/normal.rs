//! The standard normal distribution and the exponential function, by table. Every packet on a link
//! with a lognormal latency needs both.

use std::f64::consts::{LOG2_E, SQRT_2};
use std::sync::LazyLock;

/// Each halving of a tail's weight, and each doubling of an exponential, has this many steps.
const STEPS: usize = 64;
/// A tail is drawn from 31 bits.
const HALVINGS: usize = 32;
const MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;

struct Tables {
    /// The deviations that leave a tail of 2^-33 of all, and so on up to a tail of one half.
    deviations: [f64; HALVINGS * STEPS + 1],
    /// From 2^0 to 2^1.
    powers: [f64; STEPS + 1],
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let mut deviation = 6.5;
    let deviations = std::array::from_fn(|index| {
        let step = 1.0 + (index % STEPS) as f64 / STEPS as f64;
        deviation = deviation_of(libm::ldexp(step, (index / STEPS) as i32 - 33), deviation);
        deviation
    });
    Tables {
        deviations,
        powers: std::array::from_fn(|step| libm::exp2(step as f64 / STEPS as f64)),
    }
});

/// The deviation beyond which this `tail` lies, by Newton's method on the tail's logarithm.
fn deviation_of(tail: f64, guess: f64) -> f64 {
    (0..3).fold(guess, |at, _| {
        let beyond = libm::erfc(at / SQRT_2) / 2.0;
        let density = libm::exp(-at * at / 2.0) / libm::sqrt(std::f64::consts::TAU);
        at + libm::log(beyond / tail) * beyond / density
    })
}

#[inline]
fn interpolate(table: &[f64], index: usize, share: f64) -> f64 {
    table[index] + (table[index + 1] - table[index]) * share
}

/// The standard normal value that 32 random bits stand for. It is greatest if they are all zero.
#[inline]
pub(crate) fn sample(bits: u32) -> f64 {
    const SHARE_BITS: u32 = MANTISSA_BITS - STEPS.ilog2();
    // As a float, the tail's weight has the place in the table in its leading bits.
    let place = f64::from(bits | 1).to_bits() - 1_f64.to_bits();
    let share = (place % (1 << SHARE_BITS)) as i64 as f64 / (1_u64 << SHARE_BITS) as f64;
    let index = (place >> SHARE_BITS) as usize % (HALVINGS * STEPS);
    let deviation = interpolate(&TABLES.deviations, index, share);
    f64::from_bits(deviation.to_bits() ^ u64::from(bits & 1) << 63)
}

/// e to the power of `exponent`, to within 2 parts in 100,000. The exponent must be within ±700.
#[inline]
pub(crate) fn exp(exponent: f64) -> f64 {
    // Adding the bias of a float's exponent keeps the number positive, so that a cast rounds it down.
    let steps = exponent * (LOG2_E * STEPS as f64) + (1023 * STEPS) as f64;
    let whole = steps as u32 as usize;
    let doublings = f64::from_bits(((whole / STEPS) as u64) << MANTISSA_BITS);
    doublings * interpolate(&TABLES.powers, whole % STEPS, steps - whole as u32 as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_leaves_the_tail_that_its_bits_stand_for() {
        let rng = &mut crate::Rng::new(1);
        for _ in 0..10_000 {
            let bits = rng.bits() as u32 >> rng.below(32);
            let (value, tail) = (sample(bits), f64::from(bits | 1) / (1_u64 << 33) as f64);
            assert_eq!(value < 0.0, bits % 2 == 1);
            assert!((libm::erfc(value.abs() / SQRT_2) / 2.0 / tail - 1.0).abs() < 1e-4, "{bits}");
        }
    }

    #[test]
    fn the_exponential_agrees_with_the_librarys() {
        for exponent in (-7000..7000).map(|tenths| f64::from(tenths) / 10.0) {
            assert!((exp(exponent) / libm::exp(exponent) - 1.0).abs() < 2e-5, "{exponent}");
        }
    }
}
