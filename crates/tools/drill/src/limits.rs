//! The limits of a drill that more than one of its parts must know.

use bytesize::ByteSize;
use failsim_core::Time;

/// The most trials of one drill.
pub const MAX_TRIALS: u64 = 1000;
/// The most trials that run side by side.
pub const MAX_JOBS: u64 = 128;
/// The longest scenario.
pub(crate) const MAX_LENGTH: Time = Time::secs(900);
/// How often faults may begin or end in a trial.
pub(crate) const MAX_FAULT_CHANGES: usize = 1000;
/// The most data on all nodes of the trials that run side by side.
pub(crate) const MAX_HELD: ByteSize = ByteSize::gb(4);
