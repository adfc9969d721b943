//! Notes and evidence that point into YAML files and scripts, of which nothing is quoted.

use failsim_shell::Place;
use failsim_system::{Note, Severity, SourceLine};

use crate::printable::printable;

/// A note on a line that is not quoted.
pub(super) fn note_at(place: Option<&Place>, severity: Severity, message: &str) -> Note {
    let place = place.map(|place| format!("{}:{}: ", place.file, place.line)).unwrap_or_default();
    Note::new(severity, printable(&(place + message)))
}

/// A place in the user's files, with a few words for what stands there. They must hold no secret.
pub(super) fn line_at(place: &Place, what: &str) -> SourceLine {
    SourceLine { file: printable(&place.file), number: place.line, text: printable(what) }
}
