//! Sorts what the user named into the sources that a system reads.

use std::path::{Path, PathBuf};

use failsim_platform::Variables;
use failsim_system::{InputFile, Note, Sources, System, systems};

use crate::error::Error;
use crate::{folder, input};

/// The system whose running cluster an argument names, if it is a URL.
pub(crate) fn system_at(argument: &Path) -> Result<Option<&'static dyn System>, Error> {
    let text = argument.to_string_lossy();
    let Some((scheme, _)) = text.split_once("://") else { return Ok(None) };
    let schemes = |system: &&dyn System| system.info().url_schemes;
    let scheme = scheme.to_lowercase();
    let found = systems().into_iter().find(|system| schemes(system).contains(&scheme.as_str()));
    found.map(Some).ok_or_else(|| {
        let known: Vec<_> = systems().iter().flat_map(schemes).copied().collect();
        Error::Input(format!("a URL must have one of these schemes: {}", known.join(", ")))
    })
}

/// Reads each file once, and opens the folders. It opens no connection.
pub(crate) fn gather(arguments: &[PathBuf], variables: Variables) -> Result<Sources, Error> {
    let mut sources = Sources { variables, ..Sources::default() };
    for argument in arguments {
        if system_at(argument)?.is_some() {
            sources.addresses.push(argument.to_string_lossy().into());
        } else if argument.is_dir() {
            let paths = folder::deployment_files(argument)?;
            let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
            let listed = failsim_report::printable(&names.join(", "));
            sources.notes.push(Note::general(format!("read from the folder: {listed}")));
            sources
                .files
                .extend(paths.iter().map(|path| input::read(path)).collect::<Result<Vec<_>, _>>()?);
        } else {
            sources.files.push(input::read(argument)?);
        }
    }
    Ok(sources)
}

/// Whether a file is a config, a reply, a Compose file or a manifest.
pub(crate) fn is_deployment(file: &InputFile) -> bool {
    crate::file::is_config(&file.path, &file.text())
}
