//! Simulated time.

use std::fmt;
use std::ops::{Add, AddAssign, Div, Mul, Sub};

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::problem::nearest;

/// An instant since the start of a run, or a length of time, in whole microseconds.
///
/// Instants before the start are negative, since a run opens on a cluster that has a past.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    /// The start of a run.
    pub const ZERO: Time = Time(0);
    /// Later than any run ends, yet small enough to add to.
    pub const NEVER: Time = Time(i64::MAX / 4);
    /// Earlier than anything that a timer remembers.
    pub const LONG_AGO: Time = Time(-Self::NEVER.0);
    /// A year of 365.25 days.
    pub const YEAR: Time = Time::secs(31_557_600);
    /// The longest time that a scenario may state.
    pub const LIMIT: Time = Time(100 * Self::YEAR.0);

    /// So many microseconds.
    pub const fn micros(micros: i64) -> Time {
        Time(micros)
    }

    /// So many milliseconds.
    pub const fn millis(millis: i64) -> Time {
        Time(millis * 1_000)
    }

    /// So many seconds.
    pub const fn secs(secs: i64) -> Time {
        Time(secs * 1_000_000)
    }

    /// The number of microseconds.
    pub const fn as_micros(self) -> i64 {
        self.0
    }

    /// How many times `unit` fits into this time, with the fraction.
    pub fn in_units_of(self, unit: Time) -> f64 {
        self.0 as f64 / unit.0 as f64
    }

    /// This time multiplied by `factor`, and at most [`Time::NEVER`].
    #[inline]
    pub fn scaled(self, factor: f64) -> Time {
        // `round` would be a call into the C library.
        let exact = self.0 as f64 * factor;
        Time((exact + 0.5_f64.next_down().copysign(exact)) as i64).min(Time::NEVER)
    }

    /// The latest multiple of `step` that is not after this time.
    #[inline]
    pub fn floor(self, step: Time) -> Time {
        Time(self.0 - self.0.rem_euclid(step.0))
    }

    /// The earliest multiple of `step` that is not before this time.
    #[inline]
    pub fn ceil(self, step: Time) -> Time {
        Time(self.0 + (-self.0).rem_euclid(step.0))
    }

    /// Reads a time such as `1.5s`. A bare number counts rounds, if their length is known.
    ///
    /// # Errors
    /// Says what is wrong with the text and how to write it.
    pub fn parse(text: &str, round: Option<Time>) -> Result<Time, String> {
        let text = text.trim();
        if text.starts_with('-') {
            return Err(format!("`{text}` is negative, and a time cannot be"));
        }
        let time = match (text.parse::<f64>(), round) {
            (Ok(0.0), _) => Time::ZERO,
            (Ok(rounds), Some(round)) if rounds.is_finite() => round.scaled(rounds),
            (Ok(number), None) if number.is_finite() => {
                return Err(format!("`{text}` has no unit; write \"{text}ms\" or \"{text}s\""));
            }
            _ => parse_with_unit(text)?,
        };
        if time > Time::LIMIT {
            return Err(format!("`{text}` is longer than the limit of 100 years"));
        }
        Ok(time)
    }
}

fn parse_with_unit(text: &str) -> Result<Time, String> {
    if let Some(number) = text.strip_suffix('M') {
        return Err(format!("`{text}` is ambiguous; write \"{number}min\" or \"{number}months\""));
    }
    match humantime::parse_duration(&text.to_lowercase()) {
        Ok(length) if length.subsec_nanos() % 1_000 != 0 => {
            Err(format!("`{text}` is finer than a microsecond, the smallest step of time"))
        }
        Ok(length) => Ok(Time(length.as_micros().try_into().unwrap_or(i64::MAX))),
        Err(humantime::DurationError::UnknownUnit { unit, value, .. }) if !unit.is_empty() => {
            let units = ["us", "ms", "s", "sec", "min", "h", "days", "months", "years"];
            let nearest = nearest(&unit, units).unwrap_or("ms");
            Err(format!("`{unit}` is not a unit of time; did you mean \"{value}{nearest}\"?"))
        }
        Err(_) => Err(format!("`{text}` is not a time; write one like \"250ms\" or \"1.5s\"")),
    }
}

/// A timer that ticks once a `period`, for ever.
#[derive(Clone, Copy, Debug, Default)]
pub struct PeriodicTimer {
    /// The time between two ticks.
    pub period: Time,
    /// The instant of any one tick.
    pub phase: Time,
}

impl PeriodicTimer {
    /// The latest tick up to `time`. With no period, every instant is a tick.
    pub fn last(self, time: Time) -> Time {
        (time - self.phase).floor(self.period.max(Time(1))) + self.phase
    }

