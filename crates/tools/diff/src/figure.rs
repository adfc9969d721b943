//! What is compared of each run. More of any figure is worse.

use failsim_catalogue::{Failure, is_stuck};
use failsim_core::{Outcome, Time};
use failsim_report::{duration, percent, rounded};
use failsim_study::Statistic;

const MEDIAN: Statistic = Statistic::Quantile(0.5);
const P99: Statistic = Statistic::Quantile(0.99);

/// One thing that a run costs.
#[derive(Clone, Copy)]
pub(crate) struct Figure {
    pub(crate) name: &'static str,
    /// Its name in JSON and CSV.
    pub(crate) key: &'static str,
    pub(crate) unit: Unit,
    /// The key of a figure that makes this one needless to show, if it moves the same way.
    pub(crate) told_by: Option<&'static str>,
    /// It has no value where a graver figure tells what happened.
    pub(crate) read: fn(&Outcome) -> Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    /// 1 for a run with a grave outcome, and otherwise 0.
    Grave,
    Count,
    Writes,
    /// Microseconds without writes.
    Outage,
    /// Microseconds that a write takes.
    Latency,
}

const NEVER: Figure = Figure::new("never recovers", "never_recovers", Unit::Grave, |run| {
    Some((!run.recovered).into())
});
const EMPTIED: Figure =
    Figure::new("all data lost", "emptied", Unit::Grave, |run| Some(is_emptied(run).into()));
const STUCK: Figure =
    Figure::new("stuck", "stuck", Unit::Grave, |run| run.recovered.then(|| is_stuck(run).into()));
const NO_FAILOVER: Figure = Figure::new("no failover", "no_failover", Unit::Grave, |run| {
    run.recovered.then(|| (run.real_failovers + run.false_failovers == 0).into())
});
const NEEDLESS: Figure = Figure::new("needless failovers", "false_failovers", Unit::Count, |run| {
    is_complete(run).then_some(run.false_failovers)
});
/// For a fault that rightly brings one failover of a live primary.
const NEEDLESS_AFTER_ONE: Figure =
    Figure { read: |run| Some((NEEDLESS.read)(run)?.saturating_sub(1)), ..NEEDLESS };
const OUTAGE: Figure = Figure::new("outage", "outage", Unit::Outage, |run| {
    let outage = run.clients.first().map(|client| client.longest_outage).or(run.outage);
    outage.filter(|_| is_complete(run)).map(micros)
});
const DOWNTIME: Figure = Figure::new("downtime", "downtime", Unit::Outage, |run| {
    is_complete(run).then(|| micros(run.unavailable))
})
.told_by(OUTAGE);
const LOST: Figure = Figure::new("lost writes", "lost_writes", Unit::Writes, |run| {
    Some(run.write_totals.filter(|_| is_complete(run) && !is_emptied(run))?.lost())
});

/// A scenario's own run ends when its author says, and may have several clients and a reconciler.
const OF_OWN_FAULTS: [Figure; 11] = [
    Figure { name: "not recovered at the end", ..NEVER },
    EMPTIED,
    STUCK,
    NEEDLESS,
    OUTAGE,
    DOWNTIME,
    Figure::new("other clients' outage", "other_clients_outage", Unit::Outage, |run| {
        let outages = run.clients.iter().skip(1).map(|client| micros(client.longest_outage));
        outages.max().filter(|_| is_complete(run))
    })
    .told_by(OUTAGE),
    LOST,
    Figure::new("conflicting writes", "conflicting_writes", Unit::Writes, |run| {
        Some(run.write_totals?.reconciled.conflicting)
    }),
    Figure::new("time with two primaries", "two_primaries", Unit::Outage, |run| {
        Some(micros(run.two_primaries))
    })
    .told_by(LOST),
    Figure::new("write latency", "write_latency", Unit::Latency, |run| {
        run.clients.first()?.write_latency.map(micros)
    }),
];

