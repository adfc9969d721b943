//! What is wrong with the input, or worth knowing about it.

use std::fmt;
use std::path::Path;

use failsim_shell::Place;

/// Why the files cannot be read. It quotes no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The file at fault.
    pub file: String,
    /// The line at fault, unless it is the whole file.
    pub line: Option<usize>,
    /// What is wrong, and what to do about it.
    pub message: String,
}

impl Error {
    /// The fault of one line.
    pub fn at(place: &Place, message: impl Into<String>) -> Error {
        Error { file: place.file.to_string(), line: Some(place.line), message: message.into() }
    }

    /// The fault of a whole file.
    pub fn of_file(path: &Path, message: impl Into<String>) -> Error {
        Error { file: path.display().to_string(), line: None, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}

impl std::error::Error for Error {}

/// Something to know about how the files were read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    /// The line that it is about.
    pub place: Option<Place>,
    /// What there is to know.
    pub message: String,
    /// Whether the result may be wrong because of it.
    pub is_grave: bool,
    /// The name of the only workload that it concerns. It can be dropped if that one is known to
    /// be of no interest, as an application beside the database is.
    pub workload: Option<String>,
}
