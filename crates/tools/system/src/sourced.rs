//! Values that remember where they came from.

use crate::note::{Note, SourceLine};

/// An effective value and the line that set it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sourced<T> {
    /// The value as the server reads it.
    pub value: T,
    /// The line that set it, or `None` for the default.
    pub line: Option<SourceLine>,
}

impl<T: PartialEq> Sourced<T> {
    /// A value that no line sets.
    pub fn stock(value: T) -> Self {
        Self { value, line: None }
    }

    /// The value that `line` sets.
    pub fn at(value: T, line: &SourceLine) -> Self {
        Self { value, line: Some(line.clone()) }
    }

    /// The last line wins, which deserves a note when it contradicts an earlier one.
    pub fn set(&mut self, value: T, line: &SourceLine, notes: &mut Vec<Note>) {
        if let Some(earlier) = self.line.as_ref().filter(|_| self.value != value) {
            notes.push(Note::info(line, format!("set twice; this line overrides {earlier}")));
        }
        *self = Self::at(value, line);
    }
}

impl<T: Copy> Sourced<T> {
    /// The same with the value in another type.
    pub fn converted<U: From<T>>(&self) -> Sourced<U> {
        Sourced { value: self.value.into(), line: self.line.clone() }
    }
}
