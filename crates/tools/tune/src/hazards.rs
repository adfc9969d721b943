//! What goes wrong in a year, as scenarios of one fault each.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};

use failsim_catalogue::{Cluster, Failure, Fault, Lengths, Side};
use failsim_core::{ScenarioError, Time};
use failsim_study::Seeds;

use crate::cost::{Stratum, YearlyCost};

/// Few stalls are long enough to matter, so they get this many times more runs.
pub(crate) const MOST_RUNS_PER_SEED: u64 = 4;

/// One kind of fault of the primary.
#[derive(Clone, Debug)]
pub struct Hazard {
    /// How often it happens.
    pub per_year: f64,
    /// A distribution of its length, or observed lengths in rising order.
    pub lengths: Vec<String>,
    /// Those lengths in a few words.
    pub description: String,
    /// The flag that gave them.
    pub flag: String,
}

/// All that goes wrong.
#[derive(Clone, Debug)]
pub struct Hazards {
    /// The primary is killed, and restarts.
    pub crashes: Hazard,
    /// It freezes.
    pub stalls: Hazard,
    /// Its host is cut off. Half of the time, the clients are on its side.
    pub partitions: Hazard,
}

impl Hazards {
    fn strata(&self) -> Vec<Stratum> {
        let ways = [
            (&self.crashes, "restart", Failure::Restart as fn(Lengths) -> Failure, 1.0, 1),
            (&self.stalls, "stall", Failure::Stall, 1.0, MOST_RUNS_PER_SEED),
            (&self.partitions, "partition", |lasts| Failure::CutOff(lasts, Side::Nobody), 0.5, 1),
            (&self.partitions, "partition", |lasts| Failure::CutOff(lasts, Side::Clients), 0.5, 1),
        ];
        // Observed lengths are grouped by size, or a rare long one might never be drawn.
        let size = |length: &String| {
            Time::parse(length, None).map(|time| (time.as_micros() / 100_000).checked_ilog(3)).ok()
        };
        let mut strata = Vec::new();
        for (hazard, name, failure, share, runs) in
            ways.into_iter().filter(|way| way.0.per_year > 0.0)
        {
            strata.extend(hazard.lengths.chunk_by(|a, b| size(a) == size(b)).map(|lengths| {
                let share = share * lengths.len() as f64 / hazard.lengths.len() as f64;
                let runs_per_seed = if lengths.len() == hazard.lengths.len() { runs } else { 1 };
                let failure = failure(Lengths::Drawn(lengths.to_vec(), hazard.flag.clone()));
                Stratum {
                    fault: Fault { name, failure },
                    per_year: hazard.per_year * share,
                    runs_per_seed,
                }
            }));
        }
        strata
    }

    pub(crate) fn yearly_costs(
        &self,
        clusters: &[&Cluster],
        seeds: Seeds,
        threads: NonZeroUsize,
        on_progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Vec<YearlyCost>, ScenarioError> {
        let strata = self.strata();
        let each: u64 = strata.iter().map(|stratum| seeds.count * stratum.runs_per_seed).sum();
        let done = AtomicU64::new(0);
        let costs = failsim_study::each(clusters, threads, |cluster| {
            let cost = YearlyCost::of(cluster, &strata, seeds);
            on_progress(
                done.fetch_add(each, Ordering::Relaxed) + each,
                each * clusters.len() as u64,
            );
            cost
        });
        costs.into_iter().collect()
    }
}
