//! Builds trees from the parser's events, within limits.

use std::collections::BTreeMap;
use std::path::Path;

use failsim_shell::Place;
use granit_parser::{Event, Parser, ScalarKind, ScanError, Span, StrInput, Tag};

use super::node::{Content, Map, Merge, Node, Style};
use crate::error::Error;
use crate::interpolate::{placeholder, split_name};

const MAX_BYTES: usize = 32 << 20;
const MAX_DOCUMENTS: usize = 10_000;
const MAX_VALUES: usize = 1_000_000;
const MAX_DEPTH: usize = 100;
/// The most that the anchors and aliases of one file may copy.
const MAX_COPIED_BYTES: usize = 16 << 20;

const GIVE_LESS: &str = "give only the part that holds the database";
const TEMPLATE: &str = "this looks like a template, which is not YAML yet; render it first";

/// The documents of a file, without the empty ones. Where it is a template that is not YAML as it
/// stands, each `{{ NAME }}` is read as `${NAME}`.
pub fn load(path: &Path, text: &str) -> Result<Vec<Node>, Error> {
    match documents(path, text) {
        Err(error) if error.message == TEMPLATE => documents(path, &with_dollar_signs(text)),
        result => result,
    }
}

fn with_dollar_signs(text: &str) -> String {
    let mut parts = text.split("{{");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |result, part| {
        let (name, rest) = split_name(part.trim_start_matches(' '));
        match rest.trim_start_matches(' ').strip_prefix("}}").filter(|_| !name.is_empty()) {
            Some(rest) => result + &placeholder(name) + rest,
            None => result + "{{" + part,
        }
    })
}

fn documents(path: &Path, text: &str) -> Result<Vec<Node>, Error> {
    if text.len() > MAX_BYTES {
        let message = format!("the file is over {} MiB; {GIVE_LESS}", MAX_BYTES >> 20);
        return Err(Error::of_file(path, message));
    }
    let text = text.trim_start_matches('\u{feff}');
    let mut loader = Loader {
        text,
        parser: Parser::new_from_str(text),
        place: Place { file: path.display().to_string().into(), line: 1 },
        anchors: BTreeMap::new(),
        values: 0,
        copied_bytes: 0,
    };
    let mut documents = Vec::new();
    loop {
        match loader.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(documents),
            (event, span) if event.is_node() => {
                documents.extend(Some(loader.node(event, span, 1)?).filter(|node| !node.is_null()));
            }
            _ => {}
        }
        if documents.len() > MAX_DOCUMENTS {
            return Err(loader.error(format!("over {MAX_DOCUMENTS} documents; {GIVE_LESS}")));
        }
    }
}

struct Loader<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    /// Where the latest event begins.
    place: Place,
    anchors: BTreeMap<usize, Node>,
    values: usize,
    copied_bytes: usize,
}

impl<'a> Loader<'a> {
    fn error(&self, message: impl Into<String>) -> Error {
        Error::at(&self.place, message)
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Error> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                self.place.line = span.start.line();
                Ok((event, span))
            }
            Some(Err(error)) => Err(self.syntax_error(&error)),
            None => Err(self.error("the YAML ends too early; check that the file is whole")),
        }
    }

    fn syntax_error(&mut self, error: &ScanError) -> Error {
        self.place.line = error.marker().line();
        let line = self.text.lines().nth(self.place.line.saturating_sub(1)).unwrap_or_default();
        if line.contains("{{") || line.contains("{%") {
            return self.error(TEMPLATE);
        }
        // The parser may quote a character, which could be one of a password.
        let info = error.info();
        let problem = info.split(": `").next().unwrap_or_default();
        self.error(format!("this is not valid YAML ({problem}); check its indentation and quotes"))
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node, Error> {
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(self.error(format!("over {MAX_VALUES} values; {GIVE_LESS}")));
        }
        self.check_depth(depth)?;
        let (anchor, mut place) = (event.anchor_id(), self.place.clone());
        let merge = match event.tag().map(Tag::suffix) {
            Some("override") => Merge::Override,
            Some("reset") => Merge::Reset,
            _ => Merge::Join,
        };
        let content = match event {
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, depth),
            Event::Scalar { value, style, .. } => {
                if style.is_literal() {
                    // The span begins at the first line that is not blank.
                    let blank = value.len() - value.trim_start_matches('\n').len();
                    place.line = place.line.saturating_sub(blank).max(1);
                }
                self.scalar(value.into_owned(), style.kind(), span)
            }
            Event::SequenceStart { .. } => Content::List(self.list(depth)?),
            _ => Content::Map(self.map(depth)?),
        };
        let node = Node { place, content, merge };
        if let Some(anchor) = anchor {
            self.count_copy(node.size())?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn scalar(&self, text: String, kind: ScalarKind, span: Span) -> Content {
        let style = match kind {
            ScalarKind::Plain if ["", "~", "null", "Null", "NULL"].contains(&text.as_str()) => {
                return Content::Null;
            }
            ScalarKind::Literal => Style::Literal,
            _ if span.end.line() > span.start.line() => {
                Style::Folded(span.slice(self.text).unwrap_or_default().into())
            }
            ScalarKind::Plain => Style::Plain,
            _ => Style::Quoted,
        };
        Content::Scalar(text, style)
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<Node, Error> {
        let Some(node) = self.anchors.get(&anchor) else {
            return Err(self.error("this alias is inside its own anchor; write the value out"));
        };
        self.check_depth(depth + node.depth() - 1)?;
        self.count_copy(node.size())?;
        Ok(self.anchors[&anchor].clone())
    }

    fn list(&mut self, depth: usize) -> Result<Vec<Node>, Error> {
        let mut items = Vec::new();
        while let Some(item) = self.child(depth)? {
            items.push(item);
        }
        Ok(items)
    }

    /// A key that is written twice has its last value. One that is merged in yields to any other.
    fn map(&mut self, depth: usize) -> Result<Map, Error> {
        let mut map = Map::new();
        while let Some(key) = self.child(depth)? {
            let name = match key.content {
                Content::Scalar(name, _) => name,
                Content::Null => "null".to_owned(),
                _ => return Err(self.error(TEMPLATE)),
            };
            let Some(mut value) = self.child(depth)? else { break };
            if value.str("").is_none() {
                value.place = key.place;
            }
            if name != "<<" {
                map.insert(name, value);
                continue;
            }
            for merged in value.list("") {
                if !merged.is_map() {
                    return Err(self.error("`<<` takes a mapping; point it at the anchor of one"));
                }
                for (name, node) in merged.entries("") {
                    map.entry(name.to_owned()).or_insert_with(|| node.clone());
                }
            }
        }
        Ok(map)
    }

    /// The next value in a collection, or none at its end.
    fn child(&mut self, depth: usize) -> Result<Option<Node>, Error> {
        let (event, span) = self.next()?;
        event.is_node().then(|| self.node(event, span, depth + 1)).transpose()
    }

    fn check_depth(&self, depth: usize) -> Result<(), Error> {
        if depth > MAX_DEPTH {
            return Err(self.error(format!("values nest over {MAX_DEPTH} deep; flatten them")));
        }
        Ok(())
    }

    fn count_copy(&mut self, bytes: usize) -> Result<(), Error> {
        self.copied_bytes += bytes;
        if self.copied_bytes > MAX_COPIED_BYTES {
            let limit = MAX_COPIED_BYTES >> 20;
            return Err(self.error(format!("aliases expand to over {limit} MiB; use fewer")));
        }
        Ok(())
    }
}
