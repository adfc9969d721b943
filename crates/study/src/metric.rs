//! The figures that are reported of a run.

use failsim_core::{ClientOutcome, Fate, Outcome, Scenario, Time};

/// How the whole numbers of a metric are to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// As they are.
    Count,
    /// As microseconds, to be shown in multiples of `step`.
    Time {
        /// One unit.
        step: Time,
        /// Its name.
        name: &'static str,
    },
}

impl Unit {
    /// A value in this unit.
    pub fn scale(self, value: f64) -> f64 {
        match self {
            Unit::Count => value,
            Unit::Time { step, .. } => value / step.as_micros() as f64,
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
    /// The column's name.
    pub name: String,
    /// Its unit.
    pub unit: Unit,
    source: Source,
}

fn micros(time: Time) -> u64 {
    time.as_micros().unsigned_abs()
}

/// Name, whether it is a time, and how to read it.
const OF_RUN: [(&str, bool, RunReader); 12] = [
    ("real_failovers", false, |run| Some(run.real_failovers)),
    ("false_failovers", false, |run| Some(run.false_failovers)),
    ("outage", true, |run| run.outage.map(micros)),
    ("unavailable", true, |run| Some(micros(run.unavailable))),
    ("lost_writes", false, |run| run.fate.as_ref().map(Fate::lost)),
    ("unreplicated_writes", false, |run| run.fate.map(|fate| fate.unreplicated)),
    ("split_writes", false, |run| run.fate.map(|fate| fate.split)),
    ("wiped_writes", false, |run| run.fate.map(|fate| fate.wiped)),
    ("crash_lost_writes", false, |run| run.fate.map(|fate| fate.crash_lost)),
    ("acknowledged_writes", false, |run| Some(run.acknowledged_writes)),
    ("memory_bytes", false, |run| Some(run.memory_bytes)),
    ("messages", false, |run| Some(run.messages)),
];

const OF_CLIENT: [(&str, bool, ClientReader); 3] = [
    ("lost_writes", false, |client| client.lost_writes),
    ("longest_outage", true, |client| Some(micros(client.longest_outage))),
    ("first_write_on_new_primary", true, |client| client.first_write_on_new_primary.map(micros)),
];

impl Metric {
    /// Every metric of a scenario: those of the run, then those of each client.
    pub fn all(scenario: &Scenario) -> Vec<Metric> {
        let (step, name) = scenario.time_unit();
        let unit = |is_time| if is_time { Unit::Time { step, name } } else { Unit::Count };
        let of_run = OF_RUN.map(|(name, is_time, read)| Metric {
            name: name.into(),
            unit: unit(is_time),
            source: Source::Run(read),
        });
        let clients = scenario.layout().client_names().iter().enumerate();
        let of_clients = clients.flat_map(|(index, client)| {
            OF_CLIENT.map(|(name, is_time, read)| Metric {
                name: format!("{client}.{name}"),
                unit: unit(is_time),
                source: Source::Client(index, read),
            })
        });
        of_run.into_iter().chain(of_clients).collect()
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
