//! The deposed primary takes the new one's data in place of its own.

use failsim_core::{About, Keep, Problem, Reconciler, Registration, Setup, Strategy, Version};

use crate::NoOptions;

inventory::submit!(Registration::reconciler::<Discard>().by_default());

#[derive(Clone)]
struct Discard;

impl Strategy for Discard {
    const ABOUT: About =
        About::new("discard", "Drops a deposed primary's writes, as most databases do");
    type Options = NoOptions;

    fn new(_: NoOptions, _: &Setup) -> Result<Self, Problem> {
        Ok(Discard)
    }
}

impl Reconciler for Discard {
    fn merges(&self) -> bool {
        false
    }

    fn choose(&self, _: &Version, _: &Version) -> Keep {
        Keep::Primary
    }
}
