//! Notes on config files, and the lines that they quote.

use std::fmt;

use failsim_shell::Place;

use crate::printable::printable;

/// One line of a config file, in a form that is safe to show.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceLine {
    /// The file's path, with control characters escaped.
    pub file: String,
    /// The line's number, from 1. A server's reply has no lines, and gives 0.
    pub number: usize,
    /// The line's words, with `...` from the first one that could be a secret.
    pub text: String,
}

impl SourceLine {
    /// As in `acme.conf:7`.
    pub fn place(&self) -> String {
        match self.number {
            0 => self.file.clone(),
            number => format!("{}:{number}", self.file),
        }
    }
}

impl fmt::Display for SourceLine {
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
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Note {
    /// How much it matters.
    pub severity: Severity,
    /// The line that it concerns, if there is one.
    pub line: Option<SourceLine>,
    /// What there is to know, on one line.
    pub message: String,
}

impl Note {
    /// Whether it must be shown even where notes are not.
    pub fn is_warning(&self) -> bool {
        self.severity != Severity::Info
    }

    /// "Warning" or "Note".
    pub fn label(&self) -> &'static str {
        if self.is_warning() { "Warning" } else { "Note" }
    }

    /// A note that quotes no line.
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self { severity, line: None, message: message.into() }
    }

    /// A note on a line that is not quoted.
    pub fn at(place: Option<&Place>, severity: Severity, message: &str) -> Self {
        let place = place.map(|it| format!("{}:{}: ", it.file, it.line)).unwrap_or_default();
        Self::new(severity, printable(&(place + message)))
    }

    /// A line that does less than it seems to.
    pub fn warning(line: &SourceLine, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, line: Some(line.clone()), message: message.into() }
    }

    /// A line because of which no limit can be said to hold.
    pub fn unjudged(line: &SourceLine, message: impl Into<String>) -> Self {
        Self { severity: Severity::Unjudged, ..Self::warning(line, message) }
    }

    /// Explains how a line was read.
    pub fn info(line: &SourceLine, message: impl Into<String>) -> Self {
        Self { severity: Severity::Info, ..Self::warning(line, message) }
    }

    /// Explains how the files as a whole were read.
    pub fn general(message: impl Into<String>) -> Self {
        Self::new(Severity::Info, message)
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
