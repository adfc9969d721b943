//! The faults that a search draws.

use std::str::FromStr;

use failsim_core::{
    Assumption, Distribution, FaultKind, FaultSettings, Id, Node, Probability, Problem, Selector,
    Time, Watcher,
};

/// The shortest delay of a slow link, and the loss of a lossy one.
const LEAST_DELAY: Time = Time::millis(1);
const LOSS: Probability = Probability::percent(40);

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
}

impl FaultChoice {
    /// Every kind.
    pub const ALL: [FaultChoice; 9] = {
        use FaultChoice::*;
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
}

impl Victim {
    pub(crate) fn selector(self) -> Selector {
        match self {
            Victim::Primary => Selector::Primary,
            Victim::Node(number) => Node::from_index(number - 1).into(),
            Victim::Watcher(number) => Watcher::from_index(number - 1).into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub(crate) kind: FaultChoice,
    /// One side of a partition, the two ends of a cut, or else the targets.
    pub(crate) victims: Vec<Victim>,
    pub(crate) at: Time,
    pub(crate) lasts: Time,
    /// The longest delay of a slow link.
    pub(crate) latency: Time,
}

impl Fault {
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
        };
        let mut settings =
            FaultSettings::new(kind, self.victims.iter().map(|victim| victim.selector()), self.at);
        settings.lasts.extend(self.has_length().then_some(Distribution::fixed(self.lasts)));
        match kind {
            FaultKind::Cut => {
                settings.to = settings.target.split_off(1);
                settings.from = std::mem::take(&mut settings.target);
            }
            FaultKind::Slow => {
                settings.latency = Some(Distribution::Uniform {
                    low: LEAST_DELAY,
                    width: self.latency - LEAST_DELAY,
                })
            }
            FaultKind::Lossy => settings.loss = Some(LOSS),
            _ => {}
        }
        settings
    }
}
