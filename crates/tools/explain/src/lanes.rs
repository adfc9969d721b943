//! The names of a run's lanes, and how its times are written.

use failsim_core::{Id, Layout, Process, Scenario, Time};
use failsim_report::{ChartAxis, rounds};

use crate::event::TracedEvent;

/// A lane for each process, and a last one for the world around them.
#[derive(Clone)]
pub(crate) struct Lanes {
    pub(crate) layout: Layout,
    pub(crate) names: Vec<String>,
    /// The unit of times in formats for programs.
    pub(crate) unit: Time,
}

impl Lanes {
    pub(crate) fn new(scenario: &Scenario) -> Lanes {
        let layout = scenario.layout().clone();
        // No client can have either name.
        let world = if layout.census().nodes == 0 { "primary" } else { "(network)" };
        let names = layout.census().processes().map(|process| layout.name(process));
        Lanes { names: names.chain([world.into()]).collect(), layout, unit: scenario.time_unit().0 }
    }

    pub(crate) fn of(&self, process: impl Into<Process>) -> usize {
        self.layout.census().index(process.into())
    }

    pub(crate) fn name(&self, process: impl Into<Process>) -> &str {
        &self.names[self.of(process)]
    }

    /// A lane's name in a vector stamp: `w1` for a watcher, `n2` for a node, and otherwise in full.
    pub(crate) fn short_name(&self, lane: usize) -> String {
        match self.layout.census().processes().nth(lane) {
            Some(Process::Watcher(watcher)) => format!("w{}", watcher.index() + 1),
            Some(Process::Node(node)) => format!("n{}", node.index() + 1),
            Some(Process::Store(store)) => format!("s{}", store.index() + 1),
            _ => self.names[lane].clone(),
        }
    }

    pub(crate) fn world(&self) -> usize {
        self.names.len() - 1
    }

    /// How far each lane's wall clock is ahead.
    pub(crate) fn skews(&self) -> Vec<Time> {
        let processes = self.layout.census().processes();
        processes.map(|process| self.layout.skew(process)).chain([Time::ZERO]).collect()
    }

    /// Whether the primary is only a role, and time passes in rounds.
    pub(crate) fn has_only_roles(&self) -> bool {
        self.layout.census().nodes == 0
    }

    pub(crate) fn sentence(&self, entry: &TracedEvent) -> String {
        match (entry.lane == self.world(), self.has_only_roles()) {
            (true, false) => entry.words.clone(),
            (true, true) => format!("the primary {}", entry.words),
            (false, _) if entry.lane >= self.world() - self.layout.census().clients => {
                format!("the {} client {}", self.names[entry.lane], entry.words)
            }
            (false, _) => format!("{} {}", self.names[entry.lane], entry.words),
        }
    }

    pub(crate) fn units(&self, time: Time) -> f64 {
        time.in_units_of(self.unit)
    }

    pub(crate) fn instant(&self, at: Time) -> String {
        if self.has_only_roles() {
            return format!("round {}", (self.units(at) * 1000.0).round() / 1000.0);
        }
        let millis = at.as_micros() / 1000;
        let seconds = |millis: i64| format!("{}.{:03}", millis / 1000, millis % 1000);
        let (minutes, rest) = (millis / 60_000, seconds(millis % 60_000));
        match (minutes / (24 * 60), minutes / 60 % 24, minutes % 60) {
            (0, 0, _) => format!("{} s", seconds(millis)),
            (0, hours, minutes) => format!("{hours}h {minutes}m {rest}s"),
            (days, hours, minutes) => format!("{days}d {hours}h {minutes}m {rest}s"),
        }
    }

    /// The anchor of a stretch of time on the web page.
    pub(crate) fn anchor(&self, from: Time, until: Time) -> String {
        format!("at-{}-{}", self.units(from), self.units(until))
    }

    pub(crate) fn length(&self, length: Time) -> String {
        self.axis().show(self.units(length))
    }

    pub(crate) fn axis(&self) -> ChartAxis {
        if self.has_only_roles() { ChartAxis::new("time", rounds) } else { ChartAxis::time("time") }
    }
}
