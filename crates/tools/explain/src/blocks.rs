//! When a rule held a failover up.
//!
//! A watcher that is cut off by itself names a rule too, though the cluster needs no failover. So a
//! rule counts only while at least half of the running watchers suspect their primary.

use std::collections::{BTreeMap, BTreeSet};

use failsim_core::{Event, Life, Node, Process, Set, Target, Time, Watcher};

/// A rule that held for less than this was only a passing step.
const LEAST_STALL: Time = Time::secs(2);

/// The stretches in which a rule held a failover up, in order.
pub(crate) struct Holds(Vec<Hold>);

struct Hold {
    rule: &'static str,
    from: Time,
    until: Time,
}

impl Holds {
    pub(crate) fn new(facts: &[(Time, Event)], end: Time, watchers: usize) -> Holds {
        let mut state = Watchers { running: Set::first(watchers), ..Watchers::default() };
        let ends = facts.iter().skip(1).map(|(at, _)| *at).chain([end]);
        let holds = facts.iter().zip(ends).filter_map(|(&(from, ref event), until)| {
            state.follow(event);
            let rule = state.rule.filter(|_| from < until && state.want_failover())?;
            Some(Hold { rule, from, until })
        });
        Holds(holds.collect())
    }

    /// The rule that held for longest between two instants, and for how long, unless that is brief.
    pub(crate) fn longest(&self, from: Time, until: Time) -> Option<(&'static str, Time)> {
        let later = &self.0[self.0.partition_point(|hold| hold.until <= from)..];
        let mut lengths = BTreeMap::<_, Time>::new();
        for hold in later.iter().take_while(|hold| hold.from < until) {
            *lengths.entry(hold.rule).or_default() += hold.until.min(until) - hold.from.max(from);
        }
        let longest = lengths.into_iter().max_by_key(|&(_, length)| length);
        longest.filter(|&(_, length)| length > LEAST_STALL)
    }
}

/// What the facts so far say about the watchers.
#[derive(Default)]
struct Watchers {
    rule: Option<&'static str>,
    running: Set<Watcher>,
    primaries: BTreeMap<Watcher, Node>,
    /// Who suspects which process. None is whichever node the watcher takes for the primary.
    suspicions: BTreeSet<(Watcher, Option<Process>)>,
}

impl Watchers {
    fn follow(&mut self, event: &Event) {
        match *event {
            Event::Blocked { rule, .. } => self.rule = Some(rule),
            Event::Unblocked { .. } => self.rule = None,
            Event::Became { process: Process::Watcher(watcher), life } => {
                self.running.set(watcher, life == Life::Running);
            }
            Event::Advertised { watcher, view } => {
                self.primaries.insert(watcher, view.primary);
            }
            Event::Suspicion { watcher, target, suspected } => {
                let process =
                    if let Target::Process(process) = target { Some(process) } else { None };
                if suspected {
                    self.suspicions.insert((watcher, process));
                } else {
                    self.suspicions.remove(&(watcher, process));
                }
            }
            _ => {}
        }
    }

    fn want_failover(&self) -> bool {
        let suspects = |&watcher: &Watcher| {
            let primary = self.primaries.get(&watcher).copied().unwrap_or_default();
            [None, Some(primary.into())].iter().any(|&it| self.suspicions.contains(&(watcher, it)))
        };
        2 * self.running.iter().filter(suspects).count() >= self.running.len()
    }
}
