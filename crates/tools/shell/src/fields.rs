//! Makes several arguments of one word: braces, splitting and wildcards.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::part::{Part, joined};
use crate::pattern::{self, WILDCARDS};
use crate::shell::Shell;
use crate::unknown::placeholders;
use crate::value::Value;

/// What `$IFS` is when a shell starts.
pub(crate) const SEPARATORS: &str = " \t\n";

/// Where the words of a text are, given the characters of `$IFS`.
pub(crate) fn split(text: &str, separators: &str) -> Vec<Range<usize>> {
    let (mut words, mut start, mut follows_word) = (Vec::new(), None, false);
    let mut unknown = placeholders(text).peekable();
    for (index, character) in text.char_indices() {
        unknown.next_if(|range| range.end <= index);
        let is_unknown = unknown.peek().is_some_and(|range| range.contains(&index));
        if is_unknown || !separators.contains(character) {
            start.get_or_insert(index);
            continue;
        }
        if let Some(start) = start.take() {
            words.push(start..index);
            follows_word = true;
        }
        if !character.is_whitespace() && !std::mem::take(&mut follows_word) {
            words.push(index..index);
        }
    }
    words.extend(start.map(|start| start..text.len()));
    words
}

impl Shell {
    /// Expands a word into any number of arguments.
    pub(crate) fn fields(&mut self, source: &Value) -> Vec<Value> {
        if let Some(words) = self.braces(source) {
            let fields =
                |shell: &mut Shell| words.iter().flat_map(|word| shell.fields(word)).collect();
            return self.nested(fields).unwrap_or_default();
        }
        let separators = self.separators();
        let mut fields: Vec<Vec<Part>> = vec![Vec::new()];
        for part in self.parts(source, false) {
            let mut add = |part, is_new: bool| match fields.last_mut() {
                Some(field) if !is_new => field.push(part),
                _ => fields.push(vec![part]),
            };
            match part {
                Part::Loose(value) => {
                    let ranges = split(value.text(), &separators);
                    let end = ranges.last().map_or(0, |last| last.end);
                    self.spend(256 * ranges.len() + value.text().len() * separators.len() / 8);
                    for range in ranges {
                        let mut word = value.slice(range.clone());
                        word.may_split = self.unknowns.is_made(word.text());
                        add(Part::Bare(word), range.start > 0);
                    }
                    fields.extend((end < value.text().len()).then(Vec::new));
                }
                Part::Boundary => fields.push(Vec::new()),
                part => add(part, false),
            }
        }
        let fields = fields.iter().filter(|field| !field.is_empty());
        fields.flat_map(|field| self.file_names(field, source)).collect()
    }

    pub(crate) fn separators(&self) -> String {
        self.state.get("IFS").map_or(SEPARATORS, Value::text).chars().take(64).collect()
    }

    /// The files that a word with wildcards names, or else the word.
    fn file_names(&mut self, field: &[Part], source: &Value) -> Vec<Value> {
        let word = joined(field, source);
        let is_wild =
            |part: &Part| matches!(part, Part::Bare(bare) if bare.text().contains(WILDCARDS));
        if !field.iter().any(is_wild) || word.text() == "[" || self.process.options.contains(&'f') {
            return vec![word];
        }
        let base = match word.text().starts_with('/') {
            true => String::new(),
            false => self.state.directory.trim_end_matches('/').to_owned() + "/",
        };
        let glob = pattern::glob(field);
        let here = if glob.starts_with("./") { "./" } else { "" };
        let regex = pattern::from_glob(&glob[here.len()..], "[^/]*");
        let regex = regex.and_then(|regex| self.regex(&format!("^({regex})(?:/|$)")));
        self.spend(self.state.size());
        let name = |path: &str| {
            let name = regex.as_ref()?.captures(path.strip_prefix(&base)?)?.get(1)?.as_str();
            let is_hidden =
                |name: &str| name.rsplit('/').next().is_some_and(|last| last.starts_with('.'));
            (is_hidden(name) == is_hidden(word.text())).then(|| format!("{here}{name}"))
        };
        let names: BTreeSet<_> = self.state.disk.paths().filter_map(name).collect();
        match names.is_empty() {
            true => vec![word],
            false => names.into_iter().map(|name| word.with_text(name)).collect(),
        }
    }
}
