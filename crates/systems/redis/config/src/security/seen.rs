//! What a running process is seen to reach.

use failsim_system::SourceLine;

use crate::sourced::Address;

/// The links of a process that is known from replies. Those in neither list were not seen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Seen {
    pub(crate) working: Vec<Address>,
    /// Each with the line that shows it. No other barrier explains these.
    pub(crate) broken: Vec<(Address, SourceLine)>,
    /// Whether its ports and `tls-replication` are known. A Sentinel never shows them.
    pub(crate) shows_tls: bool,
}
