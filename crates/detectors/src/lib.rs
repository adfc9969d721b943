//! Failure detectors. Each judges one pair of watcher and target.

mod missed_probes;
mod silence;
mod timeout;
