//! Plays the year, on more seeds while its verdict against an availability is open.

use std::num::NonZeroUsize;

use failsim_availability::{
    Event, FEWEST_RUNS, Figure, Rates, Target, Year, as_availability, as_span,
};
use failsim_catalogue::Cluster;
use failsim_core::{ScenarioError, Time};
use failsim_study::{CONFIDENCE, Seeds};

use crate::gate::{BrokenLimit, Limits, RISK, Standing};

/// What a broken limit on the year is called, beside those on faults.
const AVAILABILITY: &str = "availability";

/// How the years of one audit are played.
pub(crate) struct Years<'a> {
    pub(crate) rates: &'a Rates,
    pub(crate) limits: &'a Limits,
    pub(crate) seeds: Seeds,
    pub(crate) threads: NonZeroUsize,
    pub(crate) on_progress: &'a (dyn Fn(u64, u64) + Sync),
}

impl Years<'_> {
    pub(crate) fn play(&self, cluster: &Cluster) -> Result<Year, ScenarioError> {
        Year::play(cluster, self.rates, self.seeds, self.threads, self.on_progress)
    }

    /// Doubles the seeds of a year until its verdict is beyond chance. Says how it fails, if it does.
    pub(crate) fn judge(&self, year: &mut Year) -> Result<Option<BrokenLimit>, ScenarioError> {
        let Some(target) = self.limits.availability else { return Ok(None) };
        let breach = |how, is_certain| BrokenLimit { fault: Some(AVAILABILITY), how, is_certain };
        loop {
            let played = year.seeds().count;
            match standing(year, target) {
                Standing::Holds => return Ok(None),
                Standing::Open(_) if played < self.limits.max_runs => {
                    year.extend(self.limits.next_look(played), self.threads, self.on_progress)?;
                }
                Standing::Open(how) => return Ok(Some(breach(how, false))),
                Standing::Broken(how) => return Ok(Some(breach(how, true))),
            }
        }
    }
}

fn standing(year: &Year, target: Target) -> Standing {
    let doubts = year.doubts();
    if !doubts.is_empty() {
        return Standing::Broken(doubts.join(" ").trim_end_matches('.').into());
    }
    // Each bound of so many intervals misses with the chance that one look may risk.
    let intervals = ((1.0 - CONFIDENCE) / 2.0 / RISK).round() as usize;
    let downtime = year.sum_among(Figure::Downtime, &Event::ALL, intervals);
    let (budget, seeds) = (target.budget().in_units_of(Time::secs(1)), year.seeds().count);
    if downtime.low > budget {
        let allowed = as_span(target.budget());
        return Standing::Broken(format!(
            "{}, misses {target}, which allows {allowed}",
            year.brief()
        ));
    }
    if downtime.high <= budget && seeds >= FEWEST_RUNS {
        return Standing::Holds;
    }
    Standing::Open(format!(
        "too close to call: after {seeds} runs of each event it may be {} to {}, against {target}; \
         raise --max-runs",
        as_availability(downtime.high),
        as_availability(downtime.low),
    ))
}
