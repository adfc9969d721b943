//! The programs that a drill starts: a system's server, and failsim itself as a helper.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::Error;
use crate::rig::RigRegistration;

/// The subcommand and the long flag with which a drill starts its own program as a helper.
pub const HELPER_WORDS: [&str; 2] = ["drill", "helper"];

/// A server program that a rig has accepted.
#[derive(Clone, Debug)]
pub struct ServerProgram {
    pub(crate) path: PathBuf,
    /// The product and its version.
    pub version: String,
}

impl ServerProgram {
    pub(crate) fn find(system: &RigRegistration, given: Option<&Path>) -> Result<Self, Error> {
        let install = system.install;
        let refusal = |why: String| {
            Error::Refused(format!("{why}; install one with {install}, or name one with --server"))
        };
        let found = match given {
            Some(name) => {
                which::which(name).map_err(|_| format!("there is no program {}", name.display()))
            }
            None => (system.programs.iter().find_map(|name| which::which(name).ok()))
                .ok_or_else(|| format!("there is no {} on PATH", system.programs.join(" or "))),
        };
        // Symbolic links are not resolved, since a server may act by the name that it is called by.
        let path = std::path::absolute(found.map_err(refusal)?)?;
        let unfit = |why| refusal(format!("{} {why}", path.display()));
        let output = Command::new(&path).arg("--version").stdin(Stdio::null()).output();
        let output = output.map_err(|error| unfit(format!("does not start: {error}")))?;
        let version =
            system.rig.version(&String::from_utf8_lossy(&output.stdout)).map_err(unfit)?;
        Ok(ServerProgram { path, version })
    }
}
