//! Tells a counterexample in a few lines.

use failsim_core::{Event, Journal, Time};

use crate::fault::{Fault, FaultChoice};
use crate::property::{Breach, seconds};
use crate::schedule::Schedule;

/// How many of the wins and promotions before the breach a story tells.
const EVENTS_TOLD: usize = 6;

/// The faults and what came of them, a line each.
pub(crate) fn story(schedule: &Schedule, breach: &Breach, journal: &Journal) -> Vec<String> {
    let until = breach.at.unwrap_or(Time::NEVER);
    let events =
        journal.iter().rev().filter(|(at, _)| *at <= until).filter_map(|(at, event)| match event {
            Event::Won { watcher, epoch } => Some((*at, format!("{watcher} wins epoch {epoch}"))),
            Event::Promoted { view } => {
                Some((*at, format!("{} is promoted in epoch {}", view.primary, view.epoch)))
            }
            Event::Demoted { node } => Some((*at, format!("{node} is demoted"))),
            _ => None,
        });
    let mut lines: Vec<_> = events.take(EVENTS_TOLD).collect();
    lines.extend(schedule.faults.iter().rev().map(|fault| (fault.at, describe(fault))));
    lines.reverse();
    lines.sort_by_key(|(at, _)| *at);
    lines.into_iter().map(|(at, line)| format!("{:>9}  {line}", seconds(at))).collect()
}

fn describe(fault: &Fault) -> String {
    let names: Vec<_> =
        fault.victims.iter().map(|&victim| String::from(victim.selector())).collect();
    let whom = names.join(if fault.kind == FaultChoice::Cut { " to " } else { ", " });
    let how_long = match fault.kind {
        FaultChoice::Crash => ", for good".into(),
        _ if fault.has_length() => format!(", for {}", fault.lasts),
        _ => String::new(),
    };
    format!("{}: {whom}{how_long}", fault.kind.name())
}
