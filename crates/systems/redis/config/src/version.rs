//! Which server reads a file, and so which defaults hold.

use std::fmt;

/// A release of Redis or Valkey.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    is_valkey: bool,
    major: u32,
    /// `None` is the last of its series, as in an image's tag.
    minor: Option<u32>,
}

impl Version {
    /// The one whose defaults hold where no other is known.
    pub(crate) const STOCK: Self = Self { is_valkey: false, major: 7, minor: None };

    /// The newest series whose defaults are known here.
    pub(crate) fn latest(is_valkey: bool) -> Self {
        Self { is_valkey, major: if is_valkey { 9 } else { 8 }, minor: None }
    }

    /// Reads a number such as `7`, `7.2.4` or `v8.1-alpine`.
    pub(crate) fn numbered(is_valkey: bool, number: &str) -> Option<Self> {
        let number = number.strip_prefix('v').unwrap_or(number);
        let digits = number.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
        let mut parts = digits.split('.').map(|part| part.parse().ok());
        let major = parts.next()?.filter(|major| (2..100).contains(major))?;
        Some(Self { is_valkey, major, minor: parts.next().flatten() })
    }

    /// Reads a name such as `redis-6.2` or `Valkey 9`.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim().to_lowercase();
        [("redis", false), ("valkey", true)].into_iter().find_map(|(product, is_valkey)| {
            let number = name.strip_prefix(product)?.trim_start_matches([' ', '-', ':']);
            Self::numbered(is_valkey, number)
        })
    }

    /// Valkey goes on from Redis 7.2, so this holds for both.
    pub(crate) fn is_before(self, major: u32, minor: u32) -> bool {
        (self.major, self.minor.unwrap_or(u32::MAX)) < (major, minor)
    }

    /// The default of `repl-backlog-size`.
    pub(crate) fn backlog(self) -> u64 {
        if self.is_valkey && !self.is_before(8, 0) { 10 << 20 } else { 1 << 20 }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", if self.is_valkey { "Valkey" } else { "Redis" }, self.major)?;
        self.minor.map_or(Ok(()), |minor| write!(f, ".{minor}"))
    }
}
