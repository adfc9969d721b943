//! How long a client waits between two attempts to connect.

use failsim_core::{Problem, Rng, Time, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The waits between a client's attempts to connect. They start anew once it is connected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Backoff {
    /// The wait after its connection has broken.
    pub first: Time,
    /// How each further wait follows from the one before.
    pub growth: Growth,
    /// Where waits that grow level off.
    pub longest: Time,
    /// Up to this much is added to each wait, at random.
    pub jitter: Time,
}

/// How each wait follows from the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Growth {
    /// It is the same.
    #[default]
    Constant,
    /// It is longer by the first.
    Linear,
    /// It is twice as long.
    Exponential,
}

impl Backoff {
    /// The same wait every time.
    pub fn constant(wait: Time) -> Backoff {
        Backoff { first: wait, longest: wait, ..Backoff::default() }
    }

    pub(crate) fn check(&self) -> Result<(), Problem> {
        let is_bounded = self.growth == Growth::Constant || self.longest >= self.first;
        ensure(is_bounded, "longest", "must be at least `first`, since the waits grow")
    }

    /// The wait that follows so many `earlier` ones.
    pub(crate) fn wait(&self, earlier: u32, rng: &mut Rng) -> Time {
        self.base(earlier) + rng.within(self.jitter)
    }

    /// Whether the waits no longer grow after so many.
    pub(crate) fn has_levelled_off(&self, earlier: u32) -> bool {
        self.base(earlier) == self.base(u32::MAX)
    }

    pub(crate) fn longest_wait(&self) -> Time {
        self.base(u32::MAX) + self.jitter
    }

    fn base(&self, earlier: u32) -> Time {
        match self.growth {
            Growth::Constant => self.first,
            Growth::Linear => (self.first * (i64::from(earlier) + 1)).min(self.longest),
            Growth::Exponential => (self.first * (1 << earlier.min(62))).min(self.longest),
        }
    }
}
