//! What a year may cost, and which settings do best against that.

use std::cmp::Ordering;

use failsim_availability::Target;
use failsim_core::Time;

use crate::candidate::Candidate;
use crate::cost::{BOUNDLESS, DOWNTIME, YearlyCost};

/// What an average year may cost.
#[derive(Clone, Copy, Debug, Default)]
pub struct YearlyLimits {
    /// Downtime: all time in which no write is acknowledged.
    pub max_outage: Option<Time>,
    /// The same as a share of the year. The stricter of the two counts.
    pub availability: Option<Target>,
    /// Failovers of a live primary.
    pub max_false_failovers: Option<f64>,
    /// Acknowledged writes lost.
    pub max_lost_writes: Option<f64>,
}

impl YearlyLimits {
    /// In the order and the units of a [`YearlyCost`].
    pub(crate) fn each(&self) -> [Option<f64>; 3] {
        let downtime = self.max_outage.into_iter().chain(self.availability.map(Target::budget));
        let downtime = downtime.min().map(|limit| limit.in_units_of(Time::secs(1)));
        [downtime, self.max_false_failovers, self.max_lost_writes]
    }

    pub(crate) fn are_set(&self) -> bool {
        self.each().iter().any(Option::is_some)
    }

    /// The largest share of any limit that a cost takes. An outage that never ends breaks them all.
    fn strain(&self, cost: &YearlyCost) -> f64 {
        let shares = self.each().into_iter().zip(cost.weights()).filter_map(|(limit, mean)| {
            // Against a limit of zero, less is still nearer.
            limit.map(|limit| if limit > 0.0 { mean / limit } else { mean + f64::from(mean > 0.0) })
        });
        let strain =
            shares.fold(if cost.endless > 0.0 { cost.weights()[DOWNTIME] } else { 0.0 }, f64::max);
        if self.doubts(cost) { strain.max(BOUNDLESS) } else { strain }
    }

    /// Whether an availability is asked for, and this cost meets none whatever its downtime.
    pub(crate) fn doubts(&self, cost: &YearlyCost) -> bool {
        self.availability.is_some() && cost.has_doubts
    }

    /// Whether chance decides if this cost keeps the limit on one of its figures. Nothing was seen
    /// of a figure of zero, and no number of runs could prove it to be zero.
    pub(crate) fn is_close(&self, cost: &YearlyCost, figure: usize) -> bool {
        let interval = cost.figures[figure];
        self.each()[figure].is_some_and(|limit| {
            interval.value > 0.0 && (interval.low..interval.high).contains(&limit)
        }) && cost.boundless()[figure] == 0.0
    }

    /// Whether more runs could still change the verdict on this cost.
    pub(crate) fn is_open(&self, cost: &YearlyCost) -> bool {
        let is_broken = |figure: usize| {
            self.each()[figure].is_some_and(|limit| cost.weights()[figure] > limit)
                && !self.is_close(cost, figure)
        };
        (0..3).any(|figure| self.is_close(cost, figure))
            && !(0..3).any(is_broken)
            && cost.endless == 0.0
            && !self.doubts(cost)
    }

    pub(crate) fn are_met_by(&self, cost: &YearlyCost) -> bool {
        self.strain(cost) <= 1.0 && !self.is_open(cost)
    }

    /// The other settings that are worth a second look, the most promising first: by how far they
    /// are over the limits, by their endless outages and wipes, by how many figures they make
    /// worse, by how many keys they change, and last by the room that they leave.
    pub(crate) fn shortlist(&self, tried: &[(Candidate, YearlyCost)]) -> Vec<usize> {
        let standing = |index: usize| {
            let (Candidate { changes, .. }, cost) = &tried[index];
            let prices = (0..3).filter(|&figure| cost.is_worse_than(&tried[0].1, figure)).count();
            let (strain, boundless) = (self.strain(cost), cost.boundless().iter().sum::<f64>());
            (strain.max(1.0), boundless, self.is_open(cost), prices, changes.len(), strain)
        };
        let mut safe: Vec<_> =
            (1..tried.len()).filter(|&index| tried[index].0.dead_end.is_none()).collect();
        safe.sort_by(|&a, &b| standing(a).partial_cmp(&standing(b)).unwrap_or(Ordering::Equal));
        safe
    }

    /// The place of the cost to advise. The first is the present one, and the rest are in order.
    pub(crate) fn best_of(&self, costs: &[YearlyCost]) -> usize {
        let nearest = || {
            // A change must be clearly nearer than the present settings.
            let is_nearer = |&place: &usize| {
                (0..3).any(|figure| {
                    self.each()[figure].is_some() && costs[0].is_worse_than(&costs[place], figure)
                }) || costs[place].dead_ends.value < costs[0].dead_ends.low
                    || self.doubts(&costs[0]) && !self.doubts(&costs[place])
            };
            let candidates = [0].into_iter().chain((1..costs.len()).filter(is_nearer));
            candidates.min_by(|&a, &b| self.strain(&costs[a]).total_cmp(&self.strain(&costs[b])))
        };
        costs.iter().position(|cost| self.are_met_by(cost)).or_else(nearest).unwrap_or_default()
    }
}
