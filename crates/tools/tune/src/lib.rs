//! Searches for the settings that cost least in a year, given how often things go wrong.

mod advice;
mod cost;
mod front;
mod hazards;
mod html;
mod lengths;
mod limits;
mod report;
mod safety;
mod space;
mod steps;

use std::num::NonZeroUsize;

use failsim_audit::Subject;
use failsim_audit::catalogue::Cluster;
use failsim_study::{Axis, GridError, Seeds};

pub use hazards::{Hazard, Hazards};
pub use lengths::{LengthsError, read_lengths};
pub use limits::Limits;

use advice::Advice;
use cost::YearlyCost;
use safety::{Baseline, SCREENING_RUNS};
use space::Candidate;

/// What to search, and for what.
pub struct Request {
    /// The present settings. Their own faults and duration are not used.
    pub cluster: Cluster,
    /// The config files that they came from, if any. The advice is then in their terms.
    pub files: Option<Subject>,
    /// The values to try. With none, the usual ones are.
    pub axes: Vec<Axis>,
    /// How often things go wrong.
    pub hazards: Hazards,
    /// What a year may cost.
    pub limits: Limits,
    /// The seeds for each kind of fault.
    pub seeds: Seeds,
    /// How many threads to use. The results do not depend on it.
    pub threads: NonZeroUsize,
}

impl Request {
    fn name(&self) -> &str {
        self.files.as_ref().map_or(self.cluster.document().name(), |files| &files.deployment.master)
    }
}

/// The result of a search.
pub struct Tuning {
    request: Request,
    /// Every setting tried, the present one first.
    tried: Vec<(Candidate, YearlyCost)>,
    /// Those on the Pareto front, by downtime.
    front: Vec<usize>,
    baseline: Baseline,
    advice: Option<Advice>,
}

impl Tuning {
    /// Plays every setting. `on_progress` is told now and then how many of how many runs are done.
    ///
    /// # Errors
    /// If the grid is too large, or makes an invalid scenario.
    pub fn run(
        request: Request,
        on_progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Tuning, GridError> {
        let Request { cluster, hazards, seeds, threads, limits, .. } = &request;
        let mut candidates = space::candidates(&request)?;
        let clusters: Vec<_> = candidates.iter().map(|candidate| &candidate.cluster).collect();
        let costs = hazards.yearly_costs(&clusters, *seeds, *threads, on_progress)?;

        let baseline = Baseline::of(cluster, seeds.first, *threads)?;
        let dead_ends = failsim_study::each(&clusters, *threads, |one| {
            baseline.new_dead_end(one, SCREENING_RUNS)
        });
        for ((candidate, dead_end), cost) in candidates.iter_mut().zip(dead_ends).zip(&costs) {
            let is_endless = cost.dead_ends.value > 0.0 && costs[0].dead_ends.value == 0.0;
            candidate.dead_end = dead_end?.or(is_endless.then_some("a fault that heals"));
        }

        let mut tried: Vec<_> = candidates.into_iter().zip(costs).collect();
        let advice =
            limits.are_set().then(|| Advice::choose(&request, &mut tried, &baseline, on_progress));
        let advice = advice.transpose()?;
        Ok(Tuning { front: safe_front(&tried), request, tried, baseline, advice })
    }

    /// False if there are limits, and no setting was confirmed to meet them.
    pub fn meets_limits(&self) -> bool {
        let is_met = |advice: &Advice| self.request.limits.are_met_by(&advice.confirmed);
        self.advice.as_ref().is_none_or(|advice| is_met(advice) && advice.doubts.is_empty())
    }
}

/// The Pareto front of the settings that survive all that the present one does.
fn safe_front(tried: &[(Candidate, YearlyCost)]) -> Vec<usize> {
    let safe: Vec<_> =
        (0..tried.len()).filter(|&index| tried[index].0.dead_end.is_none()).collect();
    let costs: Vec<_> = safe.iter().map(|&index| tried[index].1.weights()).collect();
    front::find(&costs).into_iter().map(|place| safe[place]).collect()
}
