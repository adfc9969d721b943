//! The faults that a search draws.

use std::str::FromStr;

use failsim_core::{
    Assumption, Distribution, FaultKind, FaultSettings, Id, Node, Probability, Problem, Selector,
    Store, Time, Watcher,
};

/// A kind of fault that a search can draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(
    missing_docs,
    reason = "they are those of scenarios, but a crash is for good and a restart is not"
)]
pub enum FaultChoice {
    Crash,
    Restart,
    PowerOff,
    Pause,
    Partition,
    Cut,
    Slow,
    Lossy,
    ManualFailover,
    Drift,
}

impl FaultChoice {
    /// Every kind.
    pub const ALL: [FaultChoice; 10] = {
        use FaultChoice::*;
        [Crash, Restart, PowerOff, Pause, Partition, Cut, Slow, Lossy, ManualFailover, Drift]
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
            "drift",
        ][self as usize]
    }

    /// Whether a strategy that makes this assumption does not claim to withstand it. For drift that
    /// depends on how much, so the answer is no.
    pub fn breaks(self, assumption: Assumption) -> bool {
        use FaultChoice::*;
        match assumption {
            Assumption::ReliableLinks => matches!(self, Partition | Cut | Lossy),
            Assumption::BoundedDelay => matches!(self, Pause | Slow),
            Assumption::UniqueEpochs => self == ManualFailover,
            _ => false,
        }
    }
}

impl FromStr for FaultChoice {
    type Err = Problem;

    fn from_str(name: &str) -> Result<FaultChoice, Problem> {
        let found =
            FaultChoice::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name));
        found
            .ok_or_else(|| Problem::unknown("fault", name, FaultChoice::ALL.map(FaultChoice::name)))
    }
}

/// Whom a fault strikes. Numbers count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Victim {
    Primary,
    Node(usize),
    Watcher(usize),
    Store(usize),
}

impl Victim {
    pub(crate) fn selector(self) -> Selector {
        match self {
            Victim::Primary => Selector::Primary,
            Victim::Node(number) => Node::from_index(number - 1).into(),
            Victim::Watcher(number) => Watcher::from_index(number - 1).into(),
            Victim::Store(number) => Selector::Named(Store::from_index(number - 1).to_string()),
        }
    }
}

/// Which links of its victims a fault strikes, if it strikes links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// Those between them and all others.
    Around,
    /// Those between any two of them.
    Between,
    /// That from the first to the second.
    OneWay,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub(crate) kind: FaultChoice,
    pub(crate) victims: Vec<Victim>,
    pub(crate) scope: Scope,
    pub(crate) at: Time,
    pub(crate) lasts: Time,
    /// The delay of a slow link.
    pub(crate) latency: Distribution,
    /// The loss of a lossy link.
    pub(crate) loss: Probability,
    /// How much too fast a drifting clock runs.
    pub(crate) drift: f64,
}

impl Fault {
    pub(crate) fn new(kind: FaultChoice, victims: Vec<Victim>, at: Time, lasts: Time) -> Fault {
        Fault {
            kind,
            victims,
            scope: if kind == FaultChoice::Cut { Scope::OneWay } else { Scope::Around },
            at,
            lasts,
            latency: Distribution::fixed(Time::ZERO),
            loss: Probability::percent(40),
            drift: 0.0,
        }
    }

    /// How many victims it needs.
    pub(crate) fn fewest_victims(&self) -> usize {
        if self.scope == Scope::Around { 1 } else { 2 }
    }

    pub(crate) fn has_length(&self) -> bool {
        !matches!(self.kind, FaultChoice::Crash | FaultChoice::ManualFailover)
    }

    pub(crate) fn ends(&self) -> Time {
        self.at + if self.has_length() { self.lasts } else { Time::ZERO }
    }

    /// Its entry in a scenario.
    pub(crate) fn settings(&self) -> FaultSettings {
        let kind = match self.kind {
            FaultChoice::Crash | FaultChoice::Restart => FaultKind::Crash,
            FaultChoice::PowerOff => FaultKind::PowerOff,
            FaultChoice::Pause => FaultKind::Pause,
            FaultChoice::Partition => FaultKind::Partition,
            FaultChoice::Cut => FaultKind::Cut,
            FaultChoice::Slow => FaultKind::Slow,
            FaultChoice::Lossy => FaultKind::Lossy,
            FaultChoice::ManualFailover => FaultKind::ManualFailover,
            FaultChoice::Drift => FaultKind::Drift,
        };
        let mut settings =
            FaultSettings::new(kind, self.victims.iter().map(|victim| victim.selector()), self.at);
        settings.lasts.extend(self.has_length().then_some(Distribution::fixed(self.lasts)));
        match self.scope {
            Scope::Around => {}
            Scope::Between => {
                settings.sides = settings.target.drain(..).map(|end| vec![end]).collect()
            }
            Scope::OneWay => {
                settings.to = settings.target.split_off(1);
                settings.from = std::mem::take(&mut settings.target);
            }
        }
        settings.latency = (kind == FaultKind::Slow).then_some(self.latency);
        settings.loss = (kind == FaultKind::Lossy).then_some(self.loss);
        settings.drift = (kind == FaultKind::Drift).then_some(self.drift);
        settings
    }
}
