//! Tells a counterexample in a few lines.

use std::collections::{BTreeMap, BTreeSet};

use failsim_core::{Event, Journal, Node, Scenario, Set, Time, Watcher};
use failsim_report::{listed, message_words};

use crate::fault::{Fault, FaultChoice, Scope};
use crate::leases::{drift_in_words, first_overlap, standing_drift};
use crate::property::{Breach, Property, seconds};
use crate::record::{Record, Step, Transit};
use crate::schedule::Schedule;

/// How many of the wins and promotions before the breach a story tells.
const EVENTS_TOLD: usize = 6;
/// How many messages it tells of, shared between the steps that make up the breach.
const MESSAGES_TOLD: usize = 12;
/// How many characters of a message it shows.
const LONGEST_CONTENT: usize = 140;

/// The faults and what came of them, a line each.
pub(crate) fn story(
    scenario: Option<&Scenario>,
    schedule: &Schedule,
    breach: &Breach,
    record: &Record,
) -> Vec<String> {
    let end = end_of(breach, record);
    let milestone = |position: usize| {
        let words = match event_at(record, position)? {
            Event::Won { watcher, epoch } => format!("{watcher} wins epoch {epoch}"),
            Event::Promoted { view } => {
                format!("{} is promoted in epoch {}", view.primary, view.epoch)
            }
            Event::Demoted { node } => format!("{node} is demoted"),
            Event::Unwritable { node, rule: Some(rule) }
                if breach.property == Property::Recovery =>
            {
                format!("{node} refuses writes; {rule}")
            }
            Event::Mode { node, words } => format!("{node} {words}"),
            Event::InvariantBroken { name } => format!("{name} no longer holds"),
            _ => return None,
        };
        Some((position, words))
    };
    let mut told: BTreeMap<_, _> = (0..end).rev().filter_map(milestone).take(EVENTS_TOLD).collect();
    let culprits = culprits(breach, record, end, schedule.watchers);
    for &(position, watchers) in &culprits {
        told.extend(milestone(position));
        let causes = causes(record, position, watchers).take(MESSAGES_TOLD / culprits.len());
        told.extend(causes.map(|(position, message)| (position, reading(message))));
    }
    let mut first_lease = None;
    if breach.property == Property::OnePrimary {
        told.extend(overlap(record));
        first_lease = lease_from_the_start(&record.journal);
    }
    let clocks =
        scenario.into_iter().flat_map(clocks).chain(first_lease).map(|line| (Time::ZERO, line));
    let faults = schedule.faults.iter().map(|fault| (fault.at, describe(fault)));
    let steps = told.into_iter().map(|(position, line)| (record.steps[position].0, line));
    let mut lines: Vec<_> = clocks.chain(faults).chain(steps).collect();
    lines.sort_by_key(|(at, _)| *at);
    lines.into_iter().map(|(at, line)| format!("{:>9}  {line}", seconds(at))).collect()
}

fn clocks(scenario: &Scenario) -> impl Iterator<Item = String> {
    standing_drift(scenario).filter_map(|event| {
        let Event::Drifted { process, parts_per_million, .. } = event else { return None };
        let (name, how) = (scenario.layout().name(process), drift_in_words(parts_per_million));
        Some(format!("{name} has a clock that runs {how}"))
    })
}

/// Of two primaries with leases, one that has had no grant is the first, which starts with a lease.
fn lease_from_the_start(journal: &Journal) -> Option<String> {
    let granted = first_overlap(journal).into_iter().filter_map(|index| match journal[index].1 {
        Event::Granted { node, .. } => Some(node),
        _ => None,
    });
    let is_ungranted = granted.collect::<Set<Node>>().len() == 1;
    is_ungranted.then(|| format!("{} has just been granted the lease", Node::default()))
}

/// The lines that tell of two primaries, each with the position of its step.
fn overlap(record: &Record) -> impl Iterator<Item = (usize, String)> {
    first_overlap(&record.journal).into_iter().filter_map(|index| {
        let words = match record.journal[index].1 {
            Event::Granted { watcher, node, until } => {
                format!(
                    "{watcher} grants {node} the lease, until {} by that node's clock",
                    seconds(until)
                )
            }
            Event::Writable { node } => format!("{node} accepts writes too: two primaries"),
            Event::Unwritable { node, rule: Some(rule) } => {
                format!("{node} refuses writes; {rule}")
            }
            Event::Unwritable { node, .. } => format!("{node} no longer accepts writes"),
            _ => return None,
        };
        Some((record.steps.iter().position(|(_, step)| *step == Step::Event(index))?, words))
    })
}