/// The difference between two values that nobody would mind: 5%, and `least` in any case.
pub(crate) fn tolerance([a, b]: [f64; 2], least: f64) -> f64 {
    (0.05 * a.min(b)).max(least)
}

fn micros(time: Time) -> u64 {
    time.as_micros().unsigned_abs()
}

fn is_emptied(run: &Outcome) -> bool {
    run.write_totals.is_some_and(|totals| totals.emptied)
}

fn is_complete(run: &Outcome) -> bool {
    run.recovered && !is_stuck(run)
}

impl Figure {
    const fn new(
        name: &'static str,
        key: &'static str,
        unit: Unit,
        read: fn(&Outcome) -> Option<u64>,
    ) -> Figure {
        Figure { name, key, unit, told_by: None, read }
    }

    const fn told_by(self, other: Figure) -> Figure {
        Figure { told_by: Some(other.key), ..self }
    }

    /// Those of a standard fault. The first is whether writes never resume.
    pub(crate) fn of_failure(failure: &Failure) -> Vec<Figure> {
        let particular: &[Figure] = match failure {
            Failure::ManualFailover => &[NO_FAILOVER, NEEDLESS_AFTER_ONE, OUTAGE, DOWNTIME],
            Failure::Drain => &[NEEDLESS_AFTER_ONE, OUTAGE, DOWNTIME],
            // A handover before each shutdown is no harm in itself.
            Failure::RollingRestart(_) => &[STUCK, OUTAGE, DOWNTIME],
            // Writes to a primary that is cut off would count against the downtime.
            Failure::CutOff(..) | Failure::ZoneCutOff(_) => &[NEEDLESS_AFTER_ONE, OUTAGE],
            _ => &[NEEDLESS, OUTAGE, DOWNTIME],
        };
        [&[NEVER, EMPTIED], particular, &[LOST]].concat()
    }

    /// Those of a scenario's own faults, with the same one first.
    pub(crate) fn of_own_faults() -> Vec<Figure> {
        OF_OWN_FAULTS.into()
    }
}

impl Unit {
    /// How its runs are summed up, with the usual way first. The mean catches what is too rare for
    /// the p99.
    pub(crate) fn statistics(self) -> &'static [Statistic] {
        match self {
            Unit::Grave | Unit::Count | Unit::Latency => &[Statistic::Mean],
            Unit::Outage | Unit::Writes => &[MEDIAN, P99, Statistic::Mean],
        }
    }

    /// The name of one of those in JSON and CSV.
    pub(crate) fn statistic_name(self, statistic: Statistic) -> &'static str {
        match statistic {
            Statistic::Mean if self == Unit::Grave => "share",
            Statistic::Mean => "mean",
            _ if statistic == MEDIAN => "median",
            Statistic::Quantile(_) => "p99",
        }
    }

    /// Whether anyone would mind the difference between two values. With enough runs, even a
    /// millisecond is more than noise.
    pub(crate) fn matters(self, statistic: Statistic, [a, b]: [f64; 2], write_rate: f64) -> bool {
        let least = match self {
            Unit::Grave => 0.0,
            Unit::Count => 0.02,
            Unit::Writes => (write_rate * 0.005).max(1.0),
            Unit::Outage => 50_000.0,
            Unit::Latency => 100.0,
        };
        let strictness = if statistic == P99 { 5.0 } else { 1.0 };
        (a - b).abs() > strictness * tolerance([a, b], least)
    }

    /// A value as JSON and CSV give it, with times in milliseconds.
    pub(crate) fn scale(self, value: f64) -> f64 {
        if matches!(self, Unit::Outage | Unit::Latency) { value / 1000.0 } else { value }
    }

    pub(crate) fn show(self, value: f64) -> String {
        match self {
            Unit::Grave => percent(value),
            Unit::Count | Unit::Writes => rounded(value),
            Unit::Outage => duration(self.scale(value)),
            Unit::Latency => format!("{} ms", rounded(self.scale(value))),
        }
    }
}
