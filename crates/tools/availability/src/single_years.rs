//! How much one year differs from the next, if events come at random at their rates.

use failsim_core::Rng;

use crate::run::Figure;
use crate::year::Year;

/// Enough to give a share to within about a hundredth.
const YEARS: usize = 10_000;
/// With more events a year, drawing them would be slow.
const MOST_EVENTS: f64 = 5000.0;

/// The seconds of downtime of many years, in rising order.
pub(crate) struct SingleYears(Vec<f64>);

impl SingleYears {
    /// Builds each year from the runs that were played. None if downtime has no bound, or there are
    /// no events or too many.
    pub(crate) fn of(year: &Year) -> Option<SingleYears> {
        let events: f64 = year.strata.iter().map(|stratum| stratum.per_year).sum();
        year.downtime().filter(|_| events > 0.0 && events <= MOST_EVENTS)?;
        let mut rng = Rng::new(year.seeds().first);
        let mut totals = vec![0.0; YEARS];
        for stratum in &year.strata {
            // Events that fall into any of many years alike have Poisson counts in each.
            for _ in 0..(stratum.per_year * YEARS as f64).round() as u64 {
                let run = &stratum.runs[rng.below(stratum.runs.len() as u64) as usize];
                let downtime = run[Figure::Downtime] as f64 / Figure::Downtime.scale();
                totals[rng.below(YEARS as u64) as usize] += downtime;
            }
        }
        totals.sort_by(f64::total_cmp);
        Some(SingleYears(totals))
    }

    /// The downtime that one year in ten exceeds.
    pub(crate) fn bad_year(&self) -> f64 {
        self.0[YEARS / 10 * 9]
    }

    /// The share of years with more downtime than this.
    pub(crate) fn share_over(&self, budget: f64) -> f64 {
        (YEARS - self.0.partition_point(|&downtime| downtime <= budget)) as f64 / YEARS as f64
    }
}
