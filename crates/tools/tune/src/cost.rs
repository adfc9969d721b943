//! What a year costs under given settings, as the search compares it.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};

use failsim_availability::{Figure, Rates, Year};
use failsim_catalogue::Cluster;
use failsim_core::ScenarioError;
use failsim_study::{Interval, Seeds};

/// A boundless cost outweighs any figure and any limit. It is finite so that rarer is still better.
pub(crate) const BOUNDLESS: f64 = 1e40;

/// The place of downtime among the figures.
pub(crate) const DOWNTIME: usize = 0;

/// The cost of an average year.
#[derive(Clone, Copy, Debug)]
pub(crate) struct YearlyCost {
    /// Seconds of downtime, false failovers and lost writes.
    pub(crate) figures: [Interval; 3],
    /// The faults after which writes never resume.
    pub(crate) dead_ends: Interval,
    /// The faults that lose all data.
    pub(crate) wipes: Interval,
    /// How many of the dead ends have no stated time for their repair.
    pub(crate) endless: f64,
    /// Whether it meets no availability, whatever its downtime.
    pub(crate) has_doubts: bool,
}

impl YearlyCost {
    /// For each figure, how often a year it has no bound.
    pub(crate) fn boundless(&self) -> [f64; 3] {
        [self.endless, 0.0, self.wipes.value]
    }

    /// What it is compared by.
    pub(crate) fn weights(&self) -> [f64; 3] {
        [0, 1, 2].map(|cost| self.figures[cost].value + self.boundless()[cost] * BOUNDLESS)
    }

    /// Whether one of its figures is higher than another cost's, by more than noise and a
    /// twentieth.
    pub(crate) fn is_worse_than(&self, other: &YearlyCost, figure: usize) -> bool {
        let (own, others) = (self.figures[figure], other.figures[figure]);
        match (self.boundless()[figure], other.boundless()[figure]) {
            (0.0, 0.0) => {
                own.value - others.value
                    > (own.value - own.low)
                        .hypot(others.high - others.value)
                        .max(others.value / 20.0)
            }
            (own, others) => own > others * 1.25,
        }
    }

    fn of(year: &Year) -> YearlyCost {
        let figures = [Figure::Downtime, Figure::FalseFailovers, Figure::LostWrites];
        let dead_ends = year.total(Figure::DeadEnds);
        YearlyCost {
            figures: figures.map(|figure| year.total(figure)),
            dead_ends,
            wipes: year.total(Figure::Wipes),
            endless: if year.downtime().is_some() { 0.0 } else { dead_ends.value },
            has_doubts: !year.doubts().is_empty(),
        }
    }
}

/// Plays a year on each cluster. `on_progress` is told how many seeds are done, of how many.
pub(crate) fn yearly_costs(
    clusters: &[&Cluster],
    rates: &Rates,
    seeds: Seeds,
    threads: NonZeroUsize,
    on_progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Vec<YearlyCost>, ScenarioError> {
    let threads_of_each = NonZeroUsize::new(threads.get() / clusters.len());
    let threads_of_each = threads_of_each.unwrap_or(NonZeroUsize::MIN);
    let (done, all) = (AtomicU64::new(0), seeds.count * clusters.len() as u64);
    let costs = failsim_study::each(clusters, threads, |cluster| {
        let year = Year::play(cluster, rates, seeds, threads_of_each, &|_, _| {})?;
        on_progress(done.fetch_add(seeds.count, Ordering::Relaxed) + seeds.count, all);
        Ok(YearlyCost::of(&year))
    });
    costs.into_iter().collect()
}
