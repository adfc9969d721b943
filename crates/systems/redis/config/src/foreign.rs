//! Names the files that are mistaken for Redis config files. None of their lines is quoted.

use crate::error::FileError;
use crate::template;
use crate::vocabulary::Form;

/// Why `text` is not a config file, if it is not.
pub(crate) fn diagnose(text: &str) -> Option<FileError> {
    let lines = || text.lines().map(str::trim).filter(|l| !l.is_empty() && !l.starts_with('#'));
    let any_starts = |prefix| lines().any(|line| line.starts_with(prefix));

    if !text.trim().contains('\n') && text.trim().contains('\r') {
        Some(FileError::LoneCarriageReturn)
    } else if lines().next().is_none() {
        Some(FileError::Empty)
    } else if lines().any(is_directive) {
        None
    } else if any_starts("1) ") {
        Some(FileError::Reply)
    } else if lines().any(|line| line.contains('=')) {
        Some(FileError::KeyValue)
    } else {
        Some(FileError::NotRedis)
    }
}

fn is_directive(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let name = words.next().unwrap_or_default().trim_matches(['"', '\'']).to_ascii_lowercase();
    let is_known = name == "sentinel" || Form::of(&name).is_some();
    (is_known && words.next() != Some("="))
        || template::placeholder_length(line.as_bytes()).is_some()
}
