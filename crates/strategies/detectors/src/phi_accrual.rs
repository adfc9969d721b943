//! The phi accrual detector (Hayashibara and others, 2004), with the arithmetic of Apache Pekko.
//!
//! It learns the mean and the deviation of the time between answers. Phi says how unlikely the
//! present silence is under them: at phi 8, one in 10^8. Pekko approximates the normal tail by a
//! logistic curve. Phi rises with the silence, so the threshold is turned into a deadline.
//!
//! It departs from Pekko in two ways. A target is suspected only while a probe is outstanding, and
//! the first probe counts as the first answer, so that a target that never answers is suspected.

use std::collections::VecDeque;

use failsim_core::{
    About, Detector, Pace, Probe, Problem, Registration, Setup, Strategy, Time, ensure, timeout,
};
use schemars::JsonSchema;
use serde::Deserialize;

inventory::submit!(Registration::detector::<PhiAccrual>());

/// Longer gaps could overflow the sum of squares.
const LONGEST_GAP: Time = Time::YEAR;

/// The defaults are those of Pekko's cluster.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Options {
    /// The phi at which the target is suspected.
    threshold: f64,
    /// The time between probes, and the first guess of the time between answers.
    probe_interval: Time,
    /// A silence that is forgiven, on top of the mean.
    acceptable_pause: Time,
    /// The least deviation to assume, however steady the answers.
    min_deviation: Time,
    /// How many of the latest gaps between answers it remembers. It starts to learn at time 0.
    window: u16,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            threshold: 8.0,
            probe_interval: Time::secs(1),
            acceptable_pause: Time::secs(3),
            min_deviation: Time::millis(100),
            window: 1000,
        }
    }
}

#[derive(Clone)]
struct PhiAccrual {
    options: Options,
    /// How many deviations above the mean a silence reaches the threshold.
    deviations: f64,
    gaps: VecDeque<i128>,
    sum: i128,
    squares: i128,
    last_answer: Option<Time>,
    deadline: Time,
}

/// Phi, for a silence so many deviations above the mean.
fn phi(y: f64) -> f64 {
    let exponent = y * (1.5976 + 0.070566 * y * y);
    (exponent.max(0.0) + libm::log1p(libm::exp(-exponent.abs()))) / std::f64::consts::LN_10
}

impl Strategy for PhiAccrual {
    const ABOUT: About = About {
        needs_real_nodes: true,
        ..About::new(
            "phi-accrual",
            "Suspects a silence that past answers make unlikely, as Pekko does",
        )
    };
    type Options = Options;

    fn new(options: Options, _: &Setup) -> Result<Self, Problem> {
        ensure(
            (0.01..=1000.0).contains(&options.threshold),
            "threshold",
            "must be from 0.01 to 1000",
        )?;
        ensure(options.window > 0, "window", "must be at least 1")?;
        timeout("probe_interval", None, options.probe_interval)?;
        Ok(PhiAccrual::with(options))
    }
}

impl PhiAccrual {
    fn with(options: Options) -> PhiAccrual {
        let halve = |(low, high): (f64, f64), _| match low.midpoint(high) {
            middle if phi(middle) < options.threshold => (middle, high),
            middle => (low, middle),
        };
        let (_, deviations) = (0..60).fold((-100.0, 100.0), halve);
        PhiAccrual {
            options,
            deviations,
            gaps: VecDeque::new(),
            sum: 0,
            squares: 0,
            last_answer: None,
            deadline: Time::NEVER,
        }
    }

    fn remember(&mut self, gap: Time) {
        let is_full = self.gaps.len() == usize::from(self.options.window);
        let dropped = if is_full { self.gaps.pop_front().unwrap_or_default() } else { 0 };
        let gap = i128::from(gap.min(LONGEST_GAP).as_micros());
        self.gaps.push_back(gap);
        self.sum += gap - dropped;
        self.squares += gap * gap - dropped * dropped;
    }

    /// The silence at which phi reaches the threshold.
    fn tolerance(&self) -> Time {
        let count = self.gaps.len() as i128;
        let spread = libm::sqrt((self.squares * count - self.sum * self.sum) as f64) / count as f64;
        let deviation = spread.max(self.options.min_deviation.as_micros() as f64);
        let mean = self.sum as f64 / count as f64;
        Time::micros(1).scaled(mean + self.deviations * deviation) + self.options.acceptable_pause
    }
}

