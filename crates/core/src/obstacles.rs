//! The rules that keep watchers from failing over, and which of them holds the cluster up.

use crate::ids::{Set, Watcher};

/// How far a watcher has got when a rule stops it.
///
/// One failover is enough for a cluster, so what holds it up is the rule of the watcher that has
/// got furthest. The others are only waiting for that one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FailoverStep {
    /// It waits for its peers to share its suspicion.
    Agreement,
    /// It may not stand.
    Candidacy,
    /// It stands, and does not win.
    Election,
    /// It has won, and has no new primary yet.
    Promotion,
}

/// A rule that stops one watcher.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Obstacle {
    pub(crate) watcher: Watcher,
    pub(crate) step: FailoverStep,
    pub(crate) rule: &'static str,
    /// Whether it is the elector's finding that no replica may be promoted.
    pub(crate) lacks_candidate: bool,
}

/// The rules that hold now, at most one for each watcher, oldest first.
#[derive(Default)]
pub(crate) struct Obstacles(Vec<Obstacle>);

impl Obstacles {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The one at the furthest step, and of those the newest.
    pub(crate) fn foremost(&self) -> Option<Obstacle> {
        self.0.iter().copied().max_by_key(|obstacle| obstacle.step)
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    /// Replaces the watcher's rule. Naming the same one again does not make it newer.
    pub(crate) fn add(&mut self, obstacle: Obstacle) {
        if !self.0.contains(&obstacle) {
            self.withdraw(Set::only(obstacle.watcher));
            self.0.push(obstacle);
        }
    }

    pub(crate) fn withdraw(&mut self, watchers: Set<Watcher>) {
        self.0.retain(|obstacle| !watchers.contains(obstacle.watcher));
    }

    /// Withdraws the rules that a win has got past.
    pub(crate) fn pass_election(&mut self) {
        self.0.retain(|obstacle| obstacle.step > FailoverStep::Election);
    }
}
