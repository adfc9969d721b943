//! Tells a full trace what happens to the role of primary.

use failsim_core::{Event, SimState, Time};

/// What the trace knows so far.
#[derive(Default)]
pub(crate) struct Narrator {
    trouble: Option<&'static str>,
    stopped_at: Option<Time>,
}

impl Narrator {
    /// The round that began at `began` has found the primary in this `trouble`, or in none.
    #[cold]
    pub(crate) fn probed(
        &mut self,
        began: Time,
        trouble: Option<&'static str>,
        sim: &mut SimState,
    ) {
        if trouble != std::mem::replace(&mut self.trouble, trouble) {
            sim.record(|| Event::Role { words: trouble.unwrap_or("goes on") });
        }
        match trouble {
            Some(_) => self.stop(began),
            None => self.end_outage(Some(began), sim),
        }
    }

    pub(crate) fn stop(&mut self, at: Time) {
        self.stopped_at.get_or_insert(at);
    }

    #[cold]
    pub(crate) fn promoted(&mut self, sim: &mut SimState) {
        self.trouble = None;
        sim.record(|| Event::Role { words: "is replaced by the standby" });
        self.end_outage(Some(sim.clock.now()), sim);
    }

    pub(crate) fn end_outage(&mut self, until: Option<Time>, sim: &mut SimState) {
        if let Some(from) = self.stopped_at.take() {
            sim.record(|| Event::Outage { client: None, from, until });
        }
    }
}
