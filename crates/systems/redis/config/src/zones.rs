//! The zones in which the hosts stand. No config file tells of them.

use std::collections::BTreeMap;

/// The name of a zone that advice calls for, beyond the two that were given.
pub(crate) const THIRD_ZONE: &str = "a third zone";

/// The zones of a deployment: none at all, or one for each of its hosts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Zones {
    /// Every zone that a process could go to, whether or not one is there.
    names: Vec<String>,
    of_hosts: BTreeMap<usize, String>,
}

impl Zones {
    /// Every zone that is known, in order of first mention.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The zone of the host with this number.
    pub fn of(&self, host: usize) -> Option<&str> {
        self.of_hosts.get(&host).map(String::as_str)
    }

    /// Makes a zone known.
    pub fn add(&mut self, zone: &str) {
        if !self.names.iter().any(|known| known == zone) {
            self.names.push(zone.into());
        }
    }

    /// Puts a host in a zone.
    pub fn put(&mut self, host: usize, zone: &str) {
        self.add(zone);
        self.of_hosts.insert(host, zone.into());
    }

    /// The words " in zone a", to follow whatever stands there. Nothing if there is no zone.
    pub fn suffix(zone: Option<&str>) -> String {
        match zone {
            None => String::new(),
            Some(THIRD_ZONE) => format!(" in {THIRD_ZONE}"),
            Some(zone) => format!(" in zone {zone}"),
        }
    }
}
