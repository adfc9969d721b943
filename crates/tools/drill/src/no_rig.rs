//! Stands in for the rig where there is no Linux to run it.

use std::ffi::OsString;
use std::io::Write;
use std::num::NonZeroUsize;

use failsim_study::Seeds;

use crate::{Drill, Error, Progress, Server, Trial};

fn refusal() -> Error {
    let system = std::env::consts::OS;
    Error::Refused(format!("a drill needs Linux, and this is {system}; use a container or a VM"))
}

pub(crate) fn play(
    _: &Drill,
    _: &Server,
    _: Seeds,
    _: NonZeroUsize,
    _: &dyn Progress,
) -> Result<Vec<Trial>, Error> {
    Err(refusal())
}

/// Does a helper's work.
///
/// # Errors
/// Always, since a drill needs Linux.
pub fn help(_: &[OsString], _: &mut dyn Write) -> Result<(), Error> {
    Err(refusal())
}
