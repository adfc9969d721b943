//! Puts events into words, as they come.

use std::collections::{BTreeMap, BTreeSet};

use failsim_check::drift_in_words;
use failsim_core::{
    Activity, Event, Family, Life, Node, Process, Scenario, Set, Target, Time, Watcher,
};

use crate::event::EventKind;
use crate::focus::Detail;
use crate::lanes::Lanes;
use crate::links;

/// An event in words.
pub(crate) struct Description {
    pub(crate) lane: usize,
    pub(crate) kind: EventKind,
    pub(crate) words: String,
    pub(crate) detail: Detail,
}

/// Remembers what the words for later events depend on.
pub(crate) struct Narrator {
    lanes: Lanes,
    /// The elector's words for each of its steps. A step with no words is a minor one.
    steps: &'static [(&'static str, &'static str)],
    lives: Vec<Life>,
    /// The processes that have been told to shut down, and have yet to exit.
    stopping: BTreeSet<Process>,
    writable: Set<Node>,
    /// How many faults are in force on each link.
    damaged: BTreeMap<(Process, Process), u32>,
    /// The watchers that have come to suspect the primary while they were not running.
    suspect_unseen: Set<Watcher>,
    /// When each watcher last learned of a primary.
    informed_at: Vec<Time>,
}

impl Narrator {
    pub(crate) fn new(scenario: &Scenario, lanes: Lanes) -> Narrator {
        Narrator {
            steps: scenario.strategy(Family::Elector).about.steps,
            lives: vec![Life::Running; lanes.names.len()],
            stopping: BTreeSet::new(),
            writable: Set::only(Node::default()),
            damaged: BTreeMap::new(),
            suspect_unseen: Set::EMPTY,
            informed_at: vec![Time::LONG_AGO; lanes.names.len()],
            lanes,
        }
    }

    /// None if it belongs to no lane, as with the losses that are listed at the end of a run.
    pub(crate) fn describe(&mut self, at: Time, event: &Event) -> Option<Description> {
        let on = |process: Process, kind, words: String| Description {
            lane: self.lanes.of(process),
            kind,
            words,
            detail: Detail::Milestones,
        };
        let of_world = |words| Description {
            lane: self.lanes.world(),
            kind: EventKind::Fault,
            words,
            detail: Detail::Milestones,
        };
        Some(match *event {
            Event::Links { harm, ref links, began } => {
                of_world(links::words(harm, links, began, &mut self.damaged, &self.lanes.layout))
            }
            Event::Drifted { process, parts_per_million, began } => {
                let how = drift_in_words(parts_per_million);
                let change = if began { "has" } else { "no longer has" };
                on(process, EventKind::Fault, format!("{change} a clock that runs {how}"))
            }
            Event::InvariantBroken { name } => {
                of_world(format!("the invariant {name} no longer holds"))
            }
            Event::Role { words } => of_world(words.into()),
            Event::Became { process, life } => {
                let before = std::mem::replace(&mut self.lives[self.lanes.of(process)], life);
                let has_exited = !life.is_alive() && self.stopping.remove(&process);
                let mut words = match life {
                    Life::Crashed if has_exited => "exits",
                    _ => change_of_life(before, life, at),
                }
                .to_owned();
                if let Process::Watcher(watcher) = process
                    && self.suspect_unseen.contains(watcher)
                {
                    words += if (before, life) == (Life::Paused, Life::Running) {
                        ", and suspects the primary"
                    } else {
                        ""
                    };
                    self.suspect_unseen.remove(watcher);
                }
                on(process, EventKind::Fault, words)
            }
            Event::Suspicion { watcher, target, suspected } => {
                self.suspicion(at, watcher, target, suspected)?
            }
            Event::Step { watcher, name } => {
                self.reworded(name, on(watcher.into(), EventKind::Step, format!("logs {name}")))
            }
            Event::Ordered { watcher } => {
                on(watcher.into(), EventKind::Fault, "is told by an operator to fail over".into())
            }
            Event::Reset { watcher } => on(
                watcher.into(),
                EventKind::Fault,
                "is told by an operator to forget its replicas and peers".into(),
            ),
            Event::Stopping { process } => {
                if self.lives[self.lanes.of(process)].is_alive() && !self.stopping.insert(process) {
                    return None;
                }
                on(process, EventKind::Fault, "is told to shut down".into())
            }
            Event::Supervised { node, words } => on(node.into(), EventKind::Fault, words.into()),
            Event::Busy { node, activity } => {
                let words = match activity {
                    Activity::Serving => return None,
                    Activity::Loading => "loads its data",
                    Activity::HoldingWrites => "lets writes wait",
                    Activity::Saving => "saves its data, and answers nothing meanwhile",
                };
                on(node.into(), EventKind::Step, words.into())
            }
            Event::Configured { node, source } if node == source => {
                on(node.into(), EventKind::Fault, "is set up as a primary".into())
            }
            Event::Configured { node, source } => {
                on(node.into(), EventKind::Fault, format!("is set up as a replica of {source}"))
            }
            Event::Moved { node, is_known: false } => {
                on(node.into(), EventKind::Fault, "gets an address that nobody knows".into())
            }
            Event::Moved { node, .. } => {
                on(node.into(), EventKind::Step, "is found at its new address".into())
            }
            Event::Overflowed { node, source } => on(
                source.into(),
                EventKind::Step,
                format!("drops the link of {node}, for which too much is queued"),
            ),
            Event::StoreStep { store, words } => on(store.into(), EventKind::Step, words.into()),
            Event::Begun { watcher } => self.reworded(
                "begin",
                on(watcher.into(), EventKind::Begin, "begins a failover".into()),
            ),
            Event::Stood { watcher } => {
                self.reworded("stand", on(watcher.into(), EventKind::Step, "asks for votes".into()))
            }
            Event::Voted { watcher, candidate } => {
                on(watcher.into(), EventKind::Vote, format!("votes for {candidate}"))
            }
            Event::Won { watcher, epoch } => self
                .reworded("win", on(watcher.into(), EventKind::Win, format!("wins epoch {epoch}"))),
            Event::Resigned { watcher } => {
                on(watcher.into(), EventKind::Resign, "gives up the right to promote".into())
                    .minor_if(true)
            }
            Event::Advertised { watcher, view } => {
                self.informed_at[self.lanes.of(watcher)] = at;
                on(
                    watcher.into(),
                    EventKind::Announce,
                    format!("names {} as the primary", view.primary),
                )
                .minor_if(self.lanes.has_only_roles())
            }
            Event::Promoted { view } => on(
                view.primary.into(),
                EventKind::Promote,
                format!("is promoted in epoch {}", view.epoch),
            ),
            Event::Demoted { node } => on(node.into(), EventKind::Demote, "is demoted".into()),
            Event::Writable { node } => {
                let other = self
                    .writable
                    .iter()
                    .next()
                    .map(|other| format!(", and so does {other}: two primaries"));
                self.writable.insert(node);
                on(
                    node.into(),
                    EventKind::Writable,
                    format!("accepts writes{}", other.unwrap_or_default()),
                )
            }
            Event::Unwritable { node, rule } => {
                self.writable.remove(node);
                on(node.into(), EventKind::Unwritable, format!("refuses writes; {}", rule?))
            }
            Event::Mode { node, words } => on(node.into(), EventKind::Sync, words.into()),
            Event::Synced { node, source, is_full: true } => on(
                node.into(),
                EventKind::Sync,
                format!("replaces its data with a full copy from {source}"),
            ),
            Event::Synced { node, source, .. } => {
                on(node.into(), EventKind::Sync, format!("catches up with {source}"))
            }
            Event::Turned { client, node } => {
                on(client.into(), EventKind::Move, format!("turns to {node}"))
            }
            Event::Served { client, node } => on(
                client.into(),
                EventKind::Served,
                format!("has its writes acknowledged by {node}"),
            ),
            Event::Refused { client, reason } => {
                on(client.into(), EventKind::Refused, format!("cannot write: {reason}"))
            }
            _ => return None,
        })
    }

