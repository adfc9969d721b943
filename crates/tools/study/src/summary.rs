//! What some runs of one scenario add up to.

use std::borrow::Cow;
use std::collections::BTreeMap;

use failsim_core::Outcome;
use serde::{Deserialize, Serialize};

use crate::column::Column;
use crate::metric::Metric;
use crate::tally::{Statistics, Tally};

/// Some reasons, with the number of runs for each.
type Reasons = BTreeMap<Cow<'static, str>, u64>;

/// What some runs of one scenario add up to, in any order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    /// Each metric with its values.
    pub columns: Vec<(Column, Tally)>,
    /// How many runs there were.
    pub runs: u64,
    /// How many of them completed a failover.
    pub failed_over: u64,
    /// How many ended with no writes being acknowledged.
    pub never_recovered: u64,
    /// How many ended without the data from before the run.
    pub emptied: u64,
    /// The rules that kept runs from recovering.
    pub obstacles: Reasons,
    /// Why scripted faults had no effect, by their place in the scenario.
    pub idle_faults: BTreeMap<usize, Reasons>,
}

impl Summary {
    /// The summary of no runs.
    pub fn new(metrics: &[Metric]) -> Summary {
        let columns = metrics.iter().map(|metric| (metric.column.clone(), Tally::default()));
        Summary { columns: columns.collect(), ..Summary::default() }
    }

    /// Adds one run. The metrics must be those that it was made with.
    #[inline]
    pub fn add(&mut self, metrics: &[Metric], outcome: &Outcome) {
        self.runs += 1;
        self.failed_over += u64::from(outcome.real_failovers + outcome.false_failovers > 0);
        self.never_recovered += u64::from(!outcome.recovered);
        self.emptied += u64::from(outcome.write_totals.is_some_and(|totals| totals.emptied));
        for (metric, (_, tally)) in metrics.iter().zip(&mut self.columns) {
            if let Some(value) = metric.of(outcome) {
                tally.add(value);
            }
        }
        if let Some(rule) = outcome.obstacle {
            count(&mut self.obstacles, [(rule.into(), 1)]);
        }
        for fault in &outcome.idle_faults {
            count(self.idle_faults.entry(fault.index).or_default(), [(fault.reason.into(), 1)]);
        }
    }

    /// Adds the runs of another summary of the same metrics.
    pub fn merge(&mut self, other: Summary) {
        self.runs += other.runs;
        self.failed_over += other.failed_over;
        self.never_recovered += other.never_recovered;
        self.emptied += other.emptied;
        for ((_, tally), (_, more)) in self.columns.iter_mut().zip(&other.columns) {
            tally.merge(more);
        }
        count(&mut self.obstacles, other.obstacles);
        for (index, reasons) in other.idle_faults {
            count(self.idle_faults.entry(index).or_default(), reasons);
        }
    }

    /// Each metric with its statistics, unless no run has a value for it.
    pub fn statistics(&self) -> impl Iterator<Item = (&Column, Option<Statistics>)> {
        self.columns.iter().map(|(column, tally)| (column, tally.statistics(&column.unit)))
    }

    /// The statistics of the metric with this name.
    pub fn of(&self, name: &str) -> Option<Statistics> {
        let (column, tally) = self.columns.iter().find(|(column, _)| column.name == name)?;
        tally.statistics(&column.unit)
    }
}

fn count(reasons: &mut Reasons, more: impl IntoIterator<Item = (Cow<'static, str>, u64)>) {
    more.into_iter().for_each(|(reason, runs)| *reasons.entry(reason).or_default() += runs);
}
