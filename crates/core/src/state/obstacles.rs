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
pub(super) struct Obstacle {
    pub(super) watcher: Watcher,
    pub(super) step: FailoverStep,
    pub(super) rule: &'static str,
}

/// The rules that hold now, at most one for each watcher, oldest first.
#[derive(Default)]
pub(super) struct Obstacles(Vec<Obstacle>);

impl Obstacles {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The one at the furthest step, and of those the newest.
    pub(super) fn furthest(&self) -> Option<Obstacle> {
        self.0.iter().copied().max_by_key(|obstacle| obstacle.step)
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Replaces the watcher's rule. Naming the same one again does not make it newer.
    pub(super) fn add(&mut self, obstacle: Obstacle) {
        if !self.0.contains(&obstacle) {
            self.withdraw(Set::only(obstacle.watcher));
            self.0.push(obstacle);
        }
    }

    pub(super) fn withdraw(&mut self, watchers: Set<Watcher>) {
        self.0.retain(|obstacle| !watchers.contains(obstacle.watcher));
    }

    /// Withdraws the rules that a win has got past.
    pub(super) fn pass_election(&mut self) {
        self.0.retain(|obstacle| obstacle.step > FailoverStep::Election);
    }
}
