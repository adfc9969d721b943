//! The figures that are reported of a run.

use std::fmt;

use failsim_core::{ClientOutcome, Outcome, Problem, Scenario, Time, WriteTotals};
use serde::{Deserialize, Serialize};

/// How the whole numbers of a metric are to be read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// As they are.
    Count,
    /// As 1 for yes and 0 for no, so that their mean is a share of runs.
    Share,
    /// As microseconds, to be shown in multiples of `step`.
    Time {
        /// The microseconds in one unit.
        step: u64,
        /// Its name.
        name: String,
    },
}

impl Unit {
    /// How many of the whole numbers make one unit.
    pub fn step(&self) -> u64 {
        match self {
            Unit::Count | Unit::Share => 1,
            Unit::Time { step, .. } => *step,
        }
    }

    /// A value in this unit.
    pub fn scale(&self, value: f64) -> f64 {
        value / self.step() as f64
    }
}

/// What a metric is called, and how it is read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its unit.
    pub unit: Unit,
}

/// The name, and the unit if it has one.
impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.unit {
            Unit::Count | Unit::Share => f.write_str(&self.name),
            Unit::Time { name: unit, .. } => write!(f, "{} ({unit})", self.name),
        }
    }
}

type RunReader = fn(&Outcome) -> Option<u64>;
type ClientReader = fn(&ClientOutcome) -> Option<u64>;

#[derive(Clone, Copy, Debug)]
enum Source {
    Run(RunReader),
    Client(usize, ClientReader),
}

/// One column of the results.
#[derive(Clone, Debug)]
pub struct Metric {
    /// Its name and unit.
    pub column: Column,
    source: Source,
}

fn micros(time: Time) -> u64 {
    time.as_micros().unsigned_abs()
}

/// Name, whether it is a time, and how to read it.
const OF_RUN: [(&str, bool, RunReader); 13] = [
    ("real_failovers", false, |run| Some(run.real_failovers)),
    ("false_failovers", false, |run| Some(run.false_failovers)),
    ("outage", true, |run| run.outage.map(micros)),
    ("unavailable", true, |run| Some(micros(run.unavailable))),
    ("two_primaries", true, |run| Some(micros(run.two_primaries))),
    ("lost_writes", false, |run| run.write_totals.as_ref().map(WriteTotals::lost)),
    ("unreplicated_writes", false, |run| run.write_totals.map(|totals| totals.unreplicated)),
    ("split_writes", false, |run| run.write_totals.map(|totals| totals.split)),
    ("wiped_writes", false, |run| run.write_totals.map(|totals| totals.wiped)),
    ("crash_lost_writes", false, |run| run.write_totals.map(|totals| totals.crash_lost)),
    ("acknowledged_writes", false, |run| Some(run.acknowledged_writes)),
    ("memory_bytes", false, |run| Some(run.memory_bytes)),
    ("messages", false, |run| Some(run.messages)),
];

const OF_KEYS: [(&str, bool, RunReader); 5] = [
    ("recovered_writes", false, |run| run.write_totals.map(|totals| totals.reconciled.recovered)),
    ("overwritten_writes", false, |run| {
        run.write_totals.map(|totals| totals.reconciled.overwritten)
    }),
    ("undone_writes", false, |run| run.write_totals.map(|totals| totals.reconciled.undone)),
    ("conflicting_writes", false, |run| {
        run.write_totals.map(|totals| totals.reconciled.conflicting)
    }),
    ("resurrected_items", false, |run| {
        run.write_totals.map(|totals| totals.reconciled.resurrected_items)
    }),
];

const OF_CLIENT: [(&str, bool, ClientReader); 4] = [
    ("lost_writes", false, |client| client.lost_writes),
    ("longest_outage", true, |client| Some(micros(client.longest_outage))),
    ("write_latency", true, |client| client.write_latency.map(micros)),
    ("first_write_on_new_primary", true, |client| client.first_write_on_new_primary.map(micros)),
];

impl Metric {
    /// Every metric of a scenario: those of the run, then those of each client.
    pub fn all(scenario: &Scenario) -> Vec<Metric> {
        Metric::list(scenario, scenario.is_keyed)
    }

    fn list(scenario: &Scenario, is_keyed: bool) -> Vec<Metric> {
        let (step, name) = scenario.time_unit();
        let unit = |is_time| {
            if is_time { Unit::Time { step: micros(step), name: name.into() } } else { Unit::Count }
        };
        let of_keys = OF_KEYS.into_iter().filter(|_| is_keyed);
        let of_run = OF_RUN.into_iter().chain(of_keys).map(|(name, is_time, read)| Metric {
            column: Column { name: name.into(), unit: unit(is_time) },
            source: Source::Run(read),
        });
        let clients = scenario.layout().client_names().iter().enumerate();
        let of_clients = clients.flat_map(|(index, client)| {
            OF_CLIENT.map(|(name, is_time, read)| Metric {
                column: Column { name: format!("{client}.{name}"), unit: unit(is_time) },
                source: Source::Client(index, read),
            })
        });
        of_run.chain(of_clients).collect()
    }

    /// The metric of this name: one of [`Metric::all`], one of a keyed scenario, or `never_recovered`.
    ///
    /// # Errors
    /// If there is none.
    pub fn named(scenario: &Scenario, name: &str) -> Result<Metric, Problem> {
        let mut all = Metric::list(scenario, true);
        all.push(Metric {
            column: Column { name: "never_recovered".into(), unit: Unit::Share },
            source: Source::Run(|run| Some((!run.recovered).into())),
        });
        let found =
            all.iter().find(|metric| metric.column.name.eq_ignore_ascii_case(name)).cloned();
        found.ok_or_else(|| Problem::unknown("metric", name, all.iter().map(|m| &m.column.name)))
    }

    /// The same column with no value in any run, for a figure that was not measured.
    #[must_use]
    pub fn blank(self) -> Metric {
        Metric { source: Source::Run(|_| None), ..self }
    }

    /// What a run is taken to cost at most if none was seen to cost anything: the whole run, every
    /// write, or one event.
    pub fn ceiling(&self, scenario: &Scenario) -> u64 {
        match self.column.unit {
            Unit::Time { .. } => micros(scenario.duration),
            _ if self.column.name.ends_with("_writes") => scenario.writes_due(),
            _ => 1,
        }
    }

    /// Its value in a run, unless the thing never happened.
    #[inline]
    pub fn of(&self, outcome: &Outcome) -> Option<u64> {
        match self.source {
            Source::Run(read) => read(outcome),
            Source::Client(index, read) => read(&outcome.clients[index]),
        }
    }
}
