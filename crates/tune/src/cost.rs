//! What a year costs under given settings.
//!
//! Faults are rare enough not to overlap. A year thus costs the sum, over the kinds of fault, of
//! their rate times the mean cost of one. That needs far fewer runs than playing whole years.

use failsim_core::{Document, Outcome, ScenarioError, Simulator, Time};
use failsim_study::{Interval, Moments, Seeds};

use crate::hazards::Stratum;

/// How long a run goes on after its fault: at first enough for an old primary to be found and
/// demoted, and then longer for as long as writes have not resumed.
const AFTERMATH_SECONDS: [i64; 4] = [150, 600, 3600, 6 * 3600];
/// If this many runs in a row never recover, more would only cost time.
const HOPELESS: u64 = 10;
/// A boundless cost outweighs any figure and any limit. It is finite so that rarer is still better.
const BOUNDLESS: f64 = 1e40;

/// A mean, its variance, and the most that it can be if it was never seen.
type Sums = (f64, f64, f64);

/// The cost of an average year.
#[derive(Clone, Copy, Debug)]
pub(crate) struct YearlyCost {
    /// Seconds of outage, false failovers and lost writes.
    pub(crate) figures: [Interval; 3],
    /// The faults after which writes never resume.
    pub(crate) dead_ends: Interval,
    /// The faults that lose all data.
    pub(crate) wipes: Interval,
}

impl YearlyCost {
    /// For each figure, how often a year it has no bound.
    pub(crate) fn boundless(&self) -> [f64; 3] {
        [self.dead_ends.value, 0.0, self.wipes.value]
    }

    /// What it is compared by.
    pub(crate) fn weights(&self) -> [f64; 3] {
        [0, 1, 2].map(|cost| self.figures[cost].value + self.boundless()[cost] * BOUNDLESS)
    }

    pub(crate) fn of(
        document: &Document,
        strata: &[Stratum],
        seeds: Seeds,
    ) -> Result<YearlyCost, ScenarioError> {
        let mut sums = [(0.0, 0.0, 0.0); 5];
        for (number, stratum) in (0..).zip(strata) {
            let (rate, runs) = (stratum.per_year(), seeds.count * stratum.runs_per_seed);
            let mut player = Player { document, stratum, simulators: Vec::new() };
            let mut moments = [Moments::default(); 5];
            for seed in (Seeds { count: runs, ..seeds }).iter() {
                // Variances add up only if no two strata share their luck.
                let run = player.run(seed ^ u64::reverse_bits(number))?;
                moments[0].add(run.unavailable.as_micros().into());
                moments[1].add(run.false_failovers.into());
                run.fate.iter().for_each(|fate| moments[2].add(fate.lost().into()));
                moments[3].add((!run.recovered).into());
                moments[4].add(run.fate.is_some_and(|fate| fate.emptied).into());
                if [moments[3].count(), moments[3].nonzero()] == [HOPELESS; 2] {
                    break;
                }
            }
            for ((mean, variance, unseen), moments) in sums.iter_mut().zip(moments) {
                *mean += rate * moments.mean();
                *variance += (rate * moments.error()).powi(2);
                *unseen += rate * Interval::of_share(0, moments.count().max(1)).high;
            }
        }
        let amount = |(mean, variance, _): Sums| {
            Interval::of_mean(mean, f64::sqrt(variance), seeds.count).map(|value| value.max(0.0))
        };
        // What never came up in these runs may still happen, at most this often.
        let events = |sums: Sums| match sums {
            (0.0, _, high) => Interval { value: 0.0, low: 0.0, high },
            _ => amount(sums),
        };
        let figures =
            [amount(sums[0]).map(|micros| micros / 1e6), events(sums[1]), amount(sums[2])];
        let (dead_ends, wipes) = (events(sums[3]), events(sums[4]));
        Ok(YearlyCost { figures, dead_ends, wipes })
    }
}

/// Plays a stratum's fault until writes have resumed.
struct Player<'a> {
    document: &'a Document,
    stratum: &'a Stratum<'a>,
    /// One for each aftermath that has been needed.
    simulators: Vec<Box<dyn Simulator>>,
}

impl Player<'_> {
    fn run(&mut self, seed: u64) -> Result<Outcome, ScenarioError> {
        let mut step = 0;
        loop {
            if step == self.simulators.len() {
                let aftermath = Time::secs(AFTERMATH_SECONDS[step]);
                self.simulators.push(self.stratum.scenario(self.document, aftermath)?.simulator());
            }
            let run = self.simulators[step].run(seed);
            step += 1;
            if run.recovered || step == AFTERMATH_SECONDS.len() {
                return Ok(run.clone());
            }
        }
    }
}
