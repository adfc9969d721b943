//! The core of failsim.
