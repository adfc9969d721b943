//! Downtime and availability as people read them.

use failsim_core::Time;
use failsim_report::duration;
use failsim_study::Interval;

pub(crate) fn seconds(time: Time) -> f64 {
    time.in_units_of(Time::secs(1))
}

/// The share of a year that is left after so many seconds of downtime.
pub fn availability(downtime: Interval) -> Interval {
    let reversed = Interval { low: downtime.high, high: downtime.low, ..downtime };
    reversed.map(|downtime| (1.0 - downtime / seconds(Time::YEAR)).max(0.0))
}

/// A time of up to a year, in the unit that suits it.
pub fn as_span(time: Time) -> String {
    span(seconds(time))
}

/// The same, of so many seconds.
pub fn span(seconds: f64) -> String {
    duration(seconds * 1000.0)
}

/// The availability of a year with so many seconds of downtime. It shows two digits of what is
/// missing, and is rounded down, so that it never seems to meet a target which it misses.
pub fn as_availability(downtime: f64) -> String {
    let missing = (100.0 * downtime / seconds(Time::YEAR)).min(100.0);
    if missing <= 0.0 {
        return "100%".into();
    }
    let decimals = (0..9).find(|&decimals| missing * 10f64.powi(decimals) >= 10.0).unwrap_or(9);
    let scale = 10f64.powi(decimals);
    format!("{:.*}%", decimals as usize, 100.0 - (missing * scale).ceil() / scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn availability_is_never_rounded_up() {
        // Four nines allow 3155.76 s.
        assert_eq!(
            [0.0, 1e-6, 600.0, 3155.0, 3156.0, 86_400.0, 1e9].map(as_availability),
            ["100%", "99.999999999%", "99.9980%", "99.9900%", "99.989%", "99.72%", "0%"]
        );
    }
}
