//! Lines and notes, in a form that is safe to show.

use std::fmt;
use std::path::Path;

/// One line of a config file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// The file's path, with control characters escaped.
    pub file: String,
    /// The line's number, from 1.
    pub number: usize,
    /// The line's words, with `...` from the first one that could be a secret.
    pub text: String,
}

impl Line {
    /// As in `redis.conf:7`.
    pub(crate) fn place(&self) -> String {
        format!("{}:{}", self.file, self.number)
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: `{}`", self.place(), self.text)
    }
}

/// How much a [`Note`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The server would not start, would misread the line, or does something that cannot be worked
    /// out from the files. No limit can then be said to hold.
    Unjudged,
    /// The line does less than it seems to.
    Warning,
    /// Explains how the files were read.
    Info,
}

/// Something that the files' owner should know, but that did not stop the reading.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// How much it matters.
    pub severity: Severity,
    /// The line that it concerns, if there is one.
    pub line: Option<Line>,
    /// What there is to know, on one line.
    pub message: String,
}

impl Note {
    /// Whether it must be shown even where notes are not.
    pub fn is_warning(&self) -> bool {
        self.severity != Severity::Info
    }

    pub(crate) fn warning(line: &Line, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, line: Some(line.clone()), message: message.into() }
    }

    pub(crate) fn unjudged(line: &Line, message: impl Into<String>) -> Self {
        Self { severity: Severity::Unjudged, ..Self::warning(line, message) }
    }

    pub(crate) fn info(line: &Line, message: impl Into<String>) -> Self {
        Self { severity: Severity::Info, ..Self::warning(line, message) }
    }

    pub(crate) fn general(message: impl Into<String>) -> Self {
        Self { severity: Severity::Info, line: None, message: message.into() }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.line {
            Some(line) => write!(f, "{line}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// Escapes whatever could steer a terminal or end a TOML comment.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        match character {
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}

pub(crate) fn printable_path(path: &Path) -> String {
    printable(&path.to_string_lossy())
}
