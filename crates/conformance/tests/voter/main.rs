//! The check itself, tried on a simple elector that is spoilt in many ways.

mod planted;
mod verdicts;
mod voter;
