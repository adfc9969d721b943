//! Writes TOML in which every value says where it came from.

use std::time::Duration;

use toml::Value;

use crate::conflict::distinct;
use crate::line::Line;

/// Comments start in this column, where the value leaves room.
const COMMENT_COLUMN: usize = 32;

/// A TOML document under construction. Comments must already be printable.
#[derive(Default)]
pub(crate) struct Document(pub(crate) String);

/// One process's value for a key, and the comment that explains it.
pub(crate) struct Entry {
    pub(crate) value: Value,
    pub(crate) source: String,
}

impl Entry {
    /// A value from `line` or the default; `is_assumed` if it is borrowed from another's file.
    pub(crate) fn new(value: impl Into<Value>, line: &Option<Line>, is_assumed: bool) -> Self {
        let source = match line {
            Some(line) if is_assumed => format!("assumed like {}", line.place()),
            Some(line) => line.to_string(),
            None => "default".to_owned(),
        };
        Self { value: value.into(), source }
    }
}

impl Document {
    pub(crate) fn comment(&mut self, text: &str) {
        self.0 += format!("# {text}").trim_end();
        self.0.push('\n');
    }

    pub(crate) fn header(&mut self, header: &str) {
        self.0 += &format!("\n{header}\n");
    }

    pub(crate) fn key(&mut self, key: &str, value: impl Into<Value>, source: &str) {
        self.line(&format!("{key} = {}", value.into()), source);
    }

    /// One value if all entries agree, and otherwise a list.
    pub(crate) fn each(&mut self, key: &str, entries: Vec<Entry>) {
        match entries.first() {
            Some(first) if entries.iter().all(|entry| entry.value == first.value) => {
                let sources = || entries.iter().map(|entry| entry.source.as_str());
                let own = distinct(sources().filter(|source| !source.starts_with("assumed")));
                let source = match own.as_slice() {
                    [] => first.source.clone(),
                    [only] => (*only).to_owned(),
                    [source, rest @ ..] => format!("{source} (and {} more)", rest.len()),
                };
                self.key(key, first.value.clone(), &source);
            }
            _ => self.list(key, entries),
        }
    }

    /// A list on one line if all entries have one source, and otherwise one entry to a line.
    pub(crate) fn list(&mut self, key: &str, entries: Vec<Entry>) {
        if let [source] = distinct(entries.iter().map(|entry| entry.source.clone())).as_slice() {
            let values: Vec<_> = entries.into_iter().map(|entry| entry.value).collect();
            return self.key(key, values, source);
        }
        self.lines(key, entries);
    }

    /// A list with one entry to a line, unless it is empty.
    pub(crate) fn lines(&mut self, key: &str, entries: Vec<Entry>) {
        if entries.is_empty() {
            return;
        }
        self.line(&format!("{key} = ["), "");
        for entry in entries {
            self.line(&format!("    {},", entry.value), &entry.source);
        }
        self.line("]", "");
    }

    fn line(&mut self, code: &str, source: &str) {
        self.0 += &match source {
            "" => format!("{code}\n"),
            _ => format!("{code:<width$} # {source}\n", width = COMMENT_COLUMN - 1),
        };
    }
}

/// Whole seconds in `s`, and anything else in `ms`.
pub(crate) fn time(duration: Duration) -> String {
    match duration.subsec_millis() {
        0 => format!("{}s", duration.as_secs()),
        _ => format!("{}ms", duration.as_millis()),
    }
}
