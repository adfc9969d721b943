//! What one case of a fault costs over its runs.

use std::cmp::Reverse;

use failsim_core::{IdleFault, Outcome, Scenario, ScenarioError, Time};
use failsim_study::{Metric, Seeds, Statistics, Summary};

use crate::fault_scenario::FaultScenario;
use crate::simulator::FaultSimulator;

/// How often a rare outcome must be seen for its share to mean something.
const SIGHTINGS: u64 = 12;
/// The most runs that are played to see a rare outcome often enough.
pub const MAX_RUNS_FOR_RARE: u64 = 4000;

/// What is measured of a fault, from the least grave to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Measure {
    /// The share of runs that fail over.
    Failover,
    /// The outage at the p99.
    WorstOutage,
    /// The lost writes at the p99.
    WorstLoss,
    /// The median outage.
    Outage,
    /// The median of lost writes.
    Loss,
    /// The mean of lost writes. Unlike a quantile, it does not leap between two peaks.
    MeanLoss,
    /// The mean number of failovers of a live primary.
    NeedlessFailovers,
    /// The share of runs that lose all data.
    Emptied,
    /// The share of runs in which writes never resume.
    NeverRecovers,
}

impl Measure {
    /// Those that every fault reports, in the order of the columns of JSON and CSV.
    pub const ALL: [Measure; 8] = [
        Measure::Failover,
        Measure::Outage,
        Measure::WorstOutage,
        Measure::Loss,
        Measure::WorstLoss,
        Measure::Emptied,
        Measure::NeverRecovers,
        Measure::NeedlessFailovers,
    ];

    /// Whether it counts losses of all data or endless outages.
    pub fn is_grave(self) -> bool {
        self >= Measure::Emptied
    }

    /// The name of its figure in JSON and CSV.
    pub fn key(self) -> &'static str {
        match self {
            Measure::Failover => "failover_share",
            Measure::NeedlessFailovers => "false_failovers_mean",
            Measure::WorstOutage => "outage_p99_ms",
            Measure::Outage => "outage_median_ms",
            Measure::WorstLoss => "lost_writes_p99",
            Measure::Loss => "lost_writes_median",
            Measure::MeanLoss => "lost_writes_mean",
            Measure::Emptied => "emptied_share",
            Measure::NeverRecovers => "never_recovers_share",
        }
    }
}

/// What one case of a fault has cost over its runs.
#[derive(Clone, Default)]
pub struct Cost {
    /// The counts of all runs.
    pub all: Summary,
    /// Outage, lost writes and needless failovers, of the runs that recovered.
    recovered: Summary,
    /// The run that did most harm.
    pub worst: RunCost,
    /// The one with the longest outage.
    pub longest: RunCost,
    /// The runs that recovered, but in which the fault waited in vain for a node to be ready.
    pub unfinished: u64,
}

/// What one run cost. Runs are ordered by the harm that they did. Of equals, the first is the
/// worst.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunCost {
    /// Whether writes never resumed.
    pub never_recovers: bool,
    emptied: bool,
    lost_writes: u64,
    /// Its longest outage.
    pub outage: Time,
    /// Its seed.
    pub seed: Reverse<u64>,
    /// How long it was played.
    pub length: Time,
}

impl RunCost {
    fn of(outcome: &Outcome) -> RunCost {
        let totals = outcome.write_totals.unwrap_or_default();
        RunCost {
            never_recovers: !outcome.recovered,
            emptied: totals.emptied,
            lost_writes: totals.lost(),
            outage: outcome.clients[0].longest_outage,
            seed: Reverse(outcome.seed),
            length: outcome.length,
        }
    }
}

