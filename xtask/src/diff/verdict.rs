//! What `check` says of an elector on each side.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

use super::program::{Program, complaint};
use crate::Error;

/// An elector, and the faults that it is searched with.
pub(super) struct Search {
    pub(super) elector: String,
    pub(super) standby: Option<String>,
    pub(super) only_crashes: bool,
}

#[derive(Debug)]
pub(super) enum Verdict {
    /// This side has no such strategy.
    Absent,
    /// The properties that were checked.
    Holds(Vec<String>),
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
/// fail that on both sides, so it is also searched with crashes alone. A standby that promises something is
/// searched under each elector that assumes nothing.
pub(super) fn searches(new: &Program) -> Vec<Search> {
    let mut searches = Vec::new();
    for elector in new.strategies.iter().filter(|strategy| strategy.family == "elector") {
        let search =
            |standby, only_crashes| Search { elector: elector.name.clone(), standby, only_crashes };
        searches.push(search(None, false));
        if elector.assumes.is_empty() {
            let standbys = new.strategies.iter().filter(|strategy| strategy.family == "standby");
            let promising = standbys.filter(|standby| !standby.promises.is_empty());
            searches.extend(promising.map(|standby| search(Some(standby.name.clone()), false)));
        } else {
            searches.push(search(None, true));
        }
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
        let has_standby = self.standby.iter().all(|name| program.has("standby", name));
        if !program.has("elector", &self.elector) || !has_standby {
            return Ok(Verdict::Absent);
        }
        let (budget, mut broken, mut remaining) =
            (budget.to_string(), BTreeMap::new(), String::new());
        loop {
            let mut command = vec!["check", "--elector", &self.elector, "--runs", &budget];
            command.extend(["--format", "json", "--threads", "1"]);
            command.extend(self.standby.iter().flat_map(|name| ["--standby", name]));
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
                    Findings { holds: true, properties, .. } => Verdict::Holds(properties),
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
    /// This verdict in words, with what it no longer covers of an earlier one.
    pub(super) fn since(&self, earlier: &Verdict) -> String {
        let (Verdict::Holds(before), Verdict::Holds(after)) = (earlier, self) else {
            return self.to_string();
        };
        let dropped = Vec::from_iter(before.iter().filter(|name| !after.contains(name)).cloned());
        format!("no longer checks {}", failsim_report::listed(&dropped))
    }

    /// Which schedule finds a breach is luck. A search with no verdict is never passed over,
    /// and neither is a property that `other`, the later side, no longer checks.
    pub(super) fn agrees_with(&self, other: &Verdict) -> bool {
        match (self, other) {
            (Verdict::Holds(before), Verdict::Holds(after)) => {
                before.iter().all(|name| after.contains(name))
            }
            (Verdict::Broken(one), Verdict::Broken(other)) => one.keys().eq(other.keys()),
            _ => false,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Verdict::Absent => f.write_str("-"),
            Verdict::Holds(_) => f.write_str("holds"),
            Verdict::Broken(all) => {
                let all = all.iter().map(|(name, found)| format!("{name} (schedule {found})"));
                write!(f, "breaks {}", failsim_report::listed(&Vec::from_iter(all)))
            }
            Verdict::Unknown(reason) => write!(f, "no verdict: {reason}"),
        }
    }
}
