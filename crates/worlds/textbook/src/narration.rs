//! Tells a full trace what befalls the role of primary.

use failsim_core::{Event, Scene, Time};

/// What has been told so far.
#[derive(Default)]
pub(crate) struct Told {
    trouble: Option<&'static str>,
    stopped_at: Option<Time>,
}

impl Told {
    /// The round that began at `began` has found the primary in this `trouble`, or in none.
    #[cold]
    pub(crate) fn probed(&mut self, began: Time, trouble: Option<&'static str>, scene: &mut Scene) {
        if trouble != std::mem::replace(&mut self.trouble, trouble) {
            scene.record(|| Event::Role { words: trouble.unwrap_or("goes on") });
        }
        match trouble {
            Some(_) => self.stop(began),
            None => self.end_outage(Some(began), scene),
        }
    }

    pub(crate) fn stop(&mut self, at: Time) {
        self.stopped_at.get_or_insert(at);
    }

    #[cold]
    pub(crate) fn promoted(&mut self, scene: &mut Scene) {
        self.trouble = None;
        scene.record(|| Event::Role { words: "is replaced by the standby" });
        self.end_outage(Some(scene.now()), scene);
    }

    pub(crate) fn end_outage(&mut self, until: Option<Time>, scene: &mut Scene) {
        if let Some(from) = self.stopped_at.take() {
            scene.record(|| Event::Outage { client: None, from, until });
        }
    }
}
