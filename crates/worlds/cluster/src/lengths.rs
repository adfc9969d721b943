//! How long a node takes to load or save its data.

use bytesize::ByteSize;
use failsim_core::{Distribution, Rng, Time};

/// Some distributions, of which each draw takes one.
#[derive(Clone)]
pub struct Lengths(Vec<Distribution>);

impl Lengths {
    /// The lengths that are `stated`, or else the time that `size` takes at `speed`.
    pub(crate) fn new(stated: &[Distribution], size: ByteSize, speed: ByteSize) -> Lengths {
        match stated {
            [] => Lengths::fixed(time_for(size.0 as f64, speed.0 as f64)),
            _ => Lengths(stated.to_vec()),
        }
    }

    pub(crate) fn fixed(length: Time) -> Lengths {
        Lengths(vec![Distribution::fixed(length)])
    }

    pub(crate) fn draw(&self, rng: &mut Rng) -> Time {
        Distribution::draw_from(&self.0, rng).expect("there is at least one")
    }

    /// A length that at most one draw in a hundred exceeds.
    pub fn high(&self) -> Time {
        self.0.iter().map(Distribution::high).fold(Time::ZERO, Time::max)
    }
}

/// How long `amount` takes at so much a second.
pub(crate) fn time_for(amount: f64, per_second: f64) -> Time {
    Time::secs(1).scaled(amount / per_second).min(Time::LIMIT)
}
