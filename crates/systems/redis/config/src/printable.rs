//! Makes text from files safe to show.

pub(crate) use failsim_system::{printable, printable_path};
