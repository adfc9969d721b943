//! The faults that a system adds to the standard ones.

use failsim_core::{FaultSettings, Scenario, Selector, Time};

use crate::timers::Timers;

/// A fault that `audit` and `tune` play besides the standard ones.
#[derive(Debug)]
pub struct ExtraFault {
    /// What `--fault` calls it.
    pub name: &'static str,
    /// What happens, in a few words. Reports add its length, if it has one.
    pub description: &'static str,
    /// It is played once with each distinct process in this role as its victim.
    pub victim: Role,
    /// Its length under some timers. Two settings that are compared meet it at the same length.
    pub length: Option<fn(Timers) -> Time>,
    /// Whether a further client on the victim's host stays with its node until that refuses it.
    pub has_pinned_client: bool,
    /// Further keys of the scenario with their values, as `--set` takes them.
    pub changes: &'static [(&'static str, &'static str)],
    /// The scenario's faults.
    pub faults: fn(FaultContext) -> Vec<FaultSettings>,
}

impl ExtraFault {
    /// One that has no length, and adds nothing to the scenario but its faults.
    pub const fn new(
        name: &'static str,
        description: &'static str,
        victim: Role,
        faults: fn(FaultContext) -> Vec<FaultSettings>,
    ) -> ExtraFault {
        let (length, has_pinned_client) = (None, false);
        ExtraFault { name, description, victim, length, has_pinned_client, changes: &[], faults }
    }

    /// The same with a [length](Self::length).
    #[must_use]
    pub const fn lasting(self, length: fn(Timers) -> Time) -> ExtraFault {
        ExtraFault { length: Some(length), ..self }
    }

    /// The same with a [pinned client](Self::has_pinned_client).
    #[must_use]
    pub const fn with_pinned_client(self) -> ExtraFault {
        ExtraFault { has_pinned_client: true, ..self }
    }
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
pub struct FaultContext<'a> {
    /// The scenario that it is added to, in which `node-1` is the primary.
    pub scenario: &'a Scenario,
    /// The process or zone that was chosen.
    pub victim: Selector,
    /// When it is to begin. What leads up to it may come up to 3 s earlier.
    pub at: Time,
    /// Its [length](ExtraFault::length), or zero.
    pub lasts: Time,
    /// How long a killed process takes to come back.
    pub restart_time: Time,
}
