//! Failure detectors. Each judges one pair of watcher and target.

mod missed_probes;
mod phi_accrual;
mod silence;
mod timeout;
