//! The exit status of a command that ran to its end.

use crate::error::Error;

/// How a command that ran to its end came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    /// Exit status 0.
    Success,
    /// A property or a limit was broken: exit status 1.
    Broken,
}

impl Exit {
    /// A reader that stops early must not turn a broken limit into a pass.
    pub(crate) fn after(written: std::io::Result<()>, holds: bool) -> Result<Exit, Error> {
        match written.map_err(Error::from) {
            Err(error) if !error.is_closed_pipe() => Err(error),
            _ => Ok(if holds { Exit::Success } else { Exit::Broken }),
        }
    }
}
