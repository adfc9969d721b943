//! Failure detectors. Each decides when one watcher suspects one target.

mod missed_probes;
mod phi_accrual;
mod silence;
mod swim;
mod timeout;

pub use missed_probes::MissedProbes;
pub use timeout::Timeout;

/// The keys of those options, for tools that change them.
pub mod keys {
    use failsim_core::{Key, Time};

    /// `detector.down_after`.
    pub const DOWN_AFTER: Key<Vec<Time>> = Key::new("detector.down_after");
    /// `detector.misses`.
    pub const MISSES: Key<Vec<u32>> = Key::new("detector.misses");
}
