//! Searches for the settings that cost least in a year, given how often things go wrong.

mod cost;
mod front;
mod hazards;
mod lengths;
mod limits;
mod report;
mod sheet;
mod space;

use std::num::NonZeroUsize;

use failsim_core::Document;
use failsim_redis::Deployment;
use failsim_study::{Axis, GridError, Seeds};

pub use hazards::{Hazard, Hazards};
pub use lengths::{LengthsError, read_lengths};
pub use limits::Limits;

use cost::YearlyCost;
use space::Candidate;

/// How many times more runs the second look at the best settings has.
const CONFIRMING_RUNS: u64 = 5;

/// What to search, and for what.
pub struct Request {
    /// The present settings. Its own faults and duration are not used.
    pub document: Document,
    /// The config files that it came from, if any. The advice is then in their terms.
    pub deployment: Option<Deployment>,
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
        self.deployment.as_ref().map_or(self.document.name(), |files| &files.master)
    }
}

/// The result of a search.
pub struct Tuning {
    request: Request,
    /// Every setting tried, the present one first.
    tried: Vec<(Candidate, YearlyCost)>,
    /// Those on the Pareto front, by outage.
    front: Vec<usize>,
    advice: Option<Advice>,
}

/// The setting that meets the limits with most room to spare, or else comes nearest.
struct Advice {
    choice: usize,
    /// Its cost on seeds that played no part in choosing it.
    confirmed: YearlyCost,
    meets_limits: bool,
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
        let candidates = space::candidates(&request)?;
        let play = |candidates: &[&Candidate], seeds| {
            let documents: Vec<_> =
                candidates.iter().map(|candidate| &candidate.document).collect();
            request.hazards.yearly_costs(&documents, seeds, request.threads, on_progress)
        };
        let costs = play(&candidates.iter().collect::<Vec<_>>(), request.seeds)?;
        let front = front::find(&costs.iter().map(YearlyCost::weights).collect::<Vec<_>>());

        // The search flatters its winner, so the verdict is that of fresh seeds.
        let (limits, ranked) = (request.limits, request.limits.shortlist(&costs, &front));
        let fresh = Seeds {
            first: request
                .seeds
                .first
                .wrapping_add(request.seeds.count * hazards::MOST_RUNS_PER_SEED),
            count: request.seeds.count * CONFIRMING_RUNS,
        };
        let confirmed =
            play(&ranked.iter().map(|&index| &candidates[index]).collect::<Vec<_>>(), fresh)?;
        let second_looks = ranked.into_iter().zip(confirmed);
        let advice = second_looks.reduce(|best, next| {
            if limits.standing(&next.1) < limits.standing(&best.1) { next } else { best }
        });
        let advice = advice.map(|(choice, confirmed)| Advice {
            choice,
            meets_limits: limits.strain(&confirmed) <= 1.0,
            confirmed,
        });
        Ok(Tuning { request, tried: candidates.into_iter().zip(costs).collect(), front, advice })
    }

    /// False if there are limits, and no setting was confirmed to meet them.
    pub fn meets_limits(&self) -> bool {
        self.advice.as_ref().is_none_or(|advice| advice.meets_limits)
    }
}
