//! How far a trial is kept apart from the rest of the machine, and what stands between its processes.

use std::io;

use serde::{Deserialize, Serialize};

use super::firewall::Firewall;
use super::namespace::Namespace;
use super::relay::Relay;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Isolation {
    /// It shares the machine's loopback, on addresses of its own.
    None,
    /// It has a network namespace.
    Namespace,
    /// It can also cut links there.
    Firewall,
    /// It can also delay and lose packets there.
    Relay,
}

/// What plays the links of a trial.
pub(super) enum Links {
    Loopback,
    Firewall(Firewall),
    Relay(Relay),
}

impl Isolation {
    /// Moves this process, which must have only one thread. An error says what stands in the way.
    pub(super) fn enter(self) -> io::Result<Links> {
        match self {
            Isolation::None => Ok(Links::Loopback),
            Isolation::Namespace => Namespace::enter().map(|_| Links::Loopback),
            Isolation::Firewall => Firewall::new(Namespace::enter()?).map(Links::Firewall),
            Isolation::Relay => Relay::start(&Namespace::enter()?).map(Links::Relay),
        }
    }
}