impl Detector for PhiAccrual {
    fn pace(&self) -> Pace {
        let Options { probe_interval, acceptable_pause, min_deviation, .. } = self.options;
        let patience = acceptable_pause + min_deviation.scaled(self.deviations.max(0.0));
        Pace { interval: probe_interval, patience: patience.max(Time::millis(1)) }
    }

    fn on_probe(&mut self, probe: Probe, now: Time) {
        let last_answer = *self.last_answer.get_or_insert(now);
        if self.gaps.is_empty() {
            let guess = self.options.probe_interval;
            [guess - guess / 4, guess + guess / 4].into_iter().for_each(|gap| self.remember(gap));
        }
        match probe {
            Probe::Sent if self.deadline == Time::NEVER => {
                self.deadline = last_answer + self.tolerance()
            }
            Probe::Sent => {}
            Probe::Answered => {
                // A gap that ends under suspicion would teach it to put up with the next.
                let is_first =
                    self.gaps.len() <= 2 && now - last_answer < self.options.probe_interval / 2;
                if now < self.deadline && !is_first {
                    self.remember(now - last_answer);
                }
                (self.last_answer, self.deadline) = (Some(now), Time::NEVER);
            }
        }
    }

    fn deadline(&self) -> Time {
        self.deadline
    }

    fn memory(&self) -> Time {
        self.options.probe_interval.scaled(self.options.window.into())
    }
}

/// The figures are from Pekko's `AccrualFailureDetectorSpec`, or computed from its formula.
#[cfg(test)]
mod tests {
    use super::*;

    /// When a detector that has had answers at these ms suspects, in ms after the last.
    fn suspects_after(options: Options, answers: impl IntoIterator<Item = i64>) -> f64 {
        let (mut detector, mut last) = (PhiAccrual::with(options), Time::ZERO);
        for at in answers.into_iter().map(Time::millis) {
            detector.on_probe(Probe::Sent, at);
            detector.on_probe(Probe::Answered, at);
            last = at;
        }
        detector.on_probe(Probe::Sent, last);
        (detector.deadline() - last).in_units_of(Time::millis(1))
    }

    fn strict(threshold: f64) -> Options {
        Options { threshold, acceptable_pause: Time::ZERO, ..Options::default() }
    }

    #[test]
    fn phi_follows_the_logistic_curve() {
        for (y, expected) in [
            (-5.0, 0.0),
            (0.0, std::f64::consts::LOG10_2),
            (2.0, 1.6428),
            (4.0, 4.7367),
            (6.0, 10.7826),
            (7.0, 15.3685),
        ] {
            assert!((phi(y) - expected).abs() < 1e-4, "{y}");
        }
        for (y, chance) in
            [(0.6, 0.7257), (1.5, 0.9332), (2.0, 0.97725), (2.5, 0.99379), (3.5, 0.99977)]
        {
            assert!((1.0 - 10f64.powf(-phi(y)) - chance).abs() < 1e-3, "{y}");
        }
        assert!((phi(10.0) - 38.0).abs() < 1.0 && phi(-25.0) == 0.0 && phi(100.0).is_finite());
    }

    #[test]
    fn the_defaults_suspect_4523_ms_after_steady_answers() {
        assert!(
            (suspects_after(Options::default(), (0..1100).map(|n| n * 1000)) - 4523.0).abs() < 1.0
        );
    }

    #[test]
    fn the_first_answer_is_judged_by_the_guess() {
        assert!((suspects_after(strict(phi(0.0)), [0]) - 1000.0).abs() < 1.0);
        assert!((suspects_after(strict(phi(4.0)), [0]) - 2000.0).abs() < 1.0);
    }

    #[test]
    fn the_variance_divides_by_the_count() {
        let options = Options { window: 5, min_deviation: Time::ZERO, ..strict(phi(1.0)) };
        let mut detector = PhiAccrual::with(options);
        [900, 100, 200, 125, 340, 130]
            .map(Time::millis)
            .into_iter()
            .for_each(|gap| detector.remember(gap));
        assert!(
            (detector.tolerance().in_units_of(Time::millis(1)) - 179.0 - 7584f64.sqrt()).abs()
                < 0.01
        );
    }

    #[test]
    fn a_gap_under_suspicion_is_not_learnt() {
        assert_eq!(
            suspects_after(strict(8.0), [0, 1000, 60_000]),
            suspects_after(strict(8.0), [0, 1000])
        );
    }
}
