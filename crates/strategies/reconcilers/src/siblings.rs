//! Version vectors: a version replaces only those that it has seen, as in Dynamo and Riak.
//!
//! No write is dropped, and the conflict is left to the application. If that merges two carts by
//! union, an item that only one side deleted comes back.

use failsim_clocks::Causality;
use failsim_core::{About, Keep, Problem, Reconciler, Registration, Setup, Strategy, Version};

use crate::{NoOptions, merging};

inventory::submit!(Registration::reconciler::<Siblings>());

#[derive(Clone)]
struct Siblings;

impl Strategy for Siblings {
    const ABOUT: About =
        merging("siblings", "Keeps concurrent versions side by side, by version vector");
    type Options = NoOptions;

    fn new(_: NoOptions, _: &Setup) -> Result<Self, Problem> {
        Ok(Siblings)
    }
}

impl Reconciler for Siblings {
    fn choose(&self, primary: &Version, deposed: &Version) -> Keep {
        match primary.version_vector.compare(&deposed.version_vector) {
            Causality::After | Causality::Equal => Keep::Primary,
            Causality::Before => Keep::Deposed,
            Causality::Concurrent => Keep::Both,
        }
    }
}
