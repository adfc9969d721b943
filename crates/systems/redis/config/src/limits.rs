//! The most that is read, so that no input can exhaust time or memory.

pub(crate) const MAX_FILES: usize = 256;
/// The instances and users that one server, or one file of replies, may list.
pub(crate) const MAX_RECORDS: usize = 4000;

// Each limit covers one file together with everything that it includes.
pub(crate) const MAX_MEBIBYTES: u64 = 4;
pub(crate) const MAX_DIRECTIVES: usize = 20_000;
pub(crate) const MAX_INCLUDES: usize = 256;
pub(crate) const MAX_DEPTH: usize = 16;
pub(crate) const MAX_WILDCARD_LEVELS: usize = 2;
