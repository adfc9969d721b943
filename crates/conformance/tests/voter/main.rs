//! The check itself, tried on a simple elector that is spoilt in many ways.

mod verdicts;
mod voter;
