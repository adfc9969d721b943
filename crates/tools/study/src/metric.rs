//! The figures that are reported of a run.

use failsim_core::{ClientOutcome, Outcome, Problem, Reconciled, Scenario, Time};

use self::Dimension::{Count, Duration, Writes};
use crate::column::{Column, Unit};
use crate::quantity::Quantity::{self, *};

/// What the values of a metric are made of.
#[derive(Clone, Copy, Debug)]
enum Dimension {
    Count,
    Writes,
    Duration,
}

type RunReader = fn(&Outcome) -> Option<u64>;
type ClientReader = fn(&ClientOutcome) -> Option<u64>;
/// A quantity with its name, its dimension, and how to read it.
type Definition<Reader> = (Quantity, &'static str, Dimension, Reader);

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
    /// What it measures.
    pub quantity: Quantity,
    dimension: Dimension,
    source: Source,
}

fn micros(time: Time) -> u64 {
    time.as_micros().unsigned_abs()
}

const OF_RUN: [Definition<RunReader>; 13] = [
    (RealFailovers, "real_failovers", Count, |run| Some(run.real_failovers)),
    (FalseFailovers, "false_failovers", Count, |run| Some(run.false_failovers)),
    (Outage, "outage", Duration, |run| run.outage.map(micros)),
    (Unavailable, "unavailable", Duration, |run| Some(micros(run.unavailable))),
    (TwoPrimaries, "two_primaries", Duration, |run| Some(micros(run.two_primaries))),
    (LostWrites, "lost_writes", Writes, |run| Some(run.write_totals?.lost())),
    (UnreplicatedWrites, "unreplicated_writes", Writes, |run| Some(run.write_totals?.unreplicated)),
    (SplitWrites, "split_writes", Writes, |run| Some(run.write_totals?.split)),
    (WipedWrites, "wiped_writes", Writes, |run| Some(run.write_totals?.wiped)),
    (CrashLostWrites, "crash_lost_writes", Writes, |run| Some(run.write_totals?.crash_lost)),
    (AcknowledgedWrites, "acknowledged_writes", Writes, |run| Some(run.acknowledged_writes)),
    (MemoryBytes, "memory_bytes", Count, |run| Some(run.memory_bytes)),
    (Messages, "messages", Count, |run| Some(run.messages)),
];

fn reconciled(run: &Outcome) -> Option<Reconciled> {
    Some(run.write_totals?.reconciled)
}

/// Reported only where a scenario names a reconciler or keys.
const OF_RECONCILER: [Definition<RunReader>; 5] = [
    (RecoveredWrites, "recovered_writes", Writes, |run| Some(reconciled(run)?.recovered)),
    (OverwrittenWrites, "overwritten_writes", Writes, |run| Some(reconciled(run)?.overwritten)),
    (UndoneWrites, "undone_writes", Writes, |run| Some(reconciled(run)?.undone)),
    (ConflictingWrites, "conflicting_writes", Writes, |run| Some(reconciled(run)?.conflicting)),
    (ResurrectedItems, "resurrected_items", Count, |run| Some(reconciled(run)?.resurrected_items)),
];

const OF_CLIENT: [Definition<ClientReader>; 4] = [
    (LostWrites, "lost_writes", Writes, |client| client.lost_writes),
    (LongestOutage, "longest_outage", Duration, |client| Some(micros(client.longest_outage))),
    (WriteLatency, "write_latency", Duration, |client| client.write_latency.map(micros)),
    (FirstWriteOnNewPrimary, "first_write_on_new_primary", Duration, |client| {
        client.first_write_on_new_primary.map(micros)
    }),
];

impl Metric {
    /// Every metric of a scenario: those of the run, then those of each client.
    pub fn all(scenario: &Scenario) -> Vec<Metric> {
        Metric::list(scenario, scenario.is_keyed)
    }

    fn list(scenario: &Scenario, is_keyed: bool) -> Vec<Metric> {
        let (step, name) = scenario.time_unit();
        let unit = |dimension| match dimension {
            Count | Writes => Unit::Count,
            Duration => Unit::Time { step: micros(step), name: name.into() },
        };
        let metric = |quantity, name, dimension, source| Metric {
            column: Column { name, unit: unit(dimension) },
            quantity,
            dimension,
            source,
        };
        let of_run = OF_RUN.into_iter().chain(OF_RECONCILER.into_iter().filter(|_| is_keyed));
        let of_run = of_run.map(|(quantity, name, dimension, read)| {
            metric(quantity, name.into(), dimension, Source::Run(read))
        });
        let clients = scenario.layout().client_names().iter().enumerate();
        let of_clients = clients.flat_map(|(index, client)| {
            OF_CLIENT.map(|(quantity, name, dimension, read)| {
                metric(quantity, format!("{client}.{name}"), dimension, Source::Client(index, read))
            })
        });
        of_run.chain(of_clients).collect()
    }

    /// The share of runs that never recover, which [`Metric::all`] leaves out.
    pub fn never_recovered() -> Metric {
        Metric {
            column: Column { name: "never_recovered".into(), unit: Unit::Share },
            quantity: NeverRecovered,
            dimension: Count,
            source: Source::Run(|run| Some((!run.recovered).into())),
        }
    }

    /// The metric of this name: one of [`Metric::all`], one of a keyed scenario, or `never_recovered`.
    ///
    /// # Errors
    /// If there is none.
    pub fn named(scenario: &Scenario, name: &str) -> Result<Metric, Problem> {
        let mut all = Metric::list(scenario, true);
        all.push(Metric::never_recovered());
        let found =
            all.iter().find(|metric| metric.column.name.eq_ignore_ascii_case(name)).cloned();
        found.ok_or_else(|| Problem::unknown("metric", name, all.iter().map(|m| &m.column.name)))
    }

    /// The same column with no value in any run, for a figure that was not measured.
    #[must_use]
    pub fn blank(self) -> Metric {
        let source = match self.source {
            Source::Run(_) => Source::Run(|_| None),
            Source::Client(index, _) => Source::Client(index, |_| None),
        };
        Metric { source, ..self }
    }

    /// The index of the client that it measures, unless it measures the whole run.
    pub fn client(&self) -> Option<usize> {
        match self.source {
            Source::Run(_) => None,
            Source::Client(index, _) => Some(index),
        }
    }

    /// The most that one run could cost: its whole length, all of its writes, or one event. It
    /// bounds the mean of a metric that was zero in every run.
    pub fn ceiling(&self, scenario: &Scenario) -> u64 {
        match self.dimension {
            Duration => micros(scenario.duration),
            Writes => scenario.writes_due(),
            Count => 1,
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

impl Column {
    /// What it measures, and the name of the client if it is one client's. A saved shard holds only
    /// the columns of its metrics, so this looks the name up.
    pub fn quantity(&self) -> Option<(Quantity, Option<&str>)> {
        fn find<R>(definitions: &[Definition<R>], name: &str) -> Option<Quantity> {
            definitions.iter().find(|(_, known, ..)| *known == name).map(|(quantity, ..)| *quantity)
        }
        if let Some((client, name)) = self.name.rsplit_once('.') {
            return Some((find(&OF_CLIENT, name)?, Some(client)));
        }
        let quantity = find(&OF_RUN, &self.name).or_else(|| find(&OF_RECONCILER, &self.name));
        let never = (*self == Metric::never_recovered().column).then_some(NeverRecovered);
        Some((quantity.or(never)?, None))
    }
}
