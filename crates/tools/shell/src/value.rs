//! A string that knows where each part of it was written.

use std::ops::Range;

use crate::text::{Line, Place, Text, Word};

/// The bytes of a value from `start` up to the next span.
#[derive(Clone, PartialEq)]
struct Span {
    start: usize,
    place: Place,
    is_certain: bool,
}

/// A word, a variable's value, a script, or what flows through a pipe.
#[derive(Clone, PartialEq)]
pub(crate) struct Value {
    text: String,
    /// Never empty.
    spans: Vec<Span>,
    /// As in [`Text::gaps`].
    pub(crate) gaps: Vec<Place>,
    /// Whether it stands for any number of words, as the unquoted output of a program does.
    pub(crate) may_split: bool,
}

impl Value {
    pub(crate) fn new(text: impl Into<String>, place: &Place) -> Value {
        let spans = vec![Span { start: 0, place: place.clone(), is_certain: true }];
        Value { text: text.into(), spans, gaps: Vec::new(), may_split: false }
    }

    pub(crate) fn from_word(Word { text, place }: &Word) -> Value {
        let mut value = Value::new("", place);
        for (line, text) in (place.line..).zip(text.split_inclusive('\n')) {
            value.push(&Value::new(text, &Place { line, ..place.clone() }));
        }
        value
    }

    /// The content of a file. An empty one is said to be at `place`.
    pub(crate) fn from_text(text: &Text, place: &Place) -> Value {
        let mut value = Value { gaps: text.gaps.clone(), ..Value::new("", place) };
        for Line { text, place, is_certain } in &text.lines {
            value.begin(place, *is_certain);
            value.text.extend([text, "\n"]);
        }
        if text.lacks_last_line_feed {
            value.text.pop();
        }
        value
    }

    pub(crate) fn to_word(&self) -> Word {
        Word { text: self.text.clone(), place: self.place().clone() }
    }

    pub(crate) fn to_text(&self) -> Text {
        let line = |line: Value| {
            let Value { text, spans, .. } = line.without_line_feed();
            let is_certain = spans.iter().all(|span| span.is_certain);
            Line { text, place: spans[0].place.clone(), is_certain }
        };
        Text {
            lines: self.lines().map(line).collect(),
            gaps: self.gaps.clone(),
            lacks_last_line_feed: !self.text.is_empty() && !self.text.ends_with('\n'),
            may_be_absent: false,
        }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Where its first byte was written.
    pub(crate) fn place(&self) -> &Place {
        &self.spans[0].place
    }

    /// Whether all of it is there whichever way the script goes.
    pub(crate) fn is_certain(&self) -> bool {
        self.spans.iter().all(|span| span.is_certain)
    }

    /// Whether none of it is sure to be there.
    pub(crate) fn is_optional(&self) -> bool {
        self.spans.iter().all(|span| !span.is_certain)
    }

    /// Whether it is sure to be one argument, rather than several or none.
    pub(crate) fn is_one_word(&self) -> bool {
        !self.may_split && !self.is_optional()
    }

    pub(crate) fn optional(mut self) -> Value {
        self.spans.iter_mut().for_each(|span| span.is_certain = false);
        self
    }

    /// About how many bytes of memory it takes.
    pub(crate) fn size(&self) -> usize {
        let lines = self.text.bytes().filter(|&byte| byte == b'\n').count();
        self.text.len() + 64 * (self.spans.len().max(lines) + self.gaps.len())
    }

    /// Other text, with the place and the certainty of this.
    pub(crate) fn with_text(&self, text: impl Into<String>) -> Value {
        let value = Value::new(text, self.place());
        if self.is_certain() { value } else { value.optional() }
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Value {
        let first = self.spans.partition_point(|span| span.start <= range.start) - 1;
        let end = self.spans.partition_point(|span| span.start < range.end).max(first + 1);
        let moved =
            |span: &Span| Span { start: span.start.saturating_sub(range.start), ..span.clone() };
        let spans = self.spans[first..end].iter().map(moved).collect();
        Value { text: self.text[range].to_owned(), spans, gaps: Vec::new(), may_split: false }
    }

    /// What follows the first `start` bytes.
    pub(crate) fn after(&self, start: usize) -> Value {
        self.slice(start..self.text.len())
    }

    /// Its lines, each with its line feed.
    pub(crate) fn lines(&self) -> impl Iterator<Item = Value> {
        self.text.split_inclusive('\n').scan(0, |end, line| {
            *end += line.len();
            Some(self.slice(*end - line.len()..*end))
        })
    }

    pub(crate) fn without_line_feed(&self) -> Value {
        self.slice(0..self.text.strip_suffix('\n').unwrap_or(&self.text).len())
    }

    pub(crate) fn with_line_feed(mut self) -> Value {
        self.push_str("\n");
        self
    }

    pub(crate) fn push(&mut self, other: &Value) {
        let ends = other.spans.iter().skip(1).map(|span| span.start).chain([other.text.len()]);
        for (span, end) in other.spans.iter().zip(ends).filter(|(span, end)| span.start < *end) {
            self.begin(&span.place, span.is_certain);
            self.text.push_str(&other.text[span.start..end]);
        }
        self.add_gaps(&other.gaps);
        self.may_split |= other.may_split;
    }

    pub(crate) fn push_str(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub(crate) fn add_gaps(&mut self, gaps: &[Place]) {
        if !gaps.is_empty() {
            self.gaps.extend_from_slice(gaps);
            self.gaps.sort();
            self.gaps.dedup();
        }
    }

    pub(crate) fn join(words: &[Value], separator: &str, place: &Place) -> Value {
        let mut all = Value::new("", words.first().map_or(place, Value::place));
        for (index, word) in words.iter().enumerate() {
            all.push_str(if index == 0 { "" } else { separator });
            all.push(word);
        }
        all
    }

    /// Says where the bytes that are added next come from.
    fn begin(&mut self, place: &Place, is_certain: bool) {
        let start = self.text.len();
        self.spans.pop_if(|last| last.start == start);
        if self
            .spans
            .last()
            .is_none_or(|last| (&last.place, last.is_certain) != (place, is_certain))
        {
            self.spans.push(Span { start, place: place.clone(), is_certain });
        }
    }
}
