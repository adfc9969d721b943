//! A YAML value.

use std::rc::Rc;

use failsim_shell::{Line, Place, Text, Word};
use indexmap::IndexMap;
use serde_json::Value;

use super::locator::Locator;
use crate::error::Error;

pub(crate) type Map = IndexMap<String, Node>;

/// A value, with aliases and merge keys resolved.
///
/// The accessors take a path of keys joined by dots. The empty path is the value itself, and a null
/// counts as absent.
#[derive(Clone)]
pub struct Node {
    /// Where a scalar's text begins, or else the line of its key.
    pub place: Place,
    /// What it holds.
    pub content: Content,
    pub(crate) merge: Merge,
}

/// What a value holds.
#[derive(Clone)]
pub enum Content {
    /// Nothing.
    Null,
    /// Text, whose type is for the reader to tell.
    Scalar(String, Style),
    /// A sequence.
    List(Vec<Node>),
    /// A mapping, in the order in which it is written.
    Map(Map),
}

/// How a scalar is written.
#[derive(Clone)]
pub enum Style {
    /// Without quotes on one line, so that it may be a number.
    Plain,
    /// As text on one line.
    Quoted,
    /// Line for line.
    Literal,
    /// Over several lines, which are not its own. This is its source.
    Folded(Rc<str>),
}

/// What a value does to that of an earlier Compose file, as its tag says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Merge {
    Join,
    Override,
    Reset,
}

impl Node {
    pub(crate) fn new(content: Content, place: &Place) -> Node {
        Node { place: place.clone(), content, merge: Merge::Join }
    }

    pub(crate) fn scalar(text: impl Into<String>, place: &Place) -> Node {
        Node::new(Content::Scalar(text.into(), Style::Quoted), place)
    }

    /// The value of one key, which may have dots in it.
    pub(crate) fn get(&self, key: &str) -> Option<&Node> {
        let Content::Map(map) = &self.content else { return None };
        map.get(key).filter(|node| !node.is_null())
    }

    pub(crate) fn at(&self, path: &str) -> Option<&Node> {
        let mut keys = path.split('.').filter(|key| !key.is_empty());
        keys.try_fold(self, Node::get).filter(|node| !node.is_null())
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.content, Content::Null)
    }

    pub(crate) fn is_map(&self) -> bool {
        matches!(self.content, Content::Map(_))
    }

    pub(crate) fn str(&self, path: &str) -> Option<&str> {
        match &self.at(path)?.content {
            Content::Scalar(text, _) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn word(&self, path: &str) -> Option<Word> {
        Some(Word { text: self.str(path)?.to_owned(), place: self.at(path)?.place.clone() })
    }

    pub(crate) fn flag(&self, path: &str) -> Option<bool> {
        let text = self.str(path)?.to_lowercase();
        Some(["true", "yes", "on"].contains(&text.as_str()))
    }

    /// The items of a list. Any other value is a list of one.
    pub(crate) fn list(&self, path: &str) -> &[Node] {
        match self.at(path) {
            Some(Node { content: Content::List(items), .. }) => items,
            Some(Node { content: Content::Map(map), .. }) if map.is_empty() => &[],
            Some(node) => std::slice::from_ref(node),
            None => &[],
        }
    }

    /// The scalars in a list.
    pub(crate) fn strings<'a>(&'a self, path: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.list(path).iter().filter_map(|item| item.str(""))
    }

    /// The items of a list that must hold nothing but scalars.
    pub(crate) fn words(&self, path: &str) -> Result<Vec<Word>, Error> {
        let word = |item: &Node| match &item.content {
            Content::Null => Ok(Word { text: String::new(), place: item.place.clone() }),
            _ => item.word("").ok_or_else(|| item.not_text()),
        };
        self.list(path).iter().map(word).collect()
    }

    pub(crate) fn not_text(&self) -> Error {
        Error::at(&self.place, "this value is a list or a mapping, not text; put it in quotes")
    }

    pub(crate) fn entries<'a>(
        &'a self,
        path: &str,
    ) -> impl Iterator<Item = (&'a str, &'a Node)> + use<'a> {
        let map = match self.at(path) {
            Some(Node { content: Content::Map(map), .. }) => Some(map),
            _ => None,
        };
        map.into_iter().flatten().map(|(key, node)| (key.as_str(), node))
    }

    pub(crate) fn map_mut(&mut self) -> Option<&mut Map> {
        match &mut self.content {
            Content::Map(map) => Some(map),
            _ => None,
        }
    }

    /// Finds the lines of a scalar's parts.
    pub(crate) fn locator(&self) -> Locator<'_> {
        let source = match &self.content {
            Content::Scalar(text, Style::Literal) => text.as_str(),
            Content::Scalar(_, Style::Folded(source)) => source,
            _ => "",
        };
        Locator::new(source, &self.place)
    }

    /// A scalar as a file.
    pub(crate) fn text(&self) -> Text {
        if let Content::Scalar(text, Style::Literal) = &self.content {
            return Text::new(text, &self.place);
        }
        let mut locator = self.locator();
        let line = |text: &str| Line {
            text: text.to_owned(),
            place: locator.find(text),
            is_certain: true,
        };
        let text = self.str("").unwrap_or_default();
        Text { lines: text.lines().map(line).collect(), ..Text::new(text, &self.place) }
    }

    fn children(&self) -> Box<dyn Iterator<Item = &Node> + '_> {
        match &self.content {
            Content::List(items) => Box::new(items.iter()),
            Content::Map(map) => Box::new(map.values()),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// Roughly the bytes that a copy takes.
    pub(crate) fn size(&self) -> usize {
        let keys: usize = self.entries("").map(|(key, _)| key.len()).sum();
        let text = self.str("").map_or(0, str::len);
        size_of::<Node>() + keys + text + self.children().map(Node::size).sum::<usize>()
    }

    pub(super) fn depth(&self) -> usize {
        1 + self.children().map(Node::depth).max().unwrap_or(0)
    }

    /// Changes the text of every scalar.
    pub(crate) fn rewrite(
        &mut self,
        change: &mut impl FnMut(&mut String, &Place) -> Result<(), Error>,
    ) -> Result<(), Error> {
        match &mut self.content {
            Content::Null => Ok(()),
            Content::Scalar(text, _) => change(text, &self.place),
            Content::List(items) => items.iter_mut().try_for_each(|item| item.rewrite(change)),
            Content::Map(map) => map.values_mut().try_for_each(|item| item.rewrite(change)),
        }
    }

    pub(crate) fn json(&self) -> Value {
        match &self.content {
            Content::Null => Value::Null,
            Content::Scalar(text, Style::Plain) => match text.as_str() {
                "true" | "True" | "TRUE" => true.into(),
                "false" | "False" | "FALSE" => false.into(),
                // A version such as 7.10 would lose a digit as a number.
                _ => match text.parse::<serde_json::Number>() {
                    Ok(number) if number.to_string() == *text => number.into(),
                    _ => text.as_str().into(),
                },
            },
            Content::Scalar(text, _) => text.as_str().into(),
            Content::List(items) => items.iter().map(Node::json).collect(),
            Content::Map(map) => map.iter().map(|(key, node)| (key.clone(), node.json())).collect(),
        }
    }
}
