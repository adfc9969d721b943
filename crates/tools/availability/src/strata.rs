//! Splits a year's events by primary, victim and length.

use failsim_catalogue::{BaseScenario, Cluster, Failure, Fault, Lengths, Side};
use failsim_core::{Node, ScenarioError, Time};

use crate::rates::{Event, Hazard, Rates};
use crate::stratum::{Stratum, Turn};

/// Few stalls are long enough to matter, so they get this many times more runs.
pub const MOST_RUNS_PER_SEED: u64 = 4;

/// The standard faults that take the primary away for good. In a year it always comes back, so a
/// cluster that cannot fail over at all would seem to meet a target. It must survive these too.
pub const LOSSES_FOR_GOOD: [&str; 2] = ["kill", "silent-host"];

/// Stands where a length will be drawn.
const UNSET: Lengths = Lengths::Fixed(Time::ZERO);

/// Each way in which an event happens, with its share of those that strike the primary, and of
/// those that strike a replica.
const WAYS: [(Event, Failure, [f64; 2]); 8] = [
    (Event::Crash, Failure::Restart(UNSET), [1.0, 1.0]),
    (Event::Stall, Failure::Stall(UNSET), [1.0, 1.0]),
    (Event::Partition, Failure::CutOff(UNSET, Side::Nobody), [0.5, 1.0]),
    (Event::Partition, Failure::CutOff(UNSET, Side::Clients), [0.5, 0.0]),
    (Event::Drain, Failure::Drain, [1.0, 1.0]),
    (Event::Upgrade, Failure::RollingRestart(Lengths::RollingRestartTime), [1.0, 0.0]),
    (Event::ZoneLoss, Failure::ZoneLoss, [1.0, 0.0]),
    (Event::StoreOutage, Failure::StoreOutage(UNSET), [1.0, 0.0]),
];

/// Each node that can be promoted is taken to be the primary for an equal part of the year.
pub(crate) fn strata(cluster: &Cluster, rates: &Rates) -> Result<Vec<Stratum>, ScenarioError> {
    let nodes = |bases: &[BaseScenario]| bases.iter().map(|base| base.alike as u64).sum();
    let ways = WAYS.len() as u64 - u64::from(!cluster.has_store());
    let mut strata = Vec::new();
    for (way, (event, failure, shares)) in (0..).zip(WAYS) {
        let per_year = rates.per_year(event, cluster.has_zones());
        let fault = Fault { name: event.name(), failure };
        for (index, base) in cluster.primaries.iter().enumerate().filter(|_| per_year > 0.0) {
            let (before, all) = (nodes(&cluster.primaries[..index]), nodes(&cluster.primaries));
            let turn = Turn { before, own: base.alike as u64, all };
            let whole = Stratum {
                event,
                strikes_replica: false,
                per_year: per_year * turn.share(),
                scenario: None,
                runs_per_seed: 1,
                turn,
                salt: 0,
                runs: Vec::new(),
            };
            let parts = match rates.hazard(event) {
                Some(hazard) => of_nodes(&whole, &fault, (hazard, shares), cluster, base)?,
                None => of_cluster(whole, &fault, cluster, base)?,
            };
            // A salt does not depend on the other events, so two clusters meet the same faults.
            strata.extend((0..).zip(parts).map(|(part, stratum)| Stratum {
                salt: u64::reverse_bits(part * ways + way),
                ..stratum
            }));
        }
    }
    Ok(strata)
}

/// An event that strikes the primary, and as often each replica that writes depend on.
fn of_nodes(
    whole: &Stratum,
    fault: &Fault,
    (hazard, [of_primary, of_replica]): (&Hazard, [f64; 2]),
    cluster: &Cluster,
    base: &BaseScenario,
) -> Result<Vec<Stratum>, ScenarioError> {
    let mut victims = vec![(Node::default().into(), of_primary)];
    if of_replica > 0.0 {
        let replicas = fault.needed_replicas(cluster, base)?.into_iter();
        victims.extend(replicas.map(|(replica, count)| (replica, of_replica * count as f64)));
    }
    // Observed lengths are grouped by size, or a rare long one might never be drawn.
    let size = |length: &String| {
        Time::parse(length, None).map(|time| (time.as_micros() / 100_000).checked_ilog(3)).ok()
    };
    let groups: Vec<_> = hazard.lengths.chunk_by(|a, b| size(a) == size(b)).collect();
    let needs_more_runs = whole.event == Event::Stall && groups.len() == 1;
    let mut strata = Vec::new();
    for (place, (victim, share)) in victims.into_iter().enumerate() {
        for lengths in &groups {
            let share = share * lengths.len() as f64 / hazard.lengths.len() as f64;
            strata.push(Stratum {
                strikes_replica: place > 0,
                per_year: whole.per_year * share,
                scenario: Some(fault.passing(cluster, base, victim, (lengths, &hazard.flag))?),
                runs_per_seed: if needs_more_runs { MOST_RUNS_PER_SEED } else { 1 },
                ..whole.clone()
            });
        }
    }
    Ok(strata)
}

/// An upgrade, or the loss of each zone.
fn of_cluster(
    whole: Stratum,
    fault: &Fault,
    cluster: &Cluster,
    base: &BaseScenario,
) -> Result<Vec<Stratum>, ScenarioError> {
    let scenarios = match whole.event {
        Event::ZoneLoss if !cluster.has_zones() => return Ok(vec![whole]),
        Event::ZoneLoss => fault.in_each_zone(cluster, base)?,
        _ => vec![(fault.scenario(cluster, base)?, 1)],
    };
    let stratum = |(scenario, count): (_, usize)| Stratum {
        per_year: whole.per_year * count as f64,
        scenario: Some(scenario),
        ..whole.clone()
    };
    Ok(scenarios.into_iter().map(stratum).collect())
}
