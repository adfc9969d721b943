//! What must hold of a run.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use failsim_core::{
    Event, Family, InvariantKind, Journal, Outcome, Problem, Promise, Scenario, Time, Watcher,
};

use crate::panics::Panic;

/// Something that must hold of every run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// One winner per epoch. Without epochs: no two live watchers hold the right at once.
    Agreement,
    /// No two nodes would acknowledge a write at the same time.
    OnePrimary,
    /// A cluster that recovers has every acknowledged write.
    NoLoss,
    /// Writes resume after the faults, if enough is left running.
    Recovery,
    /// No strategy panics. It is judged whatever else is.
    NoPanic,
    /// The elector's own invariant of this name holds after every step.
    Always(&'static str),
    /// Its invariant of this name holds after some step of some run. No single run breaks it.
    Sometimes(&'static str),
}

/// How a property broke.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach {
    /// Which one.
    pub property: Property,
    /// When, unless it shows only at the end of the run.
    pub at: Option<Time>,
    /// What happened, in a sentence.
    pub detail: String,
}

impl Breach {
    /// Whether both show one bug. Panics do if they are raised at one place.
    pub(crate) fn is_like(&self, other: &Breach) -> bool {
        let [mine, theirs] = [self, other].map(|breach| breach.detail.split(": ").next());
        self.property == other.property && (self.property != Property::NoPanic || mine == theirs)
    }
}

impl From<&Panic> for Breach {
    fn from(panic: &Panic) -> Breach {
        Breach { property: Property::NoPanic, at: None, detail: panic.to_string() }
    }
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Broken: {}. {}.", self.property.name(), self.detail.trim_end_matches('.'))
    }
}

impl Property {
    /// Every property but the invariants of electors.
    pub const ALL: [Property; 5] = {
        use Property::*;
        [Agreement, OnePrimary, NoLoss, Recovery, NoPanic]
    };

    /// The invariants that the elector of a scenario states.
    pub fn invariants(scenario: &Scenario) -> impl Iterator<Item = Property> + use<> {
        scenario.invariants().into_iter().map(|(name, kind)| match kind {
            InvariantKind::Always => Property::Always(name),
            InvariantKind::Sometimes => Property::Sometimes(name),
        })
    }

    /// The properties of a scenario that have this name, or these names between commas.
    ///
    /// # Errors
    /// Lists the names that there are.
    pub fn named(names: &str, scenario: &Scenario) -> Result<Vec<Property>, Problem> {
        let all = || Property::ALL.into_iter().chain(Property::invariants(scenario));
        let find = |name: &str| {
            let found: Vec<_> = all().filter(|p| p.name().eq_ignore_ascii_case(name)).collect();
            let unknown = || Problem::unknown("property", name, all().map(Property::name));
            if found.is_empty() { Err(unknown()) } else { Ok(found) }
        };
        find(names)
            .or_else(|_| Ok(names.split(',').map(find).collect::<Result<Vec<_>, _>>()?.concat()))
    }

    /// Whether an elector states it.
    pub fn is_invariant(self) -> bool {
        matches!(self, Property::Always(_) | Property::Sometimes(_))
    }

    /// What flags call it.
    pub fn name(self) -> &'static str {
        match self {
            Property::Agreement => "agreement",
            Property::OnePrimary => "one-primary",
            Property::NoLoss => "no-loss",
            Property::Recovery => "recovery",
            Property::NoPanic => "no-panic",
            Property::Always(name) | Property::Sometimes(name) => name,
        }
    }

    /// The promises by which a strategy vouches for it.
    pub fn promises(self) -> &'static [Promise] {
        match self {
            Property::Agreement => &[Promise::Agreement, Promise::SoleRight],
            Property::NoLoss => &[Promise::NoLoss],
            Property::Recovery => &[Promise::Recovery],
            Property::OnePrimary => &[Promise::OnePrimary],
            Property::NoPanic | Property::Always(_) | Property::Sometimes(_) => &[],
        }
    }

    /// How it broke in a run, if it did.
    pub fn breach(
        self,
        scenario: &Scenario,
        outcome: &Outcome,
        journal: &Journal,
    ) -> Option<Breach> {
        let (at, detail) = self.judge(scenario, outcome, journal)?;
        Some(Breach { property: self, at, detail })
    }

    fn judge(
        self,
        scenario: &Scenario,
        outcome: &Outcome,
        journal: &Journal,
    ) -> Option<(Option<Time>, String)> {
        let lacks_epochs =
            scenario.strategy(Family::Elector).about.promises.contains(&Promise::SoleRight);
        match self {
            // A run that has an outcome did not panic.
            Property::NoPanic | Property::Sometimes(_) => None,
            Property::Always(name) => {
                let (at, _) =
                    journal.iter().find(|(_, event)| *event == Event::InvariantBroken { name })?;
                Some((
                    Some(*at),
                    format!("the watchers' states broke this invariant at {}", seconds(*at)),
                ))
            }
            Property::Agreement if lacks_epochs => two_holders(journal),
            Property::Agreement => two_winners(journal),
            Property::OnePrimary => {
                let time = Some(outcome.two_primaries).filter(|&time| time > Time::ZERO)?;
                let length = if time < Time::millis(1) { time.to_string() } else { seconds(time) };
                Some((None, format!("two nodes were writable for {length}")))
            }
            Property::NoLoss => {
                let lost = outcome
                    .write_totals
                    .filter(|totals| outcome.recovered && totals.lost() > 0)?
                    .lost();
                Some((None, format!("{lost} acknowledged writes were lost")))
            }
            Property::Recovery => {
                let rule = outcome.obstacle.filter(|_| outcome.could_recover)?;
                let end = seconds(scenario.duration);
                Some((None, format!("writes had not resumed by {end}: {rule}")))
            }
        }
    }
}

impl FromStr for Property {
    type Err = Problem;

    fn from_str(name: &str) -> Result<Property, Problem> {
        let found =
            Property::ALL.into_iter().find(|property| property.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| Problem::unknown("property", name, Property::ALL.map(Property::name)))
    }
}

fn two_winners(journal: &Journal) -> Option<(Option<Time>, String)> {
    let mut winners = BTreeMap::new();
    journal.iter().find_map(|(at, event)| {
        let Event::Won { watcher, epoch } = event else { return None };
        let first = *winners.entry(epoch).or_insert(watcher);
        (first != watcher)
            .then(|| (Some(*at), format!("{first} and {watcher} both won epoch {epoch}")))
    })
}

fn two_holders(journal: &Journal) -> Option<(Option<Time>, String)> {
    let mut holder: Option<Watcher> = None;
    journal.iter().find_map(|(at, event)| match *event {
        Event::Won { watcher, .. } => {
            let other = holder.replace(watcher).filter(|&other| other != watcher)?;
            Some((Some(*at), format!("{other} and {watcher} both held the right to promote")))
        }
        Event::Resigned { watcher } | Event::Died { watcher } => {
            holder.take_if(|holder| *holder == watcher);
            None
        }
        _ => None,
    })
}

pub(crate) fn seconds(time: Time) -> String {
    format!("{:.3} s", time.floor(Time::millis(1)).in_units_of(Time::secs(1)))
}
