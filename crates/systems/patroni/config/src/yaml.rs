//! YAML as Patroni reads it: version 1.1, by PyYAML.

use std::path::Path;
use std::sync::LazyLock;

use failsim_platform::Error;
use failsim_platform::yaml::{Content, Node, Style, load};
use failsim_shell::{Place, Text};
use indexmap::IndexMap;
use regex::Regex;
use serde_json::Value;

/// A value and its line. It has no `Debug`, since it may hold secrets.
///
/// A path is keys joined by dots.
#[derive(Clone)]
pub struct Yaml {
    /// What it is.
    pub data: Data,
    /// Where it is written. A line of 0 stands for a source without lines.
    pub place: Place,
    /// Whether it is there whichever way a template or a script goes.
    pub is_certain: bool,
    /// How it is spelt, if it has no quotes: `off` and `040` are not what Python makes of them.
    pub(crate) spelling: Option<String>,
}

/// A value as Python holds it.
#[derive(Clone)]
pub enum Data {
    /// `null`, or nothing at all after the key.
    Null,
    /// Also `on`, `off`, `yes` and `no` without quotes.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// Any other number.
    Float(f64),
    /// A string.
    Text(String),
    /// A sequence.
    List(Vec<Yaml>),
    /// A mapping.
    Map(IndexMap<String, Yaml>),
}

impl Yaml {
    /// A value that stands at `place`.
    pub fn new(data: Data, place: &Place) -> Yaml {
        Yaml { data, place: place.clone(), is_certain: true, spelling: None }
    }

    /// An empty mapping.
    pub fn map(place: &Place) -> Yaml {
        Yaml::new(Data::Map(IndexMap::new()), place)
    }

    /// The one document of a file, in YAML or JSON. An empty file has none.
    pub fn parse(text: &Text) -> Result<Option<Yaml>, Error> {
        let Some(last) = text.lines.last() else { return Ok(None) };
        let line = |number: usize| text.lines.get(number.saturating_sub(1)).unwrap_or(last);
        let source: String = text.lines.iter().flat_map(|line| [&line.text, "\n"]).collect();
        let documents = load(Path::new(&*last.place.file), &source)
            .map_err(|error| Error::at(&line(error.line.unwrap_or(1)).place, error.message))?;
        if let Some(second) = documents.get(1) {
            let message = "a second YAML document begins here; give each in a file of its own";
            return Err(Error::at(&line(second.place.line).place, message));
        }
        Ok(documents.first().map(|node| Yaml::of_node(node, &line)))
    }

