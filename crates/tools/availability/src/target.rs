//! The availability that a user asks for.

use std::fmt;
use std::str::FromStr;

use failsim_core::Time;

/// No limit holds on fewer runs, since a single one that never recovers or loses all would break it.
pub const FEWEST_RUNS: u64 = 2000;

/// Anything lower is a slip, such as `0.999%` or `9.99`.
const LOWEST_PERCENT: f64 = 50.0;

/// An availability to meet, below 100%.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    percent: f64,
}

impl Target {
    /// The downtime that it allows in a year.
    pub fn budget(self) -> Time {
        Time::YEAR.scaled(1.0 - self.fraction())
    }

    pub(crate) fn fraction(self) -> f64 {
        self.percent / 100.0
    }
}

/// Reads `99.99%`, `99.99` or `0.9999`.
impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Target, &'static str> {
        let text = text.trim();
        let digits = text.strip_suffix('%').unwrap_or(text).trim_end();
        let number = digits.parse().ok().filter(|number: &f64| number.is_finite());
        let number = number.ok_or("this is no availability; write one like 99.99%")?;
        // The point is moved in the text, since a product would not be exact.
        let percent = match !text.ends_with('%') && number <= 1.0 {
            true => format!("{number}e2").parse().unwrap_or_default(),
            false => number,
        };
        match percent {
            100.0.. => {
                Err("any event would break 100%; write an availability below it, like 99.99%")
            }
            LOWEST_PERCENT.. => Ok(Target { percent }),
            _ => {
                Err("this is below 50%, and so probably a slip; write an availability like 99.99%")
            }
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.percent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_one_target() {
        for text in ["99.99%", "99.99", "0.9999", " 99.990 % ", ".9999"] {
            let target: Target = text.parse().unwrap();
            assert_eq!(target.to_string(), "99.99%");
            assert!((target.budget().in_units_of(Time::secs(1)) - 3155.76).abs() < 1e-3);
        }
    }

    #[test]
    fn what_is_unclear_or_out_of_reach_is_refused() {
        let texts = "1 100 100% 1.0 101 0.9999% 9.99 4 0.01 0 -99 99,99 NaN inf% % 99.9%% nines";
        for text in texts.split(' ').chain([""]) {
            assert!(text.parse::<Target>().is_err(), "{text}");
        }
    }
}
