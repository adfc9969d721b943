//! One schedule of faults on a cluster of some size.

use std::fmt::{self, Write};
use std::str::FromStr;

use failsim_core::{Assumption, Document, Event, Journal, Problem, Scenario, ScenarioError, Time};

use crate::property::{self, Breach};
use crate::{Check, Property};

/// A kind of fault that a search can draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(
    missing_docs,
    reason = "they are those of scenarios, but a crash is for good and a restart is not"
)]
pub enum FaultKind {
    Crash,
    Restart,
    PowerOff,
    Pause,
    Partition,
    Cut,
    Slow,
    Lossy,
    ManualFailover,
}

impl FaultKind {
    /// Every kind.
    pub const ALL: [FaultKind; 9] = {
        use FaultKind::*;
        [Crash, Restart, PowerOff, Pause, Partition, Cut, Slow, Lossy, ManualFailover]
    };

    /// What flags call it.
    pub fn name(self) -> &'static str {
        [
            "crash",
            "restart",
            "power-off",
            "pause",
            "partition",
            "cut",
            "slow",
            "lossy",
            "manual-failover",
        ][self as usize]
    }

    /// Whether a strategy that makes this assumption does not claim to withstand it.
    pub fn breaks(self, assumption: Assumption) -> bool {
        use FaultKind::*;
        match assumption {
            Assumption::ReliableLinks => matches!(self, Partition | Cut | Lossy),
            Assumption::BoundedDelay => matches!(self, Pause | Slow),
            Assumption::UniqueEpochs => self == ManualFailover,
            _ => false,
        }
    }
}

impl FromStr for FaultKind {
    type Err = Problem;

    fn from_str(name: &str) -> Result<FaultKind, Problem> {
        let found = FaultKind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| Problem::unknown("fault", name, FaultKind::ALL.map(FaultKind::name)))
    }
}

/// Whom a fault strikes. Numbers count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Victim {
    Primary,
    Node(usize),
    Watcher(usize),
}

impl fmt::Display for Victim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Victim::Primary => f.write_str("primary"),
            Victim::Node(number) => write!(f, "node-{number}"),
            Victim::Watcher(number) => write!(f, "watcher-{number}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub(crate) kind: FaultKind,
    /// One side of a partition, the two ends of a cut, or else the targets.
    pub(crate) victims: Vec<Victim>,
    pub(crate) at: Time,
    pub(crate) lasts: Time,
    /// The longest delay of a slow link.
    pub(crate) latency: Time,
}

impl Fault {
    pub(crate) fn has_length(&self) -> bool {
        !matches!(self.kind, FaultKind::Crash | FaultKind::ManualFailover)
    }

    pub(crate) fn ends(&self) -> Time {
        self.at + if self.has_length() { self.lasts } else { Time::ZERO }
    }

    fn write_toml(&self, out: &mut String) -> fmt::Result {
        let kind = if self.kind == FaultKind::Restart { FaultKind::Crash } else { self.kind };
        write!(out, "{{kind='{}',", kind.name())?;
        match (self.kind, &self.victims[..]) {
            (FaultKind::Cut, [from, to]) => write!(out, "from='{from}',to='{to}',")?,
            (_, [only]) => write!(out, "target='{only}',")?,
            (_, several) => write!(
                out,
                "target={:?},",
                several.iter().map(Victim::to_string).collect::<Vec<_>>()
            )?,
        }
        match self.kind {
            FaultKind::Slow => write!(out, "latency='1ms..{}',", self.latency)?,
            FaultKind::Lossy => out.push_str("loss=0.4,"),
            _ => {}
        }
        if self.has_length() {
            write!(out, "lasts='{}',", self.lasts)?;
        }
        write!(out, "at='{}'}},", self.at)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Case {
    pub(crate) seed: u64,
    pub(crate) watchers: usize,
    pub(crate) replicas: usize,
    pub(crate) doubles_datagrams: bool,
    pub(crate) faults: Vec<Fault>,
    /// The time that recovery may take after the last fault.
    pub(crate) grace: Time,
    /// Ends the run sooner, once it is known when the property breaks.
    pub(crate) cutoff: Time,
}

/// A case as a scenario.
pub(crate) struct Staged {
    pub(crate) document: Document,
    pub(crate) scenario: Scenario,
}

pub(crate) struct Trial {
    pub(crate) breach: Option<Breach>,
    pub(crate) has_failed_over: bool,
    pub(crate) undone_writes: u64,
    pub(crate) journal: Journal,
}

impl Case {
    pub(crate) fn calm_from(&self) -> Time {
        self.faults.iter().map(Fault::ends).max().unwrap_or_default()
    }

    pub(crate) fn stage(&self, check: &Check) -> Result<Staged, ScenarioError> {
        let mut faults = String::new();
        self.faults.iter().for_each(|fault| fault.write_toml(&mut faults).unwrap_or_default());
        // A connection that has stalled for some time may wait as long again before it retries.
        let duration = (self.calm_from() * 2 + self.grace).min(self.cutoff).min(Time::LIMIT);
        let mut document = check.document.clone();
        let mut set = |key, value: &str| document.set(key, value, "the faults of the check");
        set("seed", &self.seed.to_string())?;
        set("duration", &duration.to_string())?;
        set("aftermath", "")?;
        set("cluster.watchers", &self.watchers.to_string())?;
        set("cluster.replicas", &self.replicas.to_string())?;
        set("faults", &format!("[{faults}]"))?;
        if self.doubles_datagrams {
            set("network.duplication", "0.2")?;
        }
        Ok(Staged { scenario: Scenario::with(&document, &check.given)?, document })
    }
}

impl Staged {
    pub(crate) fn play(&self, seed: u64, properties: &[Property]) -> Trial {
        let (outcome, journal) = self.scenario.simulator().milestones(seed);
        let breach = property::first_breach(properties, &self.scenario, &outcome, &journal);
        // An operator's order tests no elector.
        let has_failed_over = outcome.real_failovers + outcome.false_failovers > 0
            && journal.iter().any(|(_, event)| matches!(event, Event::Won { .. }));
        let undone_writes = outcome.write_totals.unwrap_or_default().reconciled.undone;
        Trial { breach, has_failed_over, undone_writes, journal }
    }
}
