//! Puts events into words, as they come.

use std::collections::BTreeMap;

use failsim_core::{Event, Family, Life, Node, Process, Scenario, Set, Target, Time, Watcher};

use crate::lanes::Lanes;
use crate::{Detail, links};

/// An event in words.
pub(crate) struct Telling {
    pub(crate) lane: usize,
    pub(crate) kind: &'static str,
    pub(crate) words: String,
    pub(crate) detail: Detail,
}

/// Remembers what the words for later events depend on.
pub(crate) struct Teller {
    lanes: Lanes,
    steps: &'static [(&'static str, &'static str)],
    lives: Vec<Life>,
    writable: Set<Node>,
    damaged: BTreeMap<(Process, Process), u32>,
    /// The watchers that have come to suspect the primary while they were not running.
    untold: Set<Watcher>,
    /// When each watcher last learned of a primary.
    informed_at: Vec<Time>,
}

impl Teller {
    pub(crate) fn new(scenario: &Scenario, lanes: Lanes) -> Teller {
        Teller {
            steps: scenario.strategy(Family::Elector).about.steps,
            lives: vec![Life::Running; lanes.names.len()],
            writable: Set::only(Node::default()),
            damaged: BTreeMap::new(),
            untold: Set::EMPTY,
            informed_at: vec![Time::LONG_AGO; lanes.names.len()],
            lanes,
        }
    }

    /// None if it is no event of any lane, such as an entry of the closing books.
    pub(crate) fn tell(&mut self, at: Time, event: &Event) -> Option<Telling> {
        let on = |process: Process, kind, words: String| Telling {
            lane: self.lanes.of(process),
            kind,
            words,
            detail: Detail::Milestones,
        };
        let of_world = |words| Telling {
            lane: self.lanes.world(),
            kind: "fault",
            words,
            detail: Detail::Milestones,
        };
        Some(match *event {
            Event::Links { harm, ref links, began } => {
                of_world(links::words(harm, links, began, &mut self.damaged, &self.lanes.layout))
            }
            Event::Role { words } => of_world(words.into()),
            Event::Became { process, life } => {
                let before = std::mem::replace(&mut self.lives[self.lanes.of(process)], life);
                let mut words = change_of_life(before, life, at).to_owned();
                if let Process::Watcher(watcher) = process
                    && self.untold.contains(watcher)
                {
                    words += if (before, life) == (Life::Paused, Life::Running) {
                        ", and suspects the primary"
                    } else {
                        ""
                    };
                    self.untold.remove(watcher);
                }
                on(process, "fault", words)
            }
            Event::Suspicion { watcher, target, suspected } => {
                self.suspicion(at, watcher, target, suspected)?
            }
            Event::Step { watcher, name } => {
                match self.steps.iter().find(|(step, _)| *step == name) {
                    Some((_, "")) => {
                        on(watcher.into(), "step", format!("logs {name}")).lesser(true)
                    }
                    Some((_, words)) => on(watcher.into(), "step", (*words).into()),
                    None => on(watcher.into(), "step", format!("logs {name}")),
                }
            }
            Event::Ordered { watcher } => {
                on(watcher.into(), "fault", "is told by an operator to fail over".into())
            }
            Event::Begun { watcher } => on(watcher.into(), "begin", "begins a failover".into()),
            Event::Voted { watcher, candidate } => {
                on(watcher.into(), "vote", format!("votes for {candidate}"))
            }
            Event::Won { watcher, epoch } => {
                on(watcher.into(), "win", format!("wins epoch {epoch}"))
            }
            Event::Resigned { watcher } => {
                on(watcher.into(), "resign", "gives up the right to promote".into()).lesser(true)
            }
            Event::Advertised { watcher, view } => {
                self.informed_at[self.lanes.of(watcher)] = at;
                on(watcher.into(), "announce", format!("names {} as the primary", view.primary))
                    .lesser(self.lanes.has_only_roles())
            }
            Event::Promoted { view } => {
                on(view.primary.into(), "promote", format!("is promoted in epoch {}", view.epoch))
            }
            Event::Demoted { node } => on(node.into(), "demote", "is demoted".into()),
            Event::Writable { node } => {
                let other = self
                    .writable
                    .iter()
                    .next()
                    .map(|other| format!(", and so does {other}: two primaries"));
                self.writable.insert(node);
                on(node.into(), "writable", format!("accepts writes{}", other.unwrap_or_default()))
            }
            Event::Unwritable { node, rule } => {
                self.writable.remove(node);
                on(node.into(), "unwritable", format!("refuses writes; {}", rule?))
            }
            Event::Synced { node, source, is_full: true } => {
                on(node.into(), "sync", format!("replaces its data with a full copy from {source}"))
            }
            Event::Synced { node, source, .. } => {
                on(node.into(), "sync", format!("catches up with {source}"))
            }
            Event::Turned { client, node } => on(client.into(), "move", format!("turns to {node}")),
            Event::Served { client, node } => {
                on(client.into(), "served", format!("has its writes acknowledged by {node}"))
            }
            Event::Refused { client, reason } => {
                on(client.into(), "refused", format!("cannot write: {reason}"))
            }
            _ => return None,
        })
    }

    fn suspicion(
        &mut self,
        at: Time,
        watcher: Watcher,
        target: Target,
        suspected: bool,
    ) -> Option<Telling> {
        let lane = self.lanes.of(watcher);
        // The detector of a watcher that is not running goes on, but tells nobody.
        let is_heard = self.lives[lane] == Life::Running;
        if target == Target::Primary {
            self.untold.set(watcher, suspected && !is_heard);
        }
        let (whom, is_lesser) = match target {
            Target::Primary => ("the primary", !suspected && self.informed_at[lane] == at),
            Target::Process(process) => {
                (self.lanes.name(process), matches!(process, Process::Node(_)))
            }
        };
        let words = format!("{}suspects {whom}", if suspected { "" } else { "no longer " });
        is_heard.then(|| {
            Telling { lane, kind: "suspicion", words, detail: Detail::Milestones }.lesser(is_lesser)
        })
    }
}

impl Telling {
    fn lesser(self, is_lesser: bool) -> Telling {
        if is_lesser { Telling { detail: Detail::Messages, ..self } } else { self }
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
