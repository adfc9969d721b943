//! How two primaries came to overlap in spite of a lease.

use std::collections::BTreeMap;

use failsim_core::{Event, Family, Journal, Node, Process, Scenario, Set};

/// The events that make up the first stretch with two writable nodes, by their index in the journal:
/// each watcher's last grant to either node before it, its start and its end.
pub fn first_overlap(journal: &Journal) -> Vec<usize> {
    let (mut writable, mut grants) = (Set::only(Node::default()), BTreeMap::new());
    let mut told = Vec::new();
    for (index, (at, event)) in journal.iter().enumerate() {
        match *event {
            Event::Granted { watcher, node, .. } => _ = grants.insert((node, watcher), index),
            Event::Writable { node } => writable.insert(node),
            Event::Unwritable { node, .. } => writable.remove(node),
            _ => continue,
        }
        match told.last() {
            None if writable.len() > 1 => {
                let theirs = grants.iter().filter(|((node, _), _)| writable.contains(*node));
                told.extend(theirs.map(|(_, &grant)| grant).chain([index]));
            }
            // A handover within one instant is no overlap.
            Some(&start) if writable.len() < 2 && journal[start].0 == *at => told.clear(),
            Some(_) if writable.len() < 2 => {
                told.push(index);
                break;
            }
            _ => {}
        }
    }
    told.sort_unstable();
    told
}

/// The drift that `[[clocks]]` gives each process from the start.
pub fn standing_drift(scenario: &Scenario) -> impl Iterator<Item = Event> {
    let layout = scenario.layout();
    layout.census().processes().filter_map(|process| {
        let parts_per_million = (layout.clock(process).drift * 1e6).round() as i64;
        (parts_per_million != 0).then_some(Event::Drifted {
            process,
            parts_per_million,
            began: true,
        })
    })
}

/// A sentence on the watcher or node whose clock drifted most before the first overlap was over, if
/// that is more than the elector allows for.
pub fn excess_drift(scenario: &Scenario, journal: &Journal) -> Option<String> {
    let so_far = journal[..*first_overlap(journal).last()?].iter().map(|(_, event)| event.clone());
    let drifts = standing_drift(scenario).chain(so_far).filter_map(|event| match event {
        Event::Drifted { process: Process::Client(_), .. } => None,
        Event::Drifted { process, parts_per_million, .. } => Some((process, parts_per_million)),
        _ => None,
    });
    let (process, most) = drifts.max_by_key(|(_, drift)| drift.abs())?;
    let bound = (scenario.drift_bound() * 1e6).round();
    (most.abs() as f64 > bound).then(|| {
        format!(
            "The clock of {} ran {}, beyond the {}% that `{}` allows for.",
            scenario.layout().name(process),
            drift_in_words(most),
            bound / 1e4,
            scenario.strategy(Family::Elector).about.name
        )
    })
}

/// As in "2.5% slow".
pub fn drift_in_words(parts_per_million: i64) -> String {
    let how = if parts_per_million > 0 { "fast" } else { "slow" };
    format!("{}% {how}", parts_per_million.abs() as f64 / 1e4)
}
