//! An average year on both sides, with the same events.

use failsim_availability::{Event, Figure, Rates, Year};
use failsim_catalogue::Cluster;
use failsim_core::ScenarioError;
use failsim_study::{Seeds, Shift};

use crate::figure::tolerance;
use crate::judge::Judge;

/// Less downtime than this in a year matters to nobody.
const LEAST_SECONDS: f64 = 5.0;
/// The runs of a year that say little of its downtime: they have no end, or were cut short.
const HALTS: [Figure; 2] = [Figure::DeadEnds, Figure::StuckUpgrades];

pub(crate) struct Years {
    pub(crate) sides: [Year; 2],
    pub(crate) rates: Rates,
    /// The side without zones, if the other has them.
    pub(crate) lacks_zones: Option<usize>,
    /// The clear changes of downtime, in seconds. That of the whole year has no event, and is first.
    pub(crate) changes: Vec<(Option<Event>, Shift)>,
    /// Whether they count toward the verdict.
    pub(crate) do_count: bool,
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
        let tests = judge.weighted(Event::ALL.len() + 1);
        for count in judge.looks().into_iter().filter(|&count| count >= runs) {
            years.sides.iter_mut().try_for_each(|year| year.extend(count, threads, quietly))?;
            let all = [None].into_iter().chain(years.sides[1].events().into_iter().map(Some));
            years.changes =
                all.filter_map(|event| Some((event, years.shift(event, tests)?))).collect();
            if years.changes.iter().all(|(_, shift)| shift.is_clear) {
                break;
            }
        }
        years.changes.retain(|(_, shift)| shift.is_clear);
        Ok(years)
    }

    /// How the downtime of an event, or else of all, has moved, if that is enough to matter.
    fn shift(&self, event: Option<Event>, tests: usize) -> Option<Shift> {
        let events = event.as_ref().map_or(&Event::ALL[..], std::slice::from_ref);
        // A repair time makes an endless outage one of known length.
        let halts = &HALTS[usize::from(self.rates.repair_time.is_some())..];
        let is_halted = |year: &Year| halts.iter().any(|&halt| year.sum(halt, events).value > 0.0);
        if self.sides.iter().any(is_halted) {
            return None;
        }
        let [old, new] = &self.sides;
        let [before, after] = [old, new].map(|year| year.sum(Figure::Downtime, events).value);
        let change = old.paired_downtime(new, events).change(tests);
        let is_clear = change.is_some_and(|change| change.is_clear());
        let shift = Shift { before, after, is_clear, runs: new.seeds().count };
        ((after - before).abs() > tolerance([before, after], LEAST_SECONDS)).then_some(shift)
    }

    /// How many of its figures that count are clearly worse, or else clearly better.
    pub(crate) fn count(&self, is_worse: bool) -> usize {
        let changes = self.changes.iter().filter(|_| self.do_count);
        changes.filter(|(_, shift)| (shift.after > shift.before) == is_worse).count()
    }
}
