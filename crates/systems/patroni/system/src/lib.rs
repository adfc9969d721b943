//! PostgreSQL under Patroni, as a system for `audit`, `tune`, `explain`, `diff` and `import`.
//!
//! Linking this crate registers it. `failsim-patroni-config` reads the files; here are the words, the
//! flags, the faults, the clients, and the advice with its steps.

mod change;
mod clients;
mod deployment;
mod faults;
mod flags;
mod guesses;
mod info;
mod rules;
mod settings;
mod steps;
mod system;

inventory::submit!(failsim_system::SystemRegistration(&system::Patroni));