    /// The earliest tick from `time` on.
    pub fn next(self, time: Time) -> Time {
        (time - self.phase).ceil(self.period.max(Time(1))) + self.phase
    }
}

impl Add for Time {
    type Output = Time;
    #[inline]
    fn add(self, other: Time) -> Time {
        Time(self.0 + other.0)
    }
}

impl AddAssign for Time {
    #[inline]
    fn add_assign(&mut self, other: Time) {
        self.0 += other.0;
    }
}

impl Sub for Time {
    type Output = Time;
    #[inline]
    fn sub(self, other: Time) -> Time {
        Time(self.0 - other.0)
    }
}

impl Mul<i64> for Time {
    type Output = Time;
    #[inline]
    fn mul(self, factor: i64) -> Time {
        Time(self.0.saturating_mul(factor)).min(Time::NEVER)
    }
}

impl Div<i64> for Time {
    type Output = Time;
    #[inline]
    fn div(self, divisor: i64) -> Time {
        Time(self.0 / divisor)
    }
}

/// Exact, and in a form that [`Time::parse`] reads back.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            micros if micros % 1_000_000 == 0 => write!(f, "{}s", micros / 1_000_000),
            micros if micros % 1_000 == 0 => write!(f, "{}ms", micros / 1_000),
            micros => write!(f, "{micros}us"),
        }
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Time, D::Error> {
        read_timed(deserializer, Time::parse)
    }
}

/// The name under which a value asks for the length of a round along with its text.
pub(crate) const TIMED: &str = "$failsim::Timed";

type TimedParser<T> = fn(&str, Option<Time>) -> Result<T, String>;

/// Deserializes a value whose text may count rounds.
pub(crate) fn read_timed<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    parse: TimedParser<T>,
) -> Result<T, D::Error> {
    struct Timed<T>(TimedParser<T>);

    impl<'de, T> Visitor<'de> for Timed<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a time such as \"250ms\"")
        }

        fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<T, A::Error> {
            let (text, round): (String, i64) = map.next_entry()?.unwrap_or_default();
            self.0(&text, (round > 0).then(|| Time::micros(round))).map_err(de::Error::custom)
        }

        fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<T, D::Error> {
            let text = <String as de::Deserialize>::deserialize(inner)?;
            self.0(&text, None).map_err(de::Error::custom)
        }
    }

    deserializer.deserialize_newtype_struct(TIMED, Timed(parse))
}

/// For `#[serde(with)]`: a limit on a time, where `"none"` stands for [`Time::NEVER`].
pub mod time_or_none {
    use serde::{Deserializer, Serialize, Serializer};

    use super::{Time, read_timed};

    const NONE: &str = "none";

    /// Writes the limit.
    ///
    /// # Errors
    /// Those of the serializer.
    pub fn serialize<S: Serializer>(time: &Time, serializer: S) -> Result<S::Ok, S::Error> {
        if *time == Time::NEVER { NONE.serialize(serializer) } else { time.serialize(serializer) }
    }

    /// Reads the limit.
    ///
    /// # Errors
    /// If it is neither a time nor `"none"`.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Time, D::Error> {
        read_timed(deserializer, |text, round| match text.trim().eq_ignore_ascii_case(NONE) {
            true => Ok(Time::NEVER),
            false => Time::parse(text, round),
        })
    }
}

impl schemars::JsonSchema for Time {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": ["string", "number"] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_times_as_people_type_them() {
        for text in ["1500ms", "1.5s", "1.5 s", " 1s 500ms ", "1500MS", "1500000us"] {
            assert_eq!(Time::parse(text, None), Ok(Time::millis(1500)), "{text}");
        }
        assert_eq!(Time::parse("1.5", Some(Time::secs(2))), Ok(Time::secs(3)));
        assert_eq!(Time::parse("0", None), Ok(Time::ZERO));
    }

    #[test]
    fn refuses_what_is_ambiguous_or_absurd() {
        for text in ["5", "5M", "-1s", "1ns", "101years", "9e99", "NaN", "5 secz", "", "1,5s"] {
            assert!(Time::parse(text, None).is_err(), "{text}");
        }
        assert!(Time::parse("9e99", Some(Time::secs(1))).is_err());
    }

    #[test]
    fn periodic_timers_reach_back_before_the_start() {
        let timer = PeriodicTimer { period: Time::secs(1), phase: Time::millis(300) };
        assert_eq!(timer.last(Time::ZERO), Time::millis(-700));
        assert_eq!(timer.next(Time::ZERO), Time::millis(300));
        assert_eq!(timer.next(Time::millis(300)), Time::millis(300));
    }
}
