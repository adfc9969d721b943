//! The state of each lane over time: roles, faults, outages and lost writes.

use failsim_core::{Event, Life, Node, Process, Time};

use self::LaneState::{
    Damaged, Down, Lost, Outage, Paused, Primary, Refusing, Replica, Served, Split,
};
use crate::story::Story;

/// What a lane is in for a while.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LaneState {
    Primary,
    Split,
    Refusing,
    Replica,
    Served,
    Outage,
    Lost,
    Paused,
    Down,
    Damaged,
}

impl LaneState {
    pub(crate) const ALL: [LaneState; 10] =
        [Primary, Split, Refusing, Replica, Served, Outage, Lost, Paused, Down, Damaged];

    /// Its name in style sheets and traces, and its words in a legend.
    pub(crate) fn names(self) -> (&'static str, &'static str) {
        match self {
            Primary => ("primary", "primary"),
            Split => ("split", "one of two primaries at once"),
            Refusing => ("refusing", "primary that refuses writes"),
            Replica => ("replica", "replica"),
            Served => ("served", "writing"),
            Outage => ("outage", "no write acknowledged"),
            Lost => ("lost", "acknowledged, then lost"),
            Paused => ("paused", "paused"),
            Down => ("down", "down"),
            Damaged => ("damaged", "links damaged"),
        }
    }
}

/// A stretch in which a lane is in one state. Times are in the unit of the scenario.
#[derive(Clone, Copy)]
pub(crate) struct LaneBand {
    pub(crate) state: LaneState,
    pub(crate) from: f64,
    pub(crate) until: f64,
}

impl LaneBand {
    pub(crate) fn name(&self) -> &'static str {
        self.state.names().0
    }
}

/// The parts of `mark` in which a lane with these `states`, which are in order, is a primary.
fn while_primary(states: &[LaneBand], mark: LaneBand) -> impl Iterator<Item = LaneBand> {
    let later = states[states.partition_point(|band| band.until <= mark.from)..].iter();
    let during =
        later.take_while(move |band| band.from < mark.until).filter(|band| band.state == Primary);
    during.map(move |band| LaneBand {
        from: band.from.max(mark.from),
        until: band.until.min(mark.until),
        ..mark
    })
}

impl Story {
    /// The bands of each lane. A later one covers an earlier one.
    pub(crate) fn bands(&self) -> Vec<Vec<LaneBand>> {
        let lanes = &self.lanes;
        let band = |state, from, until| LaneBand {
            state,
            from: lanes.units(from),
            until: lanes.units(until),
        };
        let of_changes = |changes: Vec<(Time, Option<LaneState>)>| {
            let ends = changes.iter().skip(1).map(|&(at, _)| at).chain([self.outcome.length]);
            let lasting = changes.iter().zip(ends).filter(|&(&(from, _), until)| from < until);
            lasting.filter_map(|(&(from, state), until)| Some(band(state?, from, until))).collect()
        };
        let mut bands: Vec<Vec<_>> = self.state_changes().into_iter().map(of_changes).collect();
        let splits = self.two_primaries();
        for (lane, own) in bands.iter_mut().enumerate() {
            let involved =
                splits.iter().filter(|split| split.nodes.iter().any(|node| lanes.of(node) == lane));
            let marks =
                involved.flat_map(|split| while_primary(own, band(Split, split.from, split.until)));
            let marks = Vec::from_iter(marks);
            own.extend(marks);
        }
        for outage in &self.outages {
            let lane = outage.client.map_or(lanes.world(), |client| lanes.of(client));
            bands[lane].push(band(Outage, outage.from, outage.until));
        }
        // Consecutive writes are one band, even if they were lost for two reasons in turn.
        let mut losses: Vec<_> = self.losses().collect();
        losses.sort_by_key(|loss| (loss.client, loss.from));
        for run in
            losses.chunk_by(|a, b| a.client == b.client && a.writes.end() + 1 == *b.writes.start())
        {
            bands[lanes.of(run[0].client)].push(band(Lost, run[0].from, run[run.len() - 1].until));
        }
        bands
    }

    /// For each lane, when its role or its life changed, and to what. None is nothing to show.
    fn state_changes(&self) -> Vec<Vec<(Time, Option<LaneState>)>> {
        let lanes = &self.lanes;
        let first_role = |process| match process {
            Process::Watcher(_) | Process::Store(_) => None,
            Process::Node(node) if node == Node::default() => Some(Primary),
            Process::Node(_) => Some(Replica),
            Process::Client(_) => Some(Served),
        };
        let world = lanes.has_only_roles().then_some(Primary);
        let mut roles: Vec<_> =
            lanes.layout.census().processes().map(first_role).chain([world]).collect();
        let mut lives = vec![Life::Running; roles.len()];
        let mut changes: Vec<_> = roles.iter().map(|&role| vec![(Time::ZERO, role)]).collect();
        let mut link_faults = 0;
        for (at, event) in &self.journal {
            let (lane, role) = match *event {
                Event::Became { process, life } => {
                    lives[lanes.of(process)] = life;
                    (lanes.of(process), roles[lanes.of(process)])
                }
                Event::Promoted { view } => (lanes.of(view.primary), Some(Refusing)),
                Event::Unwritable { node, rule: Some(_) } => (lanes.of(node), Some(Refusing)),
                Event::Writable { node } => (lanes.of(node), Some(Primary)),
                Event::Demoted { node } => (lanes.of(node), Some(Replica)),
                Event::Links { began, .. } => {
                    link_faults += if began { 1 } else { -1 };
                    (lanes.world(), (link_faults > 0).then_some(Damaged))
                }
                _ => continue,
            };
            roles[lane] = role;
            let state = match lives[lane] {
                Life::Running => role,
                Life::Paused => Some(Paused),
                _ => Some(Down),
            };
            if changes[lane].last().is_some_and(|&(_, last)| last != state) {
                changes[lane].push((*at, state));
            }
        }
        changes
    }
}
