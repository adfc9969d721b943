//! Works out what a container's start-up script would do, without running it.
//!
//! What cannot be known, such as the output of a program, stays in the text as a placeholder:
//! `${NAME}`, with no space inside.
//!
//! `Shell` is an abstract interpreter. Where a condition is unknown it follows both branches
//! (`ways`) and makes one state of the two (`merge`). Its strings remember where each part of
//! them was written (`value`).

mod arithmetic;
mod braces;
mod builtins;
mod command;
mod condition;
mod control;
mod disk;
mod edit;
mod escapes;
mod expand;
mod fields;
mod loops;
mod machine;
mod merge;
mod options;
mod parameter;
mod parse;
mod part;
mod pattern;
mod programs;
mod shell;
mod state;
mod streams;
mod text;
mod tools;
mod trace;
mod unknown;
mod value;
mod ways;

pub use disk::Disk;
pub use machine::Machine;
pub use text::{Line, Place, Text, Word};
pub use trace::{Environment, Gap, Invocation, Trace};
