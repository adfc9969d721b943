//! The search from start to end.

use std::num::NonZeroUsize;

use failsim_catalogue::RunCache;
use failsim_study::GridError;

use crate::advice::Advice;
use crate::candidate::Candidate;
use crate::cost::{YearlyCost, yearly_costs};
use crate::safety::{Baseline, SCREENING_RUNS};
use crate::search::Search;
use crate::{front, space};

/// The result of a search.
pub struct Tuning {
    pub(crate) search: Search,
    /// Every setting tried, the present one first.
    pub(crate) tried: Vec<(Candidate, YearlyCost)>,
    /// Those on the Pareto front, by downtime.
    pub(crate) front: Vec<usize>,
    pub(crate) baseline: Baseline,
    pub(crate) advice: Option<Advice>,
}

impl Tuning {
    /// Plays every setting. `on_progress` is told now and then how many of how many runs are done.
    ///
    /// # Errors
    /// If the grid is too large, or makes an invalid scenario.
    pub fn run(
        search: Search,
        on_progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Tuning, GridError> {
        let Search { cluster, rates, seeds, threads, limits, .. } = &search;
        let mut candidates = space::candidates(&search)?;
        let clusters: Vec<_> = candidates.iter().map(|candidate| &candidate.cluster).collect();
        let costs = yearly_costs(&clusters, rates, *seeds, *threads, on_progress)?;

        let mut cache = RunCache::new(seeds.first, *threads, on_progress);
        let baseline = Baseline::of(cluster, &mut cache)?;
        let dead_ends = failsim_study::each(&clusters, *threads, |one| {
            let mut own = RunCache::new(seeds.first, NonZeroUsize::MIN, &|_, _| {});
            baseline.new_unrecovered_fault(one, SCREENING_RUNS, &mut own)
        });
        for ((candidate, dead_end), cost) in candidates.iter_mut().zip(dead_ends).zip(&costs) {
            let is_endless = cost.dead_ends.value > 0.0 && costs[0].dead_ends.value == 0.0;
            candidate.dead_end = dead_end?.or(is_endless.then_some("a fault that heals"));
        }

        let mut tried: Vec<_> = candidates.into_iter().zip(costs).collect();
        let advice = limits
            .are_set()
            .then(|| Advice::choose(&search, &mut tried, &baseline, &mut cache, on_progress));
        let advice = advice.transpose()?;
        Ok(Tuning { front: safe_front(&tried), search, tried, baseline, advice })
    }

    /// The cost of a setting, from fresh seeds where it had a second look.
    pub(crate) fn cost(&self, index: usize) -> &YearlyCost {
        match &self.advice {
            Some(advice) if advice.choice == index => &advice.confirmed,
            Some(advice) if index == 0 => &advice.present,
            _ => &self.tried[index].1,
        }
    }

    /// False if there are limits, and no setting was confirmed to meet them.
    pub fn meets_limits(&self) -> bool {
        let is_met = |advice: &Advice| self.search.limits.are_met_by(&advice.confirmed);
        self.advice.as_ref().is_none_or(|advice| is_met(advice) && advice.caveats.is_empty())
    }
}

/// The Pareto front of the settings that survive all that the present one does.
fn safe_front(tried: &[(Candidate, YearlyCost)]) -> Vec<usize> {
    let safe: Vec<_> =
        (0..tried.len()).filter(|&index| tried[index].0.dead_end.is_none()).collect();
    let costs: Vec<_> = safe.iter().map(|&index| tried[index].1.weights()).collect();
    front::find(&costs).into_iter().map(|place| safe[place]).collect()
}