impl Cost {
    pub(crate) fn of(fault: &FaultScenario, seeds: Seeds) -> Result<Cost, ScenarioError> {
        let scenario = Scenario::new(&fault.document)?;
        let outage = format!("{}.longest_outage", scenario.layout().client_names()[0]);
        let metrics =
            [&outage, "lost_writes", "false_failovers"].map(|name| Metric::named(&scenario, name));
        let metrics = metrics
            .into_iter()
            .collect::<Result<Vec<_>, _>>()
            .map_err(|problem| fault.document.locate(problem))?;
        let mut cost = Cost { recovered: Summary::new(&metrics), ..Cost::default() };
        let mut simulator = FaultSimulator::new(fault)?;
        for outcome in seeds.iter().map(|seed| simulator.run(seed)) {
            let run = RunCost::of(&outcome);
            cost.worst = cost.worst.max(run);
            cost.longest = cost.longest.max(RunCost { emptied: false, lost_writes: 0, ..run });
            cost.all.add(&[], &outcome);
            if outcome.recovered {
                cost.recovered.add(&metrics, &outcome);
                let mut reasons = outcome.idle_faults.iter().map(|fault| fault.reason);
                cost.unfinished += u64::from(reasons.any(|reason| reason == IdleFault::UNFINISHED));
            }
        }
        Ok(cost)
    }

    pub(crate) fn merge(&mut self, more: Cost) {
        if self.all.runs == 0 {
            *self = more;
            return;
        }
        (self.worst, self.longest) = (self.worst.max(more.worst), self.longest.max(more.longest));
        self.unfinished += more.unfinished;
        self.all.merge(more.all);
        self.recovered.merge(more.recovered);
    }

    /// The rule that blocked most of the runs that never recovered.
    pub fn obstacle(&self) -> Option<&str> {
        self.all.obstacles.iter().max_by_key(|(_, count)| **count).map(|(rule, _)| rule.as_ref())
    }

    /// How many runs had the outcome that a share counts.
    pub fn count(&self, measure: Measure) -> Option<u64> {
        match measure {
            Measure::Failover => Some(self.all.failed_over),
            Measure::Emptied => Some(self.all.emptied),
            Measure::NeverRecovers => Some(self.all.never_recovered),
            _ => None,
        }
    }

    /// How many runs it takes for a rare loss of all data, or a rare run that never recovers, to be
    /// seen so often that its share means something and a cure can show. Zero if neither is rare.
    pub fn runs_for_rare(&self) -> u64 {
        let counts = [self.all.emptied, self.all.never_recovered].into_iter();
        let rarest = counts.filter(|count| (1..self.all.runs).contains(count)).min();
        rarest.map_or(0, |count| (self.all.runs * SIGHTINGS).div_ceil(count).min(MAX_RUNS_FOR_RARE))
    }

    fn column(measure: Measure) -> Option<usize> {
        match measure {
            Measure::Outage | Measure::WorstOutage => Some(0),
            Measure::Loss | Measure::MeanLoss | Measure::WorstLoss => Some(1),
            Measure::NeedlessFailovers => Some(2),
            _ => None,
        }
    }

    /// The distribution behind a measure, among the runs that recovered.
    pub fn statistics(&self, measure: Measure) -> Option<Statistics> {
        let (column, tally) = self.recovered.columns.get(Cost::column(measure)?)?;
        tally.statistics(&column.unit)
    }

    /// How many of the runs that recovered had more of a measure than `limit`.
    pub fn runs_over(&self, measure: Measure, limit: f64) -> u64 {
        let columns = Cost::column(measure).and_then(|index| self.recovered.columns.get(index));
        let counts = columns.into_iter().flat_map(|(column, tally)| tally.counts(&column.unit));
        counts.filter(|&(value, _)| value > limit).map(|(_, runs)| runs).sum()
    }

    /// The figure, unless the runs that never recover, or lose everything, reach down to its rank.
    pub fn figure(&self, measure: Measure) -> Option<f64> {
        let share = |count: u64| count as f64 / self.all.runs as f64;
        let below = |beyond: u64, rank: f64| {
            self.statistics(measure).filter(|_| share(beyond) <= 1.0 - rank)
        };
        match measure {
            Measure::WorstOutage => below(self.all.never_recovered, 0.99).map(|all| all.p99),
            Measure::Outage => below(self.all.never_recovered, 0.5).map(|all| all.median),
            Measure::WorstLoss => below(self.all.emptied, 0.99).map(|all| all.p99),
            Measure::Loss => below(self.all.emptied, 0.5).map(|all| all.median),
            Measure::MeanLoss => below(self.all.emptied, 0.5).map(|all| all.mean),
            Measure::NeedlessFailovers => self.statistics(measure).map(|all| all.mean),
            Measure::Failover | Measure::Emptied | Measure::NeverRecovers => {
                self.count(measure).map(share)
            }
        }
    }
}
