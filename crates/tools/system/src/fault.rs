//! The faults that a system adds to the standard ones.

use failsim_core::{FaultSettings, Selector, Time};

use crate::timers::Timers;

/// A fault that `audit` and `tune` play besides the standard ones.
#[derive(Debug)]
pub struct ExtraFault {
    /// What `--fault` calls it.
    pub name: &'static str,
    /// What happens, in a few words.
    pub description: &'static str,
    /// It is played once with each distinct process in this role as its victim.
    pub victim: Role,
    /// The scenario's faults.
    pub faults: fn(FaultContext) -> Vec<FaultSettings>,
}

/// The processes among which a fault's victim is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The primary alone.
    Primary,
    /// The replicas.
    Replica,
    /// The watchers that run.
    Watcher,
    /// The zones, each with every node and watcher in it.
    Zone,
}

/// What an [`ExtraFault`] is fitted to.
pub struct FaultContext {
    /// The process or zone that was chosen.
    pub victim: Selector,
    /// When the last of its faults is to begin. Others may come up to 3 s earlier.
    pub at: Time,
    /// The cluster's timers.
    pub timers: Timers,
    /// How long a killed process takes to come back.
    pub restart_time: Time,
}
