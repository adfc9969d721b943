//! Judges a protocol's invariants as a run goes on.

use crate::event::Event;
use crate::ids::{Set, Watcher};
use crate::invariant::{Invariant, InvariantKind, States};
use crate::state::SimState;

/// The invariants that a run has yet to break or reach. By default there are none.
pub(super) struct Judge<P> {
    open: Vec<Invariant<P>>,
}

impl<P> Default for Judge<P> {
    fn default() -> Self {
        Judge { open: Vec::new() }
    }
}

impl<P> Judge<P> {
    /// Takes the invariants only if the run's observer wants them.
    pub(super) fn new(invariants: fn() -> Vec<Invariant<P>>, sim: &SimState) -> Self {
        Judge { open: if sim.trace.wants_invariants { invariants() } else { Vec::new() } }
    }

    /// Records each invariant that these states are the first to break or reach.
    #[inline(always)]
    pub(super) fn look(
        &mut self,
        states: &[P],
        is_alive: impl Fn(&Watcher) -> bool,
        sim: &mut SimState,
    ) {
        if !self.open.is_empty() {
            let alive = Set::first(states.len()).iter().filter(is_alive).collect();
            self.close_decided(&States::new(states, alive), sim);
        }
    }

    #[cold]
    fn close_decided(&mut self, states: &States<P>, sim: &mut SimState) {
        self.open.retain(|&Invariant { name, kind, holds }| {
            match (kind, holds(states)) {
                (InvariantKind::Always, false) => sim.record(|| Event::InvariantBroken { name }),
                (InvariantKind::Sometimes, true) => sim.record(|| Event::InvariantReached { name }),
                _ => return true,
            }
            false
        });
    }
}
