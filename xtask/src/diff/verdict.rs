//! What `check` says of an elector on each side.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

use super::program::{Program, complaint};
use crate::Error;

/// An elector, and the faults that it is searched with.
pub(super) struct Search {
    pub(super) elector: String,
    pub(super) only_crashes: bool,
}

#[derive(Debug)]
pub(super) enum Verdict {
    /// This side has no such elector.
    Absent,
    Holds,
    /// The properties that broke, each with the schedule that broke it.
    Broken(BTreeMap<String, u64>),
    /// The search failed, or proved nothing, for this reason.
    Unknown(String),
}

/// The part of `failsim check --format json` that is read here.
#[derive(Deserialize)]
struct Findings {
    properties: Vec<String>,
    schedules: u64,
    failed_over: u64,
    holds: bool,
    not_deterministic: Option<String>,
    #[serde(default)]
    unreached: Vec<String>,
    counterexample: Option<Counterexample>,
}

#[derive(Deserialize)]
struct Counterexample {
    property: String,
}

/// A search with all faults for each elector of the working tree. One that assumes something may
/// fail that on both sides, so it is also searched with crashes alone.
pub(super) fn searches(new: &Program) -> Vec<Search> {
    let mut searches = Vec::new();
    for elector in new.strategies.iter().filter(|strategy| strategy.family == "elector") {
        let search = |only_crashes| Search { elector: elector.name.clone(), only_crashes };
        searches.push(search(false));
        searches.extend((!elector.assumes.is_empty()).then(|| search(true)));
    }
    searches
}

impl Search {
    pub(super) fn judge(&self, sides: [&Program; 2], budget: u64) -> Result<[Verdict; 2], Error> {
        Ok([self.verdict(sides[0], budget)?, self.verdict(sides[1], budget)?])
    }

    /// A search stops at its first breach. It is repeated with the properties that remain, so that
    /// an old weakness hides no new one, and it does not matter which comes up first.
    fn verdict(&self, program: &Program, budget: u64) -> Result<Verdict, Error> {
        if !program.has("elector", &self.elector) {
            return Ok(Verdict::Absent);
        }
        let (budget, mut broken, mut remaining) =
            (budget.to_string(), BTreeMap::new(), String::new());
        loop {
            let mut command = vec!["check", "--elector", &self.elector, "--runs", &budget];
            command.extend(["--format", "json", "--threads", "1"]);
            command.extend(self.only_crashes.then_some(["--faults", "crash"]).iter().flatten());
            command.extend(
                (!broken.is_empty()).then_some(["--property", &remaining]).iter().flatten(),
            );
            let output = program.ask(&command, "")?;
            let Ok(mut found) = serde_json::from_slice::<Findings>(&output.stdout) else {
                return Ok(Verdict::Unknown(complaint(&output)));
            };
            let Some(Counterexample { property }) = found.counterexample else {
                return Ok(match found {
                    Findings { not_deterministic: Some(reason), .. } => Verdict::Unknown(reason),
                    _ if !broken.is_empty() => Verdict::Broken(broken),
                    Findings { holds: true, .. } => Verdict::Holds,
                    Findings { failed_over: 0, .. } => {
                        Verdict::Unknown("nothing failed over".into())
                    }
                    Findings { unreached, .. } if !unreached.is_empty() => {
                        Verdict::Unknown(format!("it never reached {}", unreached.join(", ")))
                    }
                    _ => Verdict::Unknown("it fails with no counterexample".into()),
                });
            };
            found.properties.retain(|name| *name != property);
            let is_new = !broken.contains_key(&property);
            broken.entry(property).or_insert(found.schedules);
            if found.properties.is_empty() || !is_new {
                return Ok(Verdict::Broken(broken));
            }
            remaining = found.properties.join(",");
        }
    }
}

impl Verdict {
    /// Which schedule finds a breach is luck. A search with no verdict is never passed over.
    pub(super) fn agrees_with(&self, other: &Verdict) -> bool {
        match (self, other) {
            (Verdict::Holds, Verdict::Holds) => true,
            (Verdict::Broken(one), Verdict::Broken(other)) => one.keys().eq(other.keys()),
            _ => false,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Verdict::Absent => f.write_str("-"),
            Verdict::Holds => f.write_str("holds"),
            Verdict::Broken(all) => {
                let all = all.iter().map(|(name, found)| format!("{name} (schedule {found})"));
                write!(f, "breaks {}", failsim_report::listed(&Vec::from_iter(all)))
            }
            Verdict::Unknown(reason) => write!(f, "no verdict: {reason}"),
        }
    }
}
