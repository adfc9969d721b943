//! The way through a load balancer to the primary.

use failsim_cluster::{ClientKind, ClientSettings};
use failsim_core::Time;
use failsim_system::{SourceLine, Sourced};

/// The section of `haproxy.cfg` that takes the writes.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    /// Its name.
    pub name: String,
    /// Its first line.
    pub line: SourceLine,
    /// `inter`: the time between two checks.
    pub interval: Sourced<Time>,
    /// How long a check waits for a silent host.
    pub check_timeout: Sourced<Time>,
    /// How many checks must pass for a node to be marked up.
    pub rise: Sourced<u32>,
    /// How many must fail for it to be marked down.
    pub fall: Sourced<u32>,
    /// Whether it has `on-marked-down shutdown-sessions`.
    pub closes_sessions: Sourced<bool>,
    /// The name of each server, and its machine if that is known.
    pub servers: Vec<(String, Option<String>)>,
}

impl Route {
    /// An application that connects through it.
    pub fn client(&self) -> ClientSettings {
        ClientSettings {
            kind: ClientKind::Balanced,
            check_interval: self.interval.value,
            check_timeout: Some(self.check_timeout.value),
            rise: self.rise.value,
            fall: self.fall.value,
            closes_sessions: self.closes_sessions.value,
            ..ClientSettings::default()
        }
    }
}
