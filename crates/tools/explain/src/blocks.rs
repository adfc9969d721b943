//! When one of the elector's rules blocked a failover.
//!
//! A watcher that is cut off alone is blocked too, though the cluster needs no failover. So a
//! rule counts only while at least half of the running watchers suspect their primary. Without a
//! detector, it counts while some watcher has stood, or no primary is running.

use std::collections::{BTreeMap, BTreeSet};

use failsim_core::{Event, Family, Life, Node, Process, Scenario, Set, Target, Time, Watcher};

/// A rule that blocks for less than this is a normal step of a failover.
const SHORTEST_BLOCK: Time = Time::secs(2);

/// The stretches in which a rule blocked a failover, in order.
pub(crate) struct BlockedPeriods {
    periods: Vec<BlockedPeriod>,
    state: WatcherStates,
    /// The time up to which they are known.
    reached: Time,
}

struct BlockedPeriod {
    rule: &'static str,
    from: Time,
    until: Time,
}

impl BlockedPeriods {
    pub(crate) fn new(scenario: &Scenario) -> BlockedPeriods {
        let state = WatcherStates {
            running: Set::first(scenario.layout().census().watchers),
            ignores_detector: scenario.strategy(Family::Elector).about.ignores_detector,
            in_role: Set::only(Node::default()),
            ..WatcherStates::default()
        };
        BlockedPeriods { periods: Vec::new(), state, reached: Time::ZERO }
    }

    pub(crate) fn follow(&mut self, at: Time, event: &Event) {
        self.pass(at);
        self.state.follow(event);
    }

    /// Lets the time pass in which nothing happens.
    pub(crate) fn pass(&mut self, until: Time) {
        let from = std::mem::replace(&mut self.reached, until);
        let rule = self.state.rule.filter(|_| from < until && self.state.want_failover());
        self.periods.extend(rule.map(|rule| BlockedPeriod { rule, from, until }));
    }

    /// The rule that blocked for longest between two instants, and how long, unless briefly.
    pub(crate) fn longest(&self, from: Time, until: Time) -> Option<(&'static str, Time)> {
        let later = &self.periods[self.periods.partition_point(|period| period.until <= from)..];
        let mut lengths = BTreeMap::<_, Time>::new();
        for period in later.iter().take_while(|period| period.from < until) {
            *lengths.entry(period.rule).or_default() +=
                period.until.min(until) - period.from.max(from);
        }
        let longest = lengths.into_iter().max_by_key(|&(_, length)| length);
        longest.filter(|&(_, length)| length > SHORTEST_BLOCK)
    }
}

/// What the events so far say about the watchers.
#[derive(Default)]
struct WatcherStates {
    rule: Option<&'static str>,
    running: Set<Watcher>,
    primaries: BTreeMap<Watcher, Node>,
    /// Who suspects which process. None is whichever node the watcher takes for the primary.
    suspicions: BTreeSet<(Watcher, Option<Process>)>,
    ignores_detector: bool,
    /// Whether any has stood since a primary was last named.
    has_stood: bool,
    /// The nodes in the primary's role, and the nodes that are not running.
    in_role: Set<Node>,
    down: Set<Node>,
}

impl WatcherStates {
    fn follow(&mut self, event: &Event) {
        match *event {
            Event::Blocked { rule, .. } => self.rule = Some(rule),
            Event::Unblocked { .. } => self.rule = None,
            Event::Became { process: Process::Watcher(watcher), life } => {
                self.running.set(watcher, life == Life::Running);
            }
            Event::Became { process: Process::Node(node), life } => {
                self.down.set(node, life != Life::Running)
            }
            Event::Promoted { view } => self.in_role.insert(view.primary),
            Event::Demoted { node } => self.in_role.remove(node),
            Event::Stood { .. } => self.has_stood = true,
            Event::Advertised { watcher, view } => {
                self.has_stood = false;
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
        if self.ignores_detector {
            return self.has_stood || (self.in_role - self.down).is_empty();
        }
        let suspects = |&watcher: &Watcher| {
            let primary = self.primaries.get(&watcher).copied().unwrap_or_default();
            [None, Some(primary.into())].iter().any(|&it| self.suspicions.contains(&(watcher, it)))
        };
        2 * self.running.iter().filter(suspects).count() >= self.running.len()
    }
}
