//! A change to a deployment, which gives both the steps to take and the subject to simulate.

use failsim_core::{ScenarioError, Time};
use failsim_redis_config::{ConflictKind, Procedure};

use crate::subject::Subject;

/// One thing that advice can ask for.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// Remove a conflict between the files.
    Cure(ConflictKind),
    /// Give a scenario's key this value on every process.
    Set(String, String),
    /// Have the service manager wait this long before it restarts a node.
    DelayRestarts(Time),
    /// Run at least three Sentinels, each on a host with no other.
    SpreadSentinels,
    /// Add a replica.
    AddReplica,
}

impl Subject {
    /// The subject after these changes, and how to make them. `None` if no safe steps can be given.
    ///
    /// # Errors
    /// If the result is no valid scenario.
    pub fn after(&self, changes: &[Change]) -> Result<Option<(Subject, Procedure)>, ScenarioError> {
        let (mut deployment, mut assumptions) = (self.deployment.clone(), self.assumptions.clone());
        let mut procedure = Procedure::default();
        for change in changes {
            let steps = match change {
                Change::Cure(kind) => deployment.cure(*kind),
                Change::Set(key, value) => {
                    assumptions.unset(key);
                    deployment.set(key, value)
                }
                Change::DelayRestarts(delay) => {
                    assumptions.restart_time = *delay;
                    let delay = std::time::Duration::from_micros(delay.as_micros().unsigned_abs());
                    Some(Procedure::delay_restarts(&deployment, delay))
                }
                Change::SpreadSentinels => {
                    assumptions.sentinels_down = 0;
                    Some(deployment.spread_sentinels())
                }
                Change::AddReplica => Some(deployment.add_replica()),
            };
            let Some(steps) = steps else { return Ok(None) };
            procedure.extend(steps);
        }
        // A `--set` that fixes the counts, or lists a value for each process, leaves no room for others.
        let resizes = changes
            .iter()
            .any(|change| matches!(change, Change::SpreadSentinels | Change::AddReplica));
        match Subject::assemble(deployment, assumptions) {
            Err(_) if resizes => Ok(None),
            subject => Ok(Some((subject?, procedure))),
        }
    }
}
