//! Evidence that points into YAML files and scripts, of which nothing is quoted.

use failsim_shell::Place;
use failsim_system::SourceLine;

use crate::printable::printable;

/// A place in the user's files, with a few words for what stands there. They must hold no secret.
pub(super) fn line_at(place: &Place, what: &str) -> SourceLine {
    SourceLine { file: printable(&place.file), number: place.line, text: printable(what) }
}
