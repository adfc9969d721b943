//! Rules out the settings that never recover from one of the audit's faults, where the present do.
//!
//! A year's events all pass, so the yearly costs would not show this.

use failsim_catalogue::{Cluster, Fault, Row, RunCache};
use failsim_core::ScenarioError;

/// The runs of each fault for every setting, and for one that might be recommended.
pub(crate) const SCREENING_RUNS: u64 = 2;
pub(crate) const FULL_RUNS: u64 = 200;

/// The audit's faults, with what they cost the present settings.
pub(crate) struct Baseline {
    pub(crate) rows: Vec<Row>,
}

impl Baseline {
    pub(crate) fn of(present: &Cluster, cache: &mut RunCache) -> Result<Baseline, ScenarioError> {
        Ok(Baseline { rows: cache.rows(present, &Fault::standard(present), FULL_RUNS)? })
    }

    /// The first fault that other settings fail to survive in so many runs, though the present do.
    pub(crate) fn new_unrecovered_fault(
        &self,
        cluster: &Cluster,
        runs: u64,
        cache: &mut RunCache,
    ) -> Result<Option<&'static str>, ScenarioError> {
        for present in &self.rows {
            let mut survived = cluster.clone();
            survived.primaries.retain(|base| !present.is_fatal_with(base.primary));
            if survived.primaries.is_empty() {
                continue;
            }
            let rows = cache.rows(&survived, std::slice::from_ref(&present.fault), runs)?;
            if rows.iter().any(|row| row.recovers_less_than(present)) {
                return Ok(Some(present.fault.name));
            }
        }
        Ok(None)
    }
}
