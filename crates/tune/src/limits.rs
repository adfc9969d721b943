//! What a year may cost, and which settings do best against that.

use std::cmp::Ordering;

use failsim_core::Time;

use crate::cost::YearlyCost;

/// How many of the most promising settings on the front get a second look.
const MAX_CONFIRMED: usize = 3;

/// What an average year may cost.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// Time in which no write is acknowledged.
    pub max_outage: Option<Time>,
    /// Failovers of a live primary.
    pub max_false_failovers: Option<f64>,
    /// Acknowledged writes lost.
    pub max_lost_writes: Option<f64>,
}

impl Limits {
    /// In the order and the units of a [`YearlyCost`].
    pub(crate) fn each(&self) -> [Option<f64>; 3] {
        let outage = self.max_outage.map(|limit| limit.in_units_of(Time::secs(1)));
        [outage, self.max_false_failovers, self.max_lost_writes]
    }

    /// The largest share of any limit that a cost takes.
    pub(crate) fn strain(&self, cost: &YearlyCost) -> f64 {
        let shares = self.each().into_iter().zip(cost.weights()).filter_map(|(limit, mean)| {
            // Against a limit of zero, less is still nearer.
            limit.map(|limit| if limit > 0.0 { mean / limit } else { mean + f64::from(mean > 0.0) })
        });
        shares.fold(0.0, f64::max)
    }

    /// Lower is better: by how far it is over the limits, and then by its endless outages and wipes.
    pub(crate) fn standing(&self, cost: &YearlyCost) -> (f64, f64) {
        (self.strain(cost).max(1.0), cost.boundless().iter().sum())
    }

    /// The settings that are worth a second look, the most promising of the `front` first. Without
    /// limits there are none.
    pub(crate) fn shortlist(&self, costs: &[YearlyCost], front: &[usize]) -> Vec<usize> {
        if self.each().iter().all(Option::is_none) {
            return Vec::new();
        }
        let promise = |index: usize| (self.standing(&costs[index]), self.strain(&costs[index]));
        let by_promise =
            |&a: &usize, &b: &usize| promise(a).partial_cmp(&promise(b)).unwrap_or(Ordering::Equal);
        let mut list = front.to_vec();
        list.sort_by(by_promise);
        list.truncate(MAX_CONFIRMED);
        // A simpler twin may stand on the front for the only setting that is within the limits.
        let best = (0..costs.len()).min_by(by_promise);
        list.extend(best.filter(|best| !list.contains(best)));
        list
    }
}
