//! Damage to links, in words.

use std::collections::{BTreeMap, BTreeSet};

use failsim_core::{Harm, Layout, Process};
use failsim_report::listed;

type Side = BTreeSet<Process>;

/// `in_force` counts the faults on each link.
pub(crate) fn words(
    harm: Harm,
    links: &[(Process, Process)],
    began: bool,
    in_force: &mut BTreeMap<(Process, Process), u32>,
    layout: &Layout,
) -> String {
    let ends = ends(links, layout);
    for &link in links {
        let faults = in_force.entry(link).or_default();
        *faults = if began { *faults + 1 } else { *faults - 1 };
    }
    match (harm, began) {
        (Harm::Cut, true) => format!("the network drops everything {ends}"),
        (Harm::Slow, true) => format!("the network slows down {ends}"),
        (Harm::Lossy, true) => format!("the network starts to lose packets {ends}"),
        _ if links.iter().any(|link| in_force[link] > 0) => {
            format!("one fault ends {ends}, but another goes on")
        }
        (_, false) => format!("the network heals {ends}"),
    }
}

/// Senders with the same receivers are one side.
fn ends(links: &[(Process, Process)], layout: &Layout) -> String {
    let mut receivers: BTreeMap<Process, Side> = BTreeMap::new();
    for &(from, to) in links {
        receivers.entry(from).or_default().insert(to);
    }
    let is_mutual =
        links.iter().all(|(from, to)| receivers.get(to).is_some_and(|back| back.contains(from)));
    let mut sides: BTreeMap<Side, Side> = BTreeMap::new();
    for (from, to) in receivers {
        sides.entry(to).or_default().insert(from);
    }
    let mut sides: Vec<_> = sides.into_iter().collect();
    sides.sort_by_key(|(_, senders)| (senders.len(), senders.first().copied()));
    let everyone = layout.census().processes().count();
    let far = |near: &Side, far: &Side| {
        let is_the_rest = near.len() + far.len() == everyone && far.len() >= near.len();
        if is_the_rest { "all others".into() } else { names(far, layout) }
    };
    match &sides[..] {
        [] => "on no link".into(),
        _ if !is_mutual => {
            let ways = sides
                .iter()
                .map(|(to, from)| format!("from {} to {}", names(from, layout), far(from, to)));
            listed(&ways.collect::<Vec<_>>())
        }
        [(other, side), _] => format!("between {} and {}", names(side, layout), far(side, other)),
        _ => format!(
            "between {}",
            listed(&sides.iter().map(|(_, side)| names(side, layout)).collect::<Vec<_>>())
        ),
    }
}

/// A host stands for its processes, if it has several and they are all there.
fn names(side: &Side, layout: &Layout) -> String {
    let mut names: Vec<String> = Vec::new();
    for &process in side {
        let (host, name) = (layout.host(process), layout.name(process));
        let neighbours = layout.on_host(host);
        let is_whole = neighbours.len() > 1 && neighbours.iter().all(|other| side.contains(other));
        let name = if is_whole { host.into() } else { name };
        if !names.contains(&name) {
            names.push(name);
        }
    }
    if names.len() == 1 { names.concat() } else { format!("{{{}}}", names.join(", ")) }
}
