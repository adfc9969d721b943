//! When quiet time may be skipped.

use failsim_core::{Life, Time};

use crate::agent::{Agent, State};
use crate::options::Options;

/// The most that a routine loop is late, and the most that any sleeps.
const DELAY: Time = Time::secs(1);
const LONGEST_SLEEP: Time = Time::secs(2);

impl Agent {
    /// After how long without a change it has seen all there is to see, in whole loops. None while
    /// something is under way that takes its own time.
    pub(crate) fn time_to_settle(&self, now: Time) -> Option<Time> {
        let Options { ttl, loop_wait, retry_timeout, .. } = self.options;
        let time = self.with(|State { ha, io, .. }| {
            let is_starting = io.report.is_starting || io.report.life == Life::Paused;
            if ha.is_exiting || is_starting || ha.task.is_some() && io.report.life.is_alive() {
                None
            } else if ha.routine_at.is_some_and(|at| now - at < loop_wait + DELAY) {
                // The store itself knows whether a lease is running out.
                Some(loop_wait * 2 + DELAY + LONGEST_SLEEP)
            } else {
                Some(ttl + retry_timeout * 3 + loop_wait * 3)
            }
        });
        time.map(|time| time.ceil(loop_wait))
    }
}
