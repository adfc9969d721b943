//! Placeholders, and what can be said of text that holds them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::value::Value;

/// Where the placeholders of a text are.
pub(crate) fn placeholders(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("${").filter_map(|(start, _)| {
        let name = &text[start + 2..];
        let length = name.find(|c: char| c.is_whitespace() || "${}".contains(c))?;
        (length > 0 && name[length..].starts_with('}')).then_some(start..start + length + 3)
    })
}

/// Whether a text is one placeholder and nothing else.
pub(crate) fn is_placeholder(text: &str) -> bool {
    placeholders(text).next() == Some(0..text.len())
}

pub(crate) fn is_known(value: &Value) -> bool {
    value.is_certain() && placeholders(value.text()).next().is_none()
}

/// The placeholders that a trace has made up. Unlike those that came in, they may be empty.
#[derive(Default)]
pub(crate) struct Unknowns {
    by_cause: BTreeMap<(String, String), String>,
    counts: BTreeMap<String, usize>,
    made: BTreeSet<String>,
    /// The placeholders in the environment that the trace began with.
    pub(crate) given: BTreeSet<String>,
}

impl Unknowns {
    /// The placeholder `${label.N}`, which is the same for the same cause. The cause is not shown.
    ///
    /// No shell accepts that form, so it passes through `eval` and `envsubst` unchanged.
    pub(crate) fn name(&mut self, label: &str, cause: &str) -> String {
        let (head, tail) = label.split_at(label.find('.').unwrap_or(label.len()));
        let head = head.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let tail = tail.replace(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c), "_");
        let label: String = head.chars().chain(tail.chars()).take(200).collect();
        let make = || {
            let count = self.counts.entry(label.clone()).or_default();
            *count += 1;
            let name = format!("${{{label}.{count}}}");
            self.made.insert(name.clone());
            name
        };
        self.by_cause.entry((label.clone(), cause.to_owned())).or_insert_with(make).clone()
    }

    /// What an operation makes of a value that is not known. It keeps the label, if it has one.
    pub(crate) fn derive(&mut self, value: &Value, operation: &str) -> Value {
        let text = value.text().trim_end();
        let labelled = self.made.get(text).and_then(|name| name[2..].rsplit_once('.'));
        let label = labelled.map_or("value", |(label, _)| label).to_owned();
        Value::new(self.name(&label, &format!("{text} {operation}")), value.place())
    }

    pub(crate) fn is_made(&self, text: &str) -> bool {
        self.made.contains(text)
    }

    pub(crate) fn is_in(&self, text: &str) -> bool {
        placeholders(text).any(|range| self.is_made(&text[range]))
    }

    /// The text with one neutral character for each placeholder that was made or given. Any other
    /// may be a template's own variable.
    pub(crate) fn masked(&self, text: &str) -> String {
        let (mut masked, mut done) = (String::new(), 0);
        for range in placeholders(text) {
            let name = &text[range.clone()];
            if self.is_made(name) || self.given.contains(name) {
                masked.extend([&text[done..range.start], "\u{fffd}"]);
                done = range.end;
            }
        }
        masked + &text[done..]
    }

    pub(crate) fn is_empty(&self, value: &Value) -> Option<bool> {
        let text = value.text();
        let made = placeholders(text).filter(|range| self.is_made(&text[range.clone()]));
        let may_be_empty = made.map(|range| range.len()).sum::<usize>() == text.len();
        (text.is_empty() || !(may_be_empty || value.is_optional())).then_some(text.is_empty())
    }

    pub(crate) fn are_equal(&self, left: &Value, right: &Value) -> Option<bool> {
        let (a, b) = (left.text(), right.text());
        if a.is_empty() || b.is_empty() {
            return self.is_empty(if a.is_empty() { right } else { left });
        }
        if !left.is_certain() || !right.is_certain() {
            return None;
        }
        if is_known(left) && is_known(right) || a == b && !self.is_in(a) {
            return Some(a == b);
        }
        let ((a_start, a_end), (b_start, b_end)) = (known_ends(a), known_ends(b));
        let starts_agree = a_start.starts_with(b_start) || b_start.starts_with(a_start);
        let ends_agree = a_end.ends_with(b_end) || b_end.ends_with(a_end);
        (!starts_agree || !ends_agree).then_some(false)
    }
}

/// What comes before the first placeholder, and what comes after the last.
fn known_ends(text: &str) -> (&str, &str) {
    let start = placeholders(text).next().map_or(text.len(), |first| first.start);
    (&text[..start], &text[placeholders(text).last().map_or(0, |last| last.end)..])
}