    /// A step in the elector's own words, if it has any.
    fn reworded(&self, name: &str, plain: Description) -> Description {
        match self.steps.iter().find(|(step, _)| *step == name) {
            Some((_, "")) => plain.minor_if(true),
            Some(&(_, words)) => Description { words: words.into(), ..plain },
            None => plain,
        }
    }

    fn suspicion(
        &mut self,
        at: Time,
        watcher: Watcher,
        target: Target,
        suspected: bool,
    ) -> Option<Description> {
        let lane = self.lanes.of(watcher);
        // The model keeps judging for a watcher that is not running, but that watcher cannot act.
        let is_running = self.lives[lane] == Life::Running;
        if target == Target::Primary {
            self.suspect_unseen.set(watcher, suspected && !is_running);
        }
        let (whom, is_minor) = match target {
            Target::Primary => ("the primary", !suspected && self.informed_at[lane] == at),
            Target::Process(process) => {
                (self.lanes.name(process), matches!(process, Process::Node(_)))
            }
        };
        let words = format!("{}suspects {whom}", if suspected { "" } else { "no longer " });
        is_running.then(|| {
            Description { lane, kind: EventKind::Suspicion, words, detail: Detail::Milestones }
                .minor_if(is_minor)
        })
    }
}

impl Description {
    /// A minor event is shown only with the messages.
    fn minor_if(self, is_minor: bool) -> Description {
        if is_minor { Description { detail: Detail::Messages, ..self } } else { self }
    }
}

fn change_of_life(before: Life, now: Life, at: Time) -> &'static str {
    match (before, now) {
        (_, Life::Absent) => "has yet to join",
        (_, Life::Crashed) if at == Time::ZERO => "is down at the start",
        (Life::Off, Life::Crashed) => "has power again, but is still down",
        (_, Life::Crashed) => "crashes",
        (_, Life::Off) => "loses power",
        (Life::Running, _) => "pauses",
        (_, Life::Paused) => "starts, but is paused",
        (Life::Paused, _) => "wakes",
        (Life::Absent, _) => "joins",
        _ => "restarts",
    }
}
