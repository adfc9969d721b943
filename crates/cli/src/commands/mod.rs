//! A module for each command.

pub(crate) mod audit;
pub(crate) mod check;
pub(crate) mod diff;
pub(crate) mod drill;
pub(crate) mod explain;
pub(crate) mod generated;
pub(crate) mod import;
pub(crate) mod list;
pub(crate) mod merge;
pub(crate) mod run;
pub(crate) mod sweep;
pub(crate) mod tables;
pub(crate) mod tune;
