//! What the user asks for.

use std::num::NonZeroUsize;

use failsim_availability::Rates;
use failsim_catalogue::{Cluster, Model};
use failsim_study::{Axis, Seeds};

use crate::limits::YearlyLimits;

/// What to search, and for what.
pub struct Search {
    /// The present settings. Their own faults and duration are not used.
    pub cluster: Cluster,
    /// The config files that they came from, if any. The advice is then in their terms.
    pub files: Option<Model>,
    /// The values to try. With none, the usual ones are.
    pub axes: Vec<Axis>,
    /// How often things go wrong.
    pub rates: Rates,
    /// What a year may cost.
    pub limits: YearlyLimits,
    /// The seeds for each kind of fault.
    pub seeds: Seeds,
    /// How many threads to use. The results do not depend on it.
    pub threads: NonZeroUsize,
}

impl Search {
    pub(crate) fn name(&self) -> &str {
        self.files.as_ref().map_or(&self.cluster.scenario().name, |files| files.deployment.name())
    }
}
