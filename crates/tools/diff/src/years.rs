//! An average year on both sides, with the same events.

use failsim_availability::{Event, Figure, Rates, Year};
use failsim_catalogue::Cluster;
use failsim_core::ScenarioError;
use failsim_study::{Seeds, Shift};

use crate::figure::tolerance;
use crate::judge::Judge;

/// Less downtime than this in a year matters to nobody.
const LEAST_SECONDS: f64 = 5.0;

pub(crate) struct Years {
    pub(crate) sides: [Year; 2],
    pub(crate) rates: Rates,
    /// The side without zones, if the other has them.
    pub(crate) lacks_zones: Option<usize>,
    /// The clear changes. That of the whole year's downtime is first.
    pub(crate) changes: Vec<YearlyChange>,
    /// Whether they count toward the verdict.
    pub(crate) do_count: bool,
}

/// A figure of the year that has moved: seconds of downtime, or a count of grave outcomes.
#[derive(Clone, Copy)]
pub(crate) struct YearlyChange {
    pub(crate) figure: Figure,
    /// There is none for the whole year.
    pub(crate) event: Option<Event>,
    pub(crate) shift: Shift,
}

impl YearlyChange {
    pub(crate) fn is_worse(&self) -> bool {
        self.shift.after > self.shift.before
    }
}

impl Years {
    pub(crate) fn play(
        clusters: [&Cluster; 2],
        rates: &Rates,
        judge: Judge,
        do_count: bool,
    ) -> Result<Years, ScenarioError> {
        // By itself, a cluster without zones loses none, and would seem the safer one for it.
        let mut rates = rates.clone();
        let zones = clusters.map(Cluster::has_zones);
        let lacks_zones = (zones[0] != zones[1]).then_some(usize::from(zones[0]));
        if lacks_zones.is_some() {
            rates.zone_losses_per_year = Some(rates.per_year(Event::ZoneLoss, true));
        }
        let (Judge { seed, runs, threads, .. }, quietly) = (judge, &|_, _| {});
        let seeds = Seeds { first: seed, count: runs };
        let play = |cluster| Year::play(cluster, &rates, seeds, threads, quietly);
        let old = play(clusters[0])?;
        let new =
            if clusters[0].is_same_as(clusters[1]) { old.clone() } else { play(clusters[1])? };

        let mut years =
            Years { sides: [old, new], rates, lacks_zones, changes: Vec::new(), do_count };
        let figures = years.figures();
        let tests = judge.weighted(figures.len());
        for count in judge.looks().into_iter().filter(|&count| count >= runs) {
            years.sides.iter_mut().try_for_each(|year| year.extend(count, threads, quietly))?;
            let changes = figures.iter().map(|&(figure, event)| years.change(figure, event, tests));
            years.changes = changes.flatten().collect();
            if years.changes.iter().all(|change| change.shift.is_clear) {
                break;
            }
        }
        years.changes.retain(|change| change.shift.is_clear);
        Ok(years)
    }

    /// What is compared. An outcome that has been given a price is part of the downtime.
    fn figures(&self) -> Vec<(Figure, Option<Event>)> {
        let figures = [Figure::Downtime].into_iter().chain(self.halts());
        let figures = figures.chain(self.rates.restore_time.is_none().then_some(Figure::Wipes));
        let events = self.sides[1].events();
        let of_events = |figure| events.iter().map(move |&event| (figure, Some(event)));
        [(Figure::Downtime, None)].into_iter().chain(figures.flat_map(of_events)).collect()
    }

    /// The outcomes that say little of the downtime: they have no end, or were cut short.
    fn halts(&self) -> impl Iterator<Item = Figure> {
        let endless = self.rates.repair_time.is_none().then_some(Figure::DeadEnds);
        endless.into_iter().chain([Figure::StuckUpgrades])
    }

    /// How a figure of an event, or else of all, has moved, if that is enough to matter.
    fn change(&self, figure: Figure, event: Option<Event>, tests: usize) -> Option<YearlyChange> {
        let events = event.as_ref().map_or(&Event::ALL[..], std::slice::from_ref);
        let is_halted = |year: &Year| self.halts().any(|halt| year.sum(halt, events).value > 0.0);
        let [old, new] = &self.sides;
        let [before, after] = [old, new].map(|year| year.sum(figure, events).value);
        let matters = match figure {
            Figure::Downtime if self.sides.iter().any(is_halted) => false,
            Figure::Downtime => (after - before).abs() > tolerance([before, after], LEAST_SECONDS),
            // Play ends early once these are common, so two rates of them cannot be told apart.
            _ => (before > 0.0) != (after > 0.0),
        };
        matters.then(|| {
            let change = old.paired(new, figure, events).change(tests);
            let is_clear = change.is_some_and(|change| change.is_clear());
            let shift = Shift { before, after, is_clear, runs: new.seeds().count };
            YearlyChange { figure, event, shift }
        })
    }

    /// How many of its figures are clearly worse, or else clearly better.
    pub(crate) fn count(&self, is_worse: bool) -> usize {
        self.changes.iter().filter(|change| change.is_worse() == is_worse).count()
    }
}
