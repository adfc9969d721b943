//! A module for each command.

pub(crate) mod list;
pub(crate) mod run;
pub(crate) mod tables;