fn event_at(record: &Record, position: usize) -> Option<&Event> {
    let Step::Event(index) = record.steps[position].1 else { return None };
    Some(&record.journal[index].1)
}

/// How many steps there are up to the breach. Some events are told only as a run ends.
fn end_of(breach: &Breach, record: &Record) -> usize {
    let is_later = |(at, _): &(Time, Step)| breach.at.is_some_and(|until| *at > until);
    record.steps.iter().position(is_later).unwrap_or(record.steps.len())
}

/// The steps that make up the breach, each with the watchers whose past explains it.
fn culprits(
    breach: &Breach,
    record: &Record,
    end: usize,
    watchers: usize,
) -> Vec<(usize, Set<Watcher>)> {
    let mut wins = (0..end).rev().filter_map(|position| match *event_at(record, position)? {
        Event::Won { watcher, epoch } => Some((position, Set::only(watcher), epoch)),
        _ => None,
    });
    let wins = match breach.property {
        Property::Agreement => {
            let last = wins.next();
            let mut rivals = wins.filter(|win| last.is_some_and(|last| last.1 != win.1));
            let same_epoch = rivals.clone().find(|win| last.is_some_and(|last| last.2 == win.2));
            [last, same_epoch.or_else(|| rivals.next())]
        }
        Property::OnePrimary | Property::NoLoss => [wins.next(), None],
        Property::Recovery => [None, None],
        _ => {
            return end
                .checked_sub(1)
                .map(|last| (last, Set::first(watchers)))
                .into_iter()
                .collect();
        }
    };
    wins.into_iter().flatten().map(|(position, winner, _)| (position, winner)).collect()
}

/// The messages in the causal past of a step, the latest first, with where each was read.
///
/// Those that a watcher sent to itself are left out, and so are routine ones but the last.
fn causes(
    record: &Record,
    position: usize,
    mut reached: Set<Watcher>,
) -> impl Iterator<Item = (usize, &Transit)> {
    let mut read = BTreeSet::new();
    (0..=position).rev().filter_map(move |position| match record.steps[position].1 {
        Step::Read(index) if reached.contains(record.messages[index].to) => {
            let (message, is_last) = (&record.messages[index], read.is_empty());
            read.insert(index);
            let is_told = is_last || !message.is_routine && message.from != message.to;
            is_told.then_some((position, message))
        }
        Step::Sent(index) if read.contains(&index) => {
            reached.insert(record.messages[index].from);
            None
        }
        _ => None,
    })
}

fn reading(Transit { from, to, sent_at, content, is_duplicate, .. }: &Transit) -> String {
    let content = message_words(content);
    let mut shown: String = content.chars().take(LONGEST_CONTENT).collect();
    shown += if shown.len() < content.len() { "..." } else { "" };
    let what = if *is_duplicate { "the network's duplicate of " } else { "" };
    format!("{to} reads {what}{shown}, sent by {from} at {}", seconds(*sent_at))
}

fn describe(fault: &Fault) -> String {
    let names: Vec<_> =
        fault.victims.iter().map(|&victim| String::from(victim.selector())).collect();
    let whom = match fault.scope {
        Scope::Around => names.join(", "),
        Scope::Between => format!("between {}", listed(&names)),
        Scope::OneWay => names.join(" to "),
    };
    let how = match fault.kind {
        FaultChoice::Slow => format!(", latency {}", fault.latency),
        FaultChoice::Lossy => format!(", loss {}", fault.loss.fraction()),
        FaultChoice::Drift => format!(", by {:+}", fault.drift),
        _ => String::new(),
    };
    let how_long = match fault.kind {
        FaultChoice::Crash => ", for good".into(),
        _ if fault.has_length() => format!(", for {}", fault.lasts),
        _ => String::new(),
    };
    format!("{}: {whom}{how}{how_long}", fault.kind.name())
}
