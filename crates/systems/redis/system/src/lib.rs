//! Redis and Valkey under Sentinel, as a system for `audit`, `tune`, `explain` and `import`.
//!
//! Linking this crate registers it. `failsim-redis-config` reads the files and writes the steps;
//! here are the words, the flags, the client libraries and the advice.

mod change;
mod container_rules;
mod cures;
mod deployment;
mod flags;
mod info;
mod libraries;
mod replies;
mod rules;
mod system;
mod timers;
mod zones;

inventory::submit!(failsim_system::SystemRegistration(&system::Redis));
