//! Values that remember where they came from.

use std::fmt;
use std::net::IpAddr;

pub use failsim_system::Sourced;

use crate::printable::printable;
use crate::template;

/// Where a process listens. Host names are compared as text and never looked up.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    /// An IP address in its usual form, or a host name in lower case.
    pub host: String,
    /// The TCP port, or 0 where the file gives no usable one.
    pub port: u16,
}

impl Address {
    pub(crate) fn new(host: &str, port: u16) -> Self {
        if let Some(name) = template::unbracketed(host) {
            return Self { host: format!("${{{name}}}"), port };
        }
        // A pasted URL carries its password before the `@`.
        let host = host.rsplit('@').next().unwrap_or_default();
        let host = match host.parse::<IpAddr>() {
            Ok(ip) => ip.to_string(),
            Err(_) => printable(&host.to_lowercase()),
        };
        Self { host, port }
    }

    /// The host, unless it is a name.
    pub(crate) fn ip(&self) -> Option<IpAddr> {
        self.host.parse().ok()
    }

    /// Whether the host is a name that has to be looked up. A template variable may be none.
    pub(crate) fn is_name(&self) -> bool {
        self.ip().is_none() && !self.is_local() && template::variable(&self.host).is_none()
    }

    /// Whether the address means "this machine", and so identifies none.
    pub(crate) fn is_local(&self) -> bool {
        match self.ip() {
            Some(ip) => ip.is_loopback() || ip.is_unspecified(),
            None => ["localhost", "*", "::*", ""].contains(&self.host.as_str()),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.host, self.port)
    }
}