    fn of_node<'a>(node: &Node, line: &impl Fn(usize) -> &'a failsim_shell::Line) -> Yaml {
        let inner = |node| Yaml::of_node(node, line);
        let data = match &node.content {
            Content::Null => Data::Null,
            Content::Scalar(text, Style::Plain) => Data::of_plain(text),
            Content::Scalar(text, _) => Data::Text(text.clone()),
            Content::List(items) => Data::List(items.iter().map(inner).collect()),
            Content::Map(map) => {
                Data::Map(map.iter().map(|(key, node)| (key.clone(), inner(node))).collect())
            }
        };
        let line = line(node.place.line);
        let spelling = match &node.content {
            Content::Scalar(text, Style::Plain) => Some(text.clone()),
            _ => None,
        };
        Yaml { data, place: line.place.clone(), is_certain: line.is_certain, spelling }
    }

    /// The JSON value that stands at `pointer`. `place_of` gives the place of any JSON pointer.
    pub fn of_json(value: &Value, pointer: &str, place_of: &dyn Fn(&str) -> Place) -> Yaml {
        let inner = |key: &str, value| {
            let key = key.replace('~', "~0").replace('/', "~1");
            Yaml::of_json(value, &format!("{pointer}/{key}"), place_of)
        };
        let data = match value {
            Value::Null => Data::Null,
            Value::Bool(value) => Data::Bool(*value),
            Value::Number(number) => {
                number.as_i64().map_or(Data::Float(number.as_f64().unwrap_or_default()), Data::Int)
            }
            Value::String(text) => Data::Text(text.clone()),
            Value::Array(items) => Data::List(
                items.iter().enumerate().map(|(at, item)| inner(&at.to_string(), item)).collect(),
            ),
            Value::Object(map) => {
                Data::Map(map.iter().map(|(key, item)| (key.clone(), inner(key, item))).collect())
            }
        };
        Yaml::new(data, &place_of(pointer))
    }

    /// The value at a path, even if it is null.
    pub fn at(&self, path: &str) -> Option<&Yaml> {
        path.split('.').filter(|key| !key.is_empty()).try_fold(self, |outer, key| {
            let Data::Map(map) = &outer.data else { return None };
            map.get(key)
        })
    }

    /// The keys and values of a mapping. Any other value has none.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Yaml)> {
        let map = if let Data::Map(map) = &self.data { Some(map) } else { None };
        map.into_iter().flatten().map(|(key, value)| (key.as_str(), value))
    }

    /// Whether it is a mapping.
    pub fn is_map(&self) -> bool {
        matches!(self.data, Data::Map(_))
    }

    /// Puts a value at a path, and makes the mappings that lead there.
    pub fn set(&mut self, path: &str, value: Yaml) {
        if !self.is_map() {
            *self = Yaml::map(&value.place);
        }
        let Data::Map(map) = &mut self.data else { return };
        match path.split_once('.') {
            Some((key, rest)) => {
                map.entry(key.into()).or_insert_with(|| Yaml::map(&value.place)).set(rest, value);
            }
            None => drop(map.insert(path.into(), value)),
        }
    }

    /// `patch_config`: mappings merge, a later value wins, and a null deletes its key.
    pub fn patch(&mut self, later: &Yaml) {
        let (Data::Map(map), true) = (&mut self.data, later.is_map()) else {
            return *self = later.clone();
        };
        for (key, value) in later.entries() {
            match (map.get_mut(key), &value.data) {
                (_, Data::Null) => drop(map.shift_remove(key)),
                (Some(earlier), _) => earlier.patch(value),
                (None, _) => drop(map.insert(key.into(), value.clone())),
            }
        }
    }
}

static INT: LazyLock<Regex> = LazyLock::new(|| {
    let forms = "0b[01_]+|0[0-7_]*|0x[0-9a-fA-F_]+|[1-9][0-9_]*(:[0-5]?[0-9])*";
    Regex::new(&format!("^[-+]?({forms})$")).expect("it is a pattern")
});
static FLOAT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?$")
        .expect("it is a pattern")
});

impl Data {
    /// A scalar without quotes.
    pub fn of_plain(text: &str) -> Data {
        let digits = || text.replace('_', "");
        let typed = match text {
            "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
                Some(Data::Bool(true))
            }
            "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
                Some(Data::Bool(false))
            }
            _ if INT.is_match(text) => Some(Data::Int(whole_number(&digits()))),
            _ if FLOAT.is_match(text) => digits().parse().ok().map(Data::Float),
            _ => None,
        };
        typed.unwrap_or_else(|| Data::Text(text.into()))
    }
}

/// One that is too large to hold becomes the largest.
fn whole_number(text: &str) -> i64 {
    let digits = text.trim_start_matches(['-', '+']);
    let in_base = |digits, base| i64::from_str_radix(digits, base).unwrap_or(i64::MAX);
    let size = match digits.split_at_checked(2) {
        Some(("0b", rest)) => in_base(rest, 2),
        Some(("0x", rest)) => in_base(rest, 16),
        _ if digits.starts_with('0') => in_base(digits, 8),
        _ => digits
            .split(':')
            .fold(0_i64, |sum, part| sum.saturating_mul(60).saturating_add(in_base(part, 10))),
    };
    if text.starts_with('-') { -size } else { size }
}
