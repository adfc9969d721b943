//! Properties that an elector states over the states of all its watchers.

use crate::ids::{Id, Set, Watcher};

/// A named property of the watchers' states, which `failsim check` judges after every step.
///
/// ```
/// # use failsim_core::Invariant;
/// struct Voter { term: u64, is_leader: bool }
///
/// let one_leader = Invariant::<Voter>::always("one-leader-per-term", |states| {
///     states.pairs().all(|(a, b)| !(a.is_leader && b.is_leader && a.term == b.term))
/// });
/// ```
pub struct Invariant<P> {
    /// What `--property` and reports call it.
    pub name: &'static str,
    /// When it must hold.
    pub kind: InvariantKind,
    /// Whether it holds now.
    pub holds: fn(&States<P>) -> bool,
}

/// When an [`Invariant`] must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InvariantKind {
    /// After every step of every run.
    Always,
    /// After some step of some run. That shows that a search reaches the cases that matter.
    Sometimes,
}

impl<P> Invariant<P> {
    /// A property that no run may break.
    pub fn always(name: &'static str, holds: fn(&States<P>) -> bool) -> Self {
        Invariant { name, kind: InvariantKind::Always, holds }
    }

    /// A property that some run must reach.
    pub fn sometimes(name: &'static str, holds: fn(&States<P>) -> bool) -> Self {
        Invariant { name, kind: InvariantKind::Sometimes, holds }
    }
}

/// Every watcher's state at one instant. A dead watcher has the state in which it died.
pub struct States<'a, P> {
    states: &'a [P],
    alive: Set<Watcher>,
}

impl<'a, P> States<'a, P> {
    /// Takes the states in the order of their watchers, and the watchers that are running or paused.
    pub fn new(states: &'a [P], alive: Set<Watcher>) -> Self {
        States { states, alive }
    }

    /// All of them, in the order of their watchers.
    pub fn all(&self) -> &'a [P] {
        self.states
    }

    /// Those of the watchers that are running or paused.
    pub fn alive(&self) -> impl Iterator<Item = &'a P> + Clone + use<'a, P> {
        let states = self.states;
        self.alive.iter().map(move |watcher| &states[watcher.index()])
    }

    /// Each pair of two watchers' states, dead or alive, once.
    pub fn pairs(&self) -> impl Iterator<Item = (&'a P, &'a P)> + use<'a, P> {
        let states = self.states;
        (0..states.len())
            .flat_map(move |last| states[..last].iter().map(move |first| (first, &states[last])))
    }
}
