//! Plays a year's events, and sums them up.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};

use failsim_catalogue::Cluster;
use failsim_core::ScenarioError;
use failsim_study::{Interval, Paired, Seeds};

use crate::rates::{Event, Rates};
use crate::run::Figure;
use crate::strata::strata;
use crate::stratum::Stratum;

/// Runs are played in rounds, each with this many times all before it, so that a hopeless event is
/// given up early, and at the same point on any number of threads.
const GROWTH: u64 = 3;
const FIRST_ROUND: u64 = 10;
/// The most runs that a thread takes at a time.
const BATCH: u64 = 200;

/// What an average year costs one cluster.
#[derive(Clone)]
pub struct Year {
    pub(crate) rates: Rates,
    pub(crate) has_zones: bool,
    pub(crate) is_on_one_host: bool,
    /// Whether a killed node is started again.
    pub(crate) restarts: bool,
    pub(crate) is_supervised: bool,
    pub(crate) strata: Vec<Stratum>,
    seeds: Seeds,
}

impl Year {
    /// Plays each event on these seeds. The same seeds bring any cluster the same lengths.
    ///
    /// `on_progress` is told now and then how many runs are done, of how many that are foreseen.
    ///
    /// # Errors
    /// If an event makes no valid scenario, as when its lengths cannot be read.
    pub fn play(
        cluster: &Cluster,
        rates: &Rates,
        seeds: Seeds,
        threads: NonZeroUsize,
        on_progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Year, ScenarioError> {
        let rates = &rates.of(cluster);
        let mut year = Year {
            rates: rates.clone(),
            has_zones: cluster.has_zones(),
            is_on_one_host: cluster.is_on_one_host(),
            restarts: cluster.base().plan().settings.supervisor.restarts,
            is_supervised: cluster.is_supervised(),
            strata: strata(cluster, rates)?,
            seeds: Seeds { count: 0, ..seeds },
        };
        year.extend(seeds.count, threads, on_progress)?;
        Ok(year)
    }

    /// Plays on until it has so many seeds.
    ///
    /// # Errors
    /// As [`Year::play`].
    pub fn extend(
        &mut self,
        seeds: u64,
        threads: NonZeroUsize,
        on_progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<(), ScenarioError> {
        self.seeds.count = self.seeds.count.max(seeds);
        let done = AtomicU64::new(0);
        loop {
            let (mut batches, mut foreseen) = (Vec::new(), done.load(Ordering::Relaxed));
            for (index, stratum) in self.strata.iter().enumerate() {
                let (played, goal) = (stratum.runs.len() as u64, stratum.goal(seeds));
                if played < goal && !stratum.is_hopeless(&self.rates) {
                    let end = goal.min(played + (played * GROWTH).max(FIRST_ROUND));
                    let starts = (played..end).step_by(BATCH as usize);
                    batches.extend(starts.map(|start| (index, start..end.min(start + BATCH))));
                    foreseen += goal - played;
                }
            }
            if batches.is_empty() {
                return Ok(());
            }
            let results = failsim_study::each(&batches, threads, |(index, runs)| {
                let played = self.strata[*index].play(runs.clone(), self.seeds.first, &self.rates);
                let count = runs.end - runs.start;
                on_progress(done.fetch_add(count, Ordering::Relaxed) + count, foreseen);
                played
            });
            for ((index, _), runs) in batches.into_iter().zip(results) {
                self.strata[index].runs.extend(runs?);
            }
        }
    }

    /// The seeds that it has been played on.
    pub fn seeds(&self) -> Seeds {
        self.seeds
    }

    /// The events that happen in it.
    pub fn events(&self) -> Vec<Event> {
        let happens = |&event: &Event| self.rates.per_year(event, self.has_zones) > 0.0;
        Event::ALL.into_iter().filter(happens).collect()
    }

    /// Its seconds of downtime, unless they have no bound: writes may never resume, and nobody has
    /// said how long a repair takes.
    pub fn downtime(&self) -> Option<Interval> {
        (!self.is_endless(&Event::ALL)).then(|| self.total(Figure::Downtime))
    }

    /// Whether the downtime of these events has no bound.
    pub fn is_endless(&self, events: &[Event]) -> bool {
        self.rates.repair_time.is_none() && self.sum(Figure::DeadEnds, events).value > 0.0
    }

    /// A figure's sum over the year, with the 95% interval of the simulation's noise. Downtime is
    /// in seconds, and leaves out the outages that have no bound.
    pub fn total(&self, figure: Figure) -> Interval {
        self.sum(figure, &Event::ALL)
    }

    /// The part of that which comes from these events.
    pub fn sum(&self, figure: Figure, events: &[Event]) -> Interval {
        self.sum_among(figure, events, 1)
    }

    /// The same, wide enough that so many `intervals` hold all at once.
    pub fn sum_among(&self, figure: Figure, events: &[Event], intervals: usize) -> Interval {
        let (mut certain, mut samples) = (0.0, Vec::new());
        for stratum in self.strata.iter().filter(|stratum| events.contains(&stratum.event)) {
            match stratum.certain(figure) {
                Some(value) => certain += stratum.per_year * value as f64,
                None => samples.push((stratum, stratum.sample(figure))),
            }
        }
        let terms = samples.iter().map(|(stratum, sample)| {
            let is_nil = sample.moments.nonzero() == 0;
            let unseen = if is_nil { self.unseen(figure, stratum.event) } else { 0 };
            (stratum.per_year, sample, unseen as f64)
        });
        let sampled = Interval::of_sum_among(&terms.collect::<Vec<_>>(), intervals);
        sampled.map(|sum| (sum + certain) / figure.scale())
    }

    /// A cost that some stratum never showed may still come up there, as large as another's worst.
    /// Downtime follows the length of an event, so only the same event's is a guide to that.
    fn unseen(&self, figure: Figure, event: Event) -> u64 {
        let alike =
            self.strata.iter().filter(|one| figure != Figure::Downtime || one.event == event);
        let runs = alike.flat_map(|stratum| &stratum.runs).filter(|run| !run.is_halted());
        let is_count = !matches!(figure, Figure::Downtime | Figure::LostWrites);
        runs.map(|run| run[figure]).fold(is_count.into(), u64::max)
    }

    /// What each seed by itself makes of [`Year::sum`]. Their mean estimates the same.
    pub fn per_seed(&self, figure: Figure, events: &[Event]) -> Vec<f64> {
        let of_seed = |place| {
            let strata = self.strata.iter().filter(|stratum| events.contains(&stratum.event));
            strata.map(|stratum| stratum.part_of_seed(place, figure)).sum::<f64>() / figure.scale()
        };
        (0..self.seeds.count).map(of_seed).collect()
    }

    /// A figure of these events in this year and in another of the same seeds, in pairs of
    /// millionths.
    pub fn paired(&self, after: &Year, figure: Figure, events: &[Event]) -> Paired {
        let [before, after] = [self, after].map(|year| year.per_seed(figure, events));
        let whole = |value: f64| Some((value * 1e6).round() as u64);
        before.into_iter().map(whole).zip(after.into_iter().map(whole)).collect()
    }
}
