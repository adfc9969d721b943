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
    Loopback(Option<Namespace>),
    Firewall(Firewall, Namespace),
    Relay(Relay, Namespace),
}

impl Links {
    pub(super) fn namespace(&self) -> Option<&Namespace> {
        match self {
            Links::Loopback(namespace) => namespace.as_ref(),
            Links::Firewall(_, namespace) | Links::Relay(_, namespace) => Some(namespace),
        }
    }
}

impl Isolation {
    /// Moves this process, which must have only one thread. An error says what stands in the way.
    pub(super) fn enter(self) -> io::Result<Links> {
        if self == Isolation::None {
            return Ok(Links::Loopback(None));
        }
        let own = Namespace::enter()?;
        Ok(match self {
            Isolation::None | Isolation::Namespace => Links::Loopback(Some(own)),
            Isolation::Firewall => Links::Firewall(Firewall::new(own.clone())?, own),
            Isolation::Relay => Links::Relay(Relay::start(&own)?, own),
        })
    }
}
