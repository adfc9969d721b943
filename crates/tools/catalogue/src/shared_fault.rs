//! The very same faults on two clusters.
//!
//! A cluster's own timers size its stalls and partitions, and say how long its runs last. That
//! would hide what a change of those timers costs, so here both clusters get both sets of lengths,
//! and runs that begin and end together.

use failsim_cluster::keys as cluster_keys;
use failsim_core::{Distribution, FaultSettings, Process, ScenarioError, Time, keys};
use failsim_system::{Role, Timers};

use crate::base::BaseScenario;
use crate::cluster::Cluster;
use crate::cost::Cost;
use crate::fault::{Failure, Fault, Lengths};
use crate::fault_scenario::FaultScenario;
use crate::profile::Profiles;
use crate::row::Row;

const ORIGIN: &str = "the comparison";

/// A fault at one length, as it happens to each of two clusters.
pub struct SharedFault {
    /// The fault.
    pub fault: Fault,
    /// Its name, with its length if the timers gave it one.
    pub title: String,
    /// Its cases in each cluster. There are none where it cannot happen.
    pub sides: [Cases; 2],
}

/// The ways in which a fault can happen to one cluster.
#[derive(Default)]
pub struct Cases {
    /// Each distinct one, with what sets it apart from the others.
    pub distinct: Vec<(Option<String>, FaultScenario)>,
    /// For each node as the primary, and each victim, the distinct case that stands for it.
    pub by_primary: Vec<Vec<usize>>,
}

impl SharedFault {
    /// The standard faults of either cluster that `is_wanted` picks.
    ///
    /// # Errors
    /// If a fault makes no valid scenario.
    pub fn all(
        clusters: [&Cluster; 2],
        is_wanted: impl Fn(&Fault) -> bool,
    ) -> Result<Vec<SharedFault>, ScenarioError> {
        let mut faults: Vec<_> = clusters.into_iter().flat_map(Fault::standard).collect();
        faults.retain(is_wanted);
        let families: Vec<_> = faults.iter().map(family).collect();
        let place = |fault: &Fault| families.iter().position(|&known| known == family(fault));
        faults.sort_by_key(|fault| (place(fault), length(fault)));
        faults.dedup_by_key(|fault| title(fault));

        let [old, new] = with_longer_timers(clusters);
        let share = |fault: Fault| {
            let mut sides = [Cases::of(&fault, &old)?, Cases::of(&fault, &new)?];
            let cases = sides.iter_mut().flat_map(|side| &mut side.distinct);
            align(cases.map(|(_, scenario)| scenario).collect())?;
            Ok(SharedFault { title: title(&fault), fault, sides })
        };
        faults.into_iter().map(share).collect()
    }
}

/// The stalls differ only in their lengths, and so do the outages of the store.
fn family(fault: &Fault) -> &'static str {
    match fault.failure {
        Failure::Stall(_) => "stall",
        Failure::StoreOutage(_) => "store-outage",
        _ => fault.name,
    }
}

fn length(fault: &Fault) -> Option<Time> {
    match fault.lengths()? {
        Lengths::Fixed(length) => Some(*length),
        _ => None,
    }
}

fn title(fault: &Fault) -> String {
    let seconds = length(fault).map(|length| format!(" {} s", length.in_units_of(Time::secs(1))));
    format!("{}{}", family(fault), seconds.unwrap_or_default())
}

/// The timers size the wait for writes to resume.
fn with_longer_timers(clusters: [&Cluster; 2]) -> [Cluster; 2] {
    let longest = |timer: fn(&Timers) -> Time| {
        let bases = clusters.iter().flat_map(|cluster| &cluster.primaries);
        bases.map(|base| timer(&base.timers)).fold(Time::ZERO, Time::max)
    };
    let timers = Timers {
        longest_detection: longest(|timers| timers.longest_detection),
        retry: longest(|timers| timers.retry),
        ..clusters[0].base().timers
    };
    let mut clusters = clusters.map(Cluster::clone);
    let bases = clusters.iter_mut().flat_map(|cluster| &mut cluster.primaries);
    bases.for_each(|base| base.timers = timers);
    clusters
}

impl Cases {
    fn of(fault: &Fault, cluster: &Cluster) -> Result<Cases, ScenarioError> {
        if fault.why_impossible(cluster).is_some() {
            return Ok(Cases::default());
        }
        let cases = fault.cases(cluster)?;
        let of_primary = |base: &BaseScenario| {
            let profiles = Profiles::new(base);
            let profile = |victim: Process| match fault.victim_role() {
                Role::Zone => profiles.of_zone(victim),
                _ => profiles.of_victim(victim),
            };
            let stand_in = |victim| {
                let wanted = profile(victim);
                cases.iter().position(|(case, _)| {
                    case.primary == base.primary && profile(case.victim) == wanted
                })
            };
            vec![Vec::from_iter(fault.victims(base).into_iter().filter_map(stand_in)); base.alike]
        };
        let by_primary = cluster.primaries.iter().flat_map(of_primary).collect();
        let unplayed = cases.iter().map(|&(case, _)| (case, Cost::default())).collect();
        let row = Row { fault: fault.clone(), cases: unplayed };
        let described = |(case, scenario)| (row.describe_case(case, cluster), scenario);
        Ok(Cases { distinct: cases.into_iter().map(described).collect(), by_primary })
    }
}

/// Gives all scenarios the latest start and the longest wait among them. A restart comes after a
/// whole interval between snapshots, and the wait allows for the time to save and load.
fn align(scenarios: Vec<&mut FaultScenario>) -> Result<(), ScenarioError> {
    let faults = |of: &FaultScenario| {
        of.document.get::<Vec<FaultSettings>>(keys::FAULTS.path()).unwrap_or_default()
    };
    let at = |fault: &FaultSettings| fault.at.as_ref().map_or(Time::ZERO, Distribution::longest);
    let start = |of: &FaultScenario| faults(of).iter().map(at).fold(Time::ZERO, Time::max);
    let aftermath = |of: &FaultScenario| of.document.get::<Time>(cluster_keys::AFTERMATH.path());

    let latest = scenarios.iter().map(|one| start(one)).fold(Time::ZERO, Time::max);
    let rest = scenarios.iter().map(|one| one.duration - start(one)).fold(Time::ZERO, Time::max);
    let longest_aftermath = scenarios.iter().filter_map(|one| aftermath(one)).max();
    for scenario in scenarios {
        let delay = latest - start(scenario);
        if delay > Time::ZERO {
            let delayed = |fault: FaultSettings| FaultSettings {
                at: Some(Distribution::fixed(at(&fault) + delay)),
                ..fault
            };
            let delayed = faults(scenario).into_iter().map(delayed).collect();
            scenario.document.put(keys::FAULTS, delayed, ORIGIN)?;
        }
        scenario.duration = (latest + rest).min(Time::LIMIT);
        scenario.document.put(keys::DURATION, scenario.duration, ORIGIN)?;
        if let Some(aftermath) = longest_aftermath {
            scenario.document.put(cluster_keys::AFTERMATH, aftermath, ORIGIN)?;
        }
    }
    Ok(())
}
