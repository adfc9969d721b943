//! Text that remembers where the user wrote it.

use std::sync::Arc;

/// A line of one of the user's files.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// The file's name.
    pub file: Arc<str>,
    /// The line's number, from 1.
    pub line: usize,
}

/// An argument, or a variable's value. It has no `Debug`, since it may be a secret.
#[derive(Clone, PartialEq, Eq)]
pub struct Word {
    /// Its text.
    pub text: String,
    /// Where it begins.
    pub place: Place,
}

/// One line of a file in a container.
#[derive(Clone, PartialEq, Eq)]
pub struct Line {
    /// Its text, without the line feed.
    pub text: String,
    /// Where it was written.
    pub place: Place,
    /// Whether it is there whichever way the script goes.
    pub is_certain: bool,
}

/// A file in a container.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Text {
    /// Its lines.
    pub lines: Vec<Line>,
    /// The commands that put something into it, or changed it, in a way that is not known.
    pub gaps: Vec<Place>,
    /// Whether what is appended to it would go on its last line.
    pub lacks_last_line_feed: bool,
    /// Whether the script makes it on only some of the ways that it may go.
    pub may_be_absent: bool,
}

impl Text {
    /// The text whose first line stands at `start`, with the others below it.
    pub fn new(text: &str, start: &Place) -> Text {
        let line = |(line, text): (usize, &str)| Line {
            text: text.to_owned(),
            place: Place { line, ..start.clone() },
            is_certain: true,
        };
        let text = text.trim_start_matches('\u{feff}');
        Text {
            lines: (start.line..).zip(text.lines()).map(line).collect(),
            lacks_last_line_feed: !text.is_empty() && !text.ends_with('\n'),
            ..Text::default()
        }
    }
}
