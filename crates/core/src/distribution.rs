//! Distributions of lengths of time.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::normal;
use crate::random::Rng;
use crate::time::Time;
use crate::time::read_timed;

/// The 99th percentile of the standard normal distribution.
const NORMAL_P99: f64 = 2.326_347_874_040_841;
const FORMS: &str = r#""5ms", "1ms..9ms", "exponential(MEAN)" or "lognormal(MEDIAN, P99)""#;

/// How long something takes.
#[derive(Clone, Copy, Debug, PartialEq, schemars::JsonSchema)]
#[schemars(with = "Time")]
pub enum Distribution {
    /// Equally likely anywhere from `low` to `low + width`; fixed if the width is zero.
    Uniform {
        /// The shortest length.
        low: Time,
        /// How much longer it can be.
        width: Time,
    },
    /// Without memory, like the gaps between independent events.
    Exponential {
        /// The average length.
        mean: Time,
    },
    /// Usually near the median, with a long tail.
    Lognormal {
        /// Half of all lengths are shorter.
        median: Time,
        /// The standard deviation of the length's logarithm.
        sigma: f64,
    },
}

impl Distribution {
    /// Always the same length.
    pub const fn fixed(length: Time) -> Distribution {
        Distribution::Uniform { low: length, width: Time::ZERO }
    }

    /// The length that 32 random bits stand for.
    #[inline(always)]
    pub fn sample(&self, bits: u32) -> Time {
        match *self {
            Distribution::Uniform { low, width } => {
                let share = (width.as_micros() as u128 * u128::from(bits)) >> 32;
                low + Time::micros(share as i64)
            }
            Distribution::Exponential { mean } => sample_exponential(mean, bits),
            Distribution::Lognormal { median, sigma } => sample_lognormal(median, sigma, bits),
        }
    }

    /// A length from one of `choices`, each as likely as the others. None if there is no choice.
    pub fn draw_from(choices: &[Distribution], rng: &mut Rng) -> Option<Time> {
        let chosen = choices.get(rng.below(choices.len() as u64) as usize)?;
        Some(chosen.sample(rng.bits() as u32))
    }

    /// The average length.
    pub fn mean(&self) -> Time {
        match *self {
            Distribution::Uniform { low, width } => low + width / 2,
            Distribution::Exponential { mean } => mean,
            Distribution::Lognormal { median, sigma } => {
                median.scaled(libm::exp(sigma * sigma / 2.0)).min(Time::LIMIT)
            }
        }
    }

    /// A length that at most one sample in a hundred exceeds.
    pub fn high(&self) -> Time {
        match *self {
            Distribution::Uniform { low, width } => low + width,
            Distribution::Exponential { mean } => mean.scaled(libm::log(100.0)),
            Distribution::Lognormal { median, sigma } => {
                median.scaled(libm::exp(sigma * NORMAL_P99))
            }
        }
    }

    /// A length that no sample exceeds.
    pub fn longest(&self) -> Time {
        // The tails are sampled from the low end of the bits, and uniform lengths from the high.
        self.sample(0).max(self.sample(u32::MAX))
    }

    /// Reads `5ms`, `1ms..9ms`, `exponential(5ms)` or `lognormal(5ms, 80ms)`.
    ///
    /// # Errors
    /// Says what is wrong with the text and how to write it.
    pub fn parse(text: &str, round: Option<Time>) -> Result<Distribution, String> {
        let time = |text| Time::parse(text, round);
        let ordered = |low, high| match (time(low)?, time(high)?) {
            (low, high) if low <= high => Ok((low, high)),
            _ => Err(format!("`{text}` is backwards; put the shorter time first")),
        };
        if let Some((low, high)) = text.split_once("..") {
            let (low, high) = ordered(low, high)?;
            return Ok(Distribution::Uniform { low, width: high - low });
        }
        let Some((name, rest)) = text.split_once('(') else {
            return time(text).map(Distribution::fixed);
        };
        let arguments: Vec<_> = rest.trim_end().trim_end_matches(')').split(',').collect();
        match (name.trim().to_lowercase().as_str(), arguments.as_slice()) {
            ("exponential", [mean]) => Ok(Distribution::Exponential { mean: time(mean)? }),
            ("lognormal", [median, p99]) => match ordered(median, p99)? {
                (Time::ZERO, _) => Err("the median of a lognormal must be above zero".into()),
                (median, p99) => {
                    let sigma = libm::log(p99.in_units_of(median)) / NORMAL_P99;
                    Ok(Distribution::Lognormal { median, sigma })
                }
            },
            _ => Err(format!("`{text}` is not a distribution; write {FORMS}")),
        }
    }
}

/// Maps random bits into the open interval from 0 to 1.
fn fraction(bits: u32) -> f64 {
    (f64::from(bits) + 0.5) / (1u64 << 32) as f64
}

#[inline(never)]
fn sample_exponential(mean: Time, bits: u32) -> Time {
    mean.scaled(-libm::log(fraction(bits))).min(Time::LIMIT)
}

#[inline(never)]
fn sample_lognormal(median: Time, sigma: f64, bits: u32) -> Time {
    median.scaled(normal::exp(sigma * normal::sample(bits))).min(Time::LIMIT)
}

impl From<Time> for Distribution {
    fn from(length: Time) -> Distribution {
        Distribution::fixed(length)
    }
}

/// In a form that [`Distribution::parse`] reads back.
impl fmt::Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Distribution::Uniform { low, width: Time::ZERO } => write!(f, "{low}"),
            Distribution::Uniform { low, .. } => write!(f, "{low}..{}", self.high()),
            Distribution::Exponential { mean } => write!(f, "exponential({mean})"),
            Distribution::Lognormal { median, .. } => {
                write!(f, "lognormal({median}, {})", self.high())
            }
        }
    }
}

impl Serialize for Distribution {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Distribution {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read_timed(deserializer, Distribution::parse)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn samples_match_the_closed_forms() {
        // Text, then the median, 99th percentile and mean in milliseconds.
        let cases = [
            ("10ms..30ms", [20.0, 29.8, 20.0]),
            ("exponential(10ms)", [6.931, 46.05, 10.0]),
            ("lognormal(10ms, 100ms)", [10.0, 100.0, 16.32]),
        ];
        for (text, expected) in cases {
            let distribution = Distribution::parse(text, None).unwrap();
            assert_eq!(distribution.to_string(), text);
            let mut rng = Rng::new(1);
            let mut samples: Vec<_> =
                (0..200_000).map(|_| distribution.sample(rng.bits() as u32)).collect();
            samples.sort();
            let mean = samples.iter().fold(Time::ZERO, |sum, &sample| sum + sample) / 200_000;
            let found = [samples[100_000], samples[198_000], mean, distribution.mean()];
            for (found, expected) in found.iter().zip(expected.iter().chain(&expected[2..])) {
                let ratio = found.in_units_of(Time::millis(1)) / expected;
                assert!((ratio - 1.0).abs() < 0.02, "{text}: {found} against {expected} ms");
            }
        }
    }
}
