//! A change to a file, made as a person who knows the format would make it.

use std::fs;
use std::path::Path;

use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum Edit {
    Extend { extend_line: usize, with: String },
    Remove { remove: String },
    Set { set: String },
}

impl Edit {
    /// `fill` gives the placeholders their values.
    pub(super) fn make(&self, file: &Path, fill: impl Fn(&str) -> String) {
        let filled = match self {
            Edit::Extend { extend_line, with } => {
                Edit::Extend { extend_line: *extend_line, with: fill(with) }
            }
            Edit::Remove { remove } => Edit::Remove { remove: fill(remove) },
            Edit::Set { set } => Edit::Set { set: fill(set) },
        };
        fs::write(file, filled.applied_to(&fs::read_to_string(file).unwrap())).unwrap();
    }

    pub(super) fn applied_to(&self, text: &str) -> String {
        let mut lines: Vec<_> = text.lines().map(String::from).collect();
        match self {
            Edit::Extend { extend_line, with } => lines[extend_line - 1] += &format!(" {with}"),
            Edit::Remove { remove } => {
                lines.retain(|line| !words(line).starts_with(&words(remove)))
            }
            Edit::Set { set } => {
                let is_same = |line: &String| setting(line) == setting(set);
                let place = lines.iter().position(is_same).unwrap_or(lines.len());
                lines.retain(|line| !is_same(line));
                lines.insert(place, set.clone());
            }
        }
        lines.join("\n") + "\n"
    }
}

fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(str::to_lowercase).collect()
}

/// The leading words that say what a line sets.
fn setting(line: &str) -> Vec<String> {
    let mut words = words(line);
    let length = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["sentinel", "rename-command", ..] => 4,
        ["sentinel" | "user" | "rename-command" | "client-output-buffer-limit", ..] => 2,
        _ => 1,
    };
    words.truncate(length);
    words
}
