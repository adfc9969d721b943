//! The audit's answers, checked on real servers.
//!
//! These tests take minutes, so they run only where `FAILSIM_TEST_ALL` is set.
//! `FAILSIM_TEST_SERVER=PATH` picks the server program.

#![cfg(target_os = "linux")]
#![expect(clippy::disallowed_methods, reason = "real servers live by the wall clock")]
#![expect(clippy::print_stderr, reason = "long tests report as they go")]

mod advice;
mod batch;
mod hardened;
mod healthy;
mod lab;
mod live;
mod patroni;
