//! Last write wins: the greater stamp takes the key, and nobody hears of the other version.
//!
//! By the wall clock, a write on a slow host can lose to the very version that it replaced. A
//! hybrid clock never runs behind what its node has seen, so it rules that out. Of two concurrent
//! writes, either clock still drops one.

use failsim_core::{About, Keep, Problem, Reconciler, Registration, Setup, Strategy, Version};

use crate::{NoOptions, merging};

inventory::submit!(Registration::reconciler::<LastWrite<false>>());
inventory::submit!(Registration::reconciler::<LastWrite<true>>());

#[derive(Clone)]
struct LastWrite<const HYBRID: bool>;

impl<const HYBRID: bool> Strategy for LastWrite<HYBRID> {
    const ABOUT: About = if HYBRID {
        merging("lww-hybrid", "The last write wins, by a hybrid logical clock")
    } else {
        merging("lww-wall", "The last write wins, by its host's wall clock")
    };
    type Options = NoOptions;

    fn new(_: NoOptions, _: &Setup) -> Result<Self, Problem> {
        Ok(LastWrite)
    }
}

impl<const HYBRID: bool> Reconciler for LastWrite<HYBRID> {
    /// The primary wins a tie.
    fn choose(&self, primary: &Version, deposed: &Version) -> Keep {
        let is_later =
            if HYBRID { deposed.hybrid > primary.hybrid } else { deposed.wall > primary.wall };
        if is_later { Keep::Deposed } else { Keep::Primary }
    }
}
