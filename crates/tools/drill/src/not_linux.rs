//! Stands in for the trials, which need Linux.

use std::ffi::OsString;
use std::io::Write;
use std::num::NonZeroUsize;

use failsim_core::{Document, Scenario};
use failsim_study::Seeds;

use crate::error::Error;
use crate::program::ServerProgram;
use crate::progress::{Progress, Trial};
use crate::rig::Rig;

fn refusal() -> Error {
    let system = std::env::consts::OS;
    Error::Refused(format!("a drill needs Linux, and this is {system}; use a container or a VM"))
}

pub(crate) fn play(
    _: &Document,
    _: &Scenario,
    _: &dyn Rig,
    _: &ServerProgram,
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
pub fn run_helper(_: &[OsString], _: &mut dyn Write) -> Result<(), Error> {
    Err(refusal())
}
