//! Works out what a container's start-up script would do, without running it.
//!
//! What cannot be known, such as the output of a program, stays in the text as a placeholder:
//! `${NAME}`, with no space inside.

mod disk;
mod machine;
mod text;
mod trace;

pub use disk::Disk;
pub use machine::Machine;
pub use text::{Line, Place, Text, Word};
pub use trace::{Environment, Gap, Invocation, Trace};
