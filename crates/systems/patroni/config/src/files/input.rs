//! Where an input file stands, and how it is refused.

use std::path::Path;

use failsim_platform::Error;
use failsim_system::{InputFile, printable};

pub(super) fn refusal(file: &InputFile, message: impl Into<String>) -> Error {
    Error { file: printable(&file.name()), line: None, message: message.into() }
}

pub(super) fn folder(file: &InputFile) -> &Path {
    file.path.parent().unwrap_or(&file.path)
}
