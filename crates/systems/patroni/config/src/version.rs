//! Releases of Patroni.

use std::fmt;
use std::str::FromStr;

/// The major and minor number of a release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32);

impl Version {
    /// The first with `failsafe_mode`, and with `primary_` for `master_` in keys.
    pub const FAILSAFE: Version = Version(3, 0);
    /// The first that adjusts the timers, and has `failover_priority`.
    pub const ADJUSTING: Version = Version(3, 2);
    /// The first with `synchronous_mode: quorum`.
    pub const QUORUM: Version = Version(4, 0);

    /// Whether a release has what came with this one. One that is not known is the current one.
    pub fn is_in(self, release: Option<Version>) -> bool {
        release.is_none_or(|release| release >= self)
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut numbers = text.trim().trim_start_matches('v').split('.').map(str::parse);
        match (numbers.next(), numbers.next().unwrap_or(Ok(0))) {
            (Some(Ok(major)), Ok(minor)) => Ok(Version(major, minor)),
            _ => Err("must be a release of Patroni, such as 4.1".into()),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}
