//! What a rig can do while it brings a cluster up.

use std::io;
use std::ops::Range;
use std::rc::Rc;

use failsim_core::{Process, Time};
use tokio::task::JoinSet;

use crate::testbed::Testbed;

/// The part of a trial before its scenario starts.
pub struct WarmUp<'a> {
    /// The trial's scenario, clock and addresses.
    pub testbed: &'a Rc<Testbed>,
    /// The servers to start, which are all but those that join later.
    pub servers: Vec<Process>,
    /// When the first fault begins.
    pub first_fault: Time,
    /// What is spawned here runs until the scenario ends.
    pub tasks: &'a mut JoinSet<()>,
    /// When watchers were made to sync their disks, and when they were done. The prediction takes
    /// `disk.sync_time` from these.
    pub syncs: Vec<Range<Time>>,
    pub(crate) start: &'a mut dyn FnMut(Process, Time) -> io::Result<()>,
}

impl WarmUp<'_> {
    /// Starts each of `servers` at a random moment within `period`, and returns after the last.
    ///
    /// # Errors
    /// If one cannot be configured or started.
    pub async fn start_within(&mut self, period: Time, servers: &[Process]) -> io::Result<()> {
        let testbed = self.testbed;
        let at_random = |&server: &Process| (testbed.now() + testbed.random_phase(period), server);
        let mut starts: Vec<_> = servers.iter().map(at_random).collect();
        starts.sort();
        for (time, server) in starts {
            testbed.sleep_until(time).await;
            (self.start)(server, time)?;
        }
        Ok(())
    }

    /// Sets the trial's clock, so that time 0 comes after this `wait`.
    pub fn start_scenario_in(&self, wait: Time) {
        self.testbed.set_zero_in(wait);
    }
}
