//! What one case of a fault costs over its runs.

use std::cmp::Reverse;

use failsim_core::{Document, Outcome, Scenario, ScenarioError, Time};
use failsim_study::{Metric, Seeds, Statistics, Summary};

use super::player::Player;

const TELLING_COUNT: u64 = 12;
pub(crate) const MOST_TELLING_RUNS: u64 = 4000;

/// A kind of harm, from the least to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Harm {
    Failover,
    WorstOutage,
    WorstLoss,
    Outage,
    Loss,
    NeedlessFailovers,
    Emptied,
    NeverRecovers,
}

impl Harm {
    pub(crate) const ALL: [Harm; 8] = [
        Harm::Failover,
        Harm::Outage,
        Harm::WorstOutage,
        Harm::Loss,
        Harm::WorstLoss,
        Harm::Emptied,
        Harm::NeverRecovers,
        Harm::NeedlessFailovers,
    ];

    pub(crate) fn is_grave(self) -> bool {
        self >= Harm::Emptied
    }

    /// The name of its figure in JSON and CSV.
    pub(crate) fn key(self) -> &'static str {
        match self {
            Harm::Failover => "failover_share",
            Harm::NeedlessFailovers => "false_failovers_mean",
            Harm::WorstOutage => "outage_p99_ms",
            Harm::Outage => "outage_median_ms",
            Harm::WorstLoss => "lost_writes_p99",
            Harm::Loss => "lost_writes_median",
            Harm::Emptied => "emptied_share",
            Harm::NeverRecovers => "never_recovers_share",
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Cost {
    /// The counts of all runs.
    pub(crate) all: Summary,
    /// Outage, lost writes and needless failovers, of the runs that recovered.
    recovered: Summary,
    /// The run that lost most, and the one with the longest outage.
    pub(crate) worst: Badness,
    pub(crate) longest: Badness,
}

/// Orders runs by the harm that they did. Of equals, the first is the worst.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Badness {
    pub(crate) never_recovers: bool,
    emptied: bool,
    lost_writes: u64,
    outage: Time,
    pub(crate) seed: Reverse<u64>,
    pub(crate) length: Time,
}

impl Badness {
    fn of(outcome: &Outcome) -> Badness {
        let totals = outcome.write_totals.unwrap_or_default();
        Badness {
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
    pub(super) fn of(staged: &Document, seeds: Seeds) -> Result<Cost, ScenarioError> {
        let scenario = Scenario::new(staged)?;
        let outage = format!("{}.longest_outage", scenario.layout().client_names()[0]);
        let metrics =
            [&outage, "lost_writes", "false_failovers"].map(|name| Metric::named(&scenario, name));
        let metrics = metrics
            .into_iter()
            .collect::<Result<Vec<_>, _>>()
            .map_err(|problem| staged.locate(problem))?;
        let mut cost = Cost { recovered: Summary::new(&metrics), ..Cost::default() };
        let mut player = Player::new(staged)?;
        for outcome in seeds.iter().map(|seed| player.run(seed)) {
            let badness = Badness::of(&outcome);
            cost.worst = cost.worst.max(badness);
            cost.longest = cost.longest.max(Badness { emptied: false, lost_writes: 0, ..badness });
            cost.all.add(&[], &outcome);
            if outcome.recovered {
                cost.recovered.add(&metrics, &outcome);
            }
        }
        Ok(cost)
    }

    pub(super) fn merge(&mut self, more: Cost) {
        if self.all.runs == 0 {
            *self = more;
            return;
        }
        (self.worst, self.longest) = (self.worst.max(more.worst), self.longest.max(more.longest));
        self.all.merge(more.all);
        self.recovered.merge(more.recovered);
    }

    /// The rule that blocked most of the runs that never recovered.
    pub(crate) fn obstacle(&self) -> Option<&str> {
        self.all.obstacles.iter().max_by_key(|(_, count)| **count).map(|(rule, _)| rule.as_ref())
    }

    /// How many runs had a harm that is told as a share.
    pub(crate) fn count(&self, harm: Harm) -> Option<u64> {
        match harm {
            Harm::Failover => Some(self.all.failed_over),
            Harm::Emptied => Some(self.all.emptied),
            Harm::NeverRecovers => Some(self.all.never_recovered),
            _ => None,
        }
    }

    /// How many runs it takes for a rare loss of all data, or a rare run that never recovers, to be seen
    /// so often that its share means something and a cure can show. Zero if neither is rare.
    pub(crate) fn telling_runs(&self) -> u64 {
        let counts = [self.all.emptied, self.all.never_recovered].into_iter();
        let rarest = counts.filter(|count| (1..self.all.runs).contains(count)).min();
        rarest.map_or(0, |count| {
            (self.all.runs * TELLING_COUNT).div_ceil(count).min(MOST_TELLING_RUNS)
        })
    }

    fn column(harm: Harm) -> Option<usize> {
        match harm {
            Harm::Outage | Harm::WorstOutage => Some(0),
            Harm::Loss | Harm::WorstLoss => Some(1),
            Harm::NeedlessFailovers => Some(2),
            _ => None,
        }
    }

    pub(crate) fn statistics(&self, harm: Harm) -> Option<Statistics> {
        let (column, tally) = self.recovered.columns.get(Cost::column(harm)?)?;
        tally.statistics(&column.unit)
    }

    /// How many of the runs that recovered had more of a harm than `limit`.
    pub(crate) fn runs_over(&self, harm: Harm, limit: f64) -> u64 {
        let columns = Cost::column(harm).and_then(|index| self.recovered.columns.get(index));
        let counts = columns.into_iter().flat_map(|(column, tally)| tally.counts(&column.unit));
        counts.filter(|&(value, _)| value > limit).map(|(_, runs)| runs).sum()
    }

    /// The figure, unless the runs that never recover, or lose everything, reach down to its rank.
    pub(crate) fn figure(&self, harm: Harm) -> Option<f64> {
        let share = |count: u64| count as f64 / self.all.runs as f64;
        let below =
            |beyond: u64, rank: f64| self.statistics(harm).filter(|_| share(beyond) <= 1.0 - rank);
        match harm {
            Harm::WorstOutage => below(self.all.never_recovered, 0.99).map(|all| all.p99),
            Harm::Outage => below(self.all.never_recovered, 0.5).map(|all| all.median),
            Harm::WorstLoss => below(self.all.emptied, 0.99).map(|all| all.p99),
            Harm::Loss => below(self.all.emptied, 0.5).map(|all| all.median),
            Harm::NeedlessFailovers => self.statistics(harm).map(|all| all.mean),
            Harm::Failover | Harm::Emptied | Harm::NeverRecovers => self.count(harm).map(share),
        }
    }
}
