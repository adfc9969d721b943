//! The state of each lane over time: roles, faults, outages and lost writes.

use failsim_core::{Event, Life, Node, Process, Time};
use failsim_report::Band;

use crate::Story;

pub(crate) const LEGEND: [(&str, &str); 9] = [
    ("primary", "primary"),
    ("refusing", "primary that refuses writes"),
    ("replica", "replica"),
    ("served", "writing"),
    ("outage", "no write acknowledged"),
    ("lost", "acknowledged, then lost"),
    ("paused", "paused"),
    ("down", "down"),
    ("damaged", "links damaged"),
];

impl Story {
    /// The bands of each lane, in the unit of the scenario. A later one covers an earlier one.
    pub(crate) fn bands(&self) -> Vec<Vec<Band>> {
        let lanes = &self.lanes;
        let role = |process| match process {
            Process::Watcher(_) => "",
            Process::Node(node) if node == Node::default() => "primary",
            Process::Node(_) => "replica",
            Process::Client(_) => "served",
        };
        let world = if lanes.has_only_roles() { "primary" } else { "" };
        let mut roles: Vec<_> =
            lanes.layout.census().processes().map(role).chain([world]).collect();
        let mut lives = vec![Life::Running; roles.len()];
        let open = |state, at| Band {
            state,
            from: lanes.units(at),
            until: lanes.units(self.outcome.length),
        };
        let mut bands: Vec<_> = roles.iter().map(|&role| vec![open(role, Time::ZERO)]).collect();
        let mut damages = 0;
        for (at, event) in &self.facts {
            let (lane, role) = match *event {
                Event::Became { process, life } => {
                    lives[lanes.of(process)] = life;
                    (lanes.of(process), roles[lanes.of(process)])
                }
                Event::Promoted { view } => (lanes.of(view.primary), "refusing"),
                Event::Unwritable { node, rule: Some(_) } => (lanes.of(node), "refusing"),
                Event::Writable { node } => (lanes.of(node), "primary"),
                Event::Demoted { node } => (lanes.of(node), "replica"),
                Event::Links { began, .. } => {
                    damages += if began { 1 } else { -1 };
                    (lanes.world(), if damages > 0 { "damaged" } else { "" })
                }
                _ => continue,
            };
            roles[lane] = role;
            let state = match lives[lane] {
                Life::Running => role,
                Life::Paused => "paused",
                _ => "down",
            };
            if let Some(last) = bands[lane].last_mut().filter(|last| last.state != state) {
                last.until = lanes.units(*at);
                bands[lane].push(open(state, *at));
            }
        }
        bands
            .iter_mut()
            .for_each(|lane| lane.retain(|band| !band.state.is_empty() && band.from < band.until));
        let band = |state, from, until| Band { until: lanes.units(until), ..open(state, from) };
        for outage in &self.outages {
            let lane = outage.client.map_or(lanes.world(), |client| lanes.of(client));
            bands[lane].push(band("outage", outage.from, outage.until));
        }
        // One stretch of writes may be lost for two reasons in turn.
        let mut losses: Vec<_> = self.losses().collect();
        losses.sort_by_key(|loss| (loss.client, loss.from));
        for run in
            losses.chunk_by(|a, b| a.client == b.client && a.writes.end() + 1 == *b.writes.start())
        {
            bands[lanes.of(run[0].client)].push(band(
                "lost",
                run[0].from,
                run[run.len() - 1].until,
            ));
        }
        bands
    }
}
