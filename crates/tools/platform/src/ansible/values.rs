//! Files of variables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use walkdir::WalkDir;

use crate::yaml::{Content, Node, Style, load};

/// The most files that are read from one folder, and the size of each.
const MAX_FILES: usize = 256;
const MAX_BYTES: u64 = 1 << 20;

/// Stands in a mapping for a value that is not known. No YAML file can hold it.
pub(crate) const UNKNOWN: &str = "\0";

/// The variables in one file. One without a value is only set while a playbook runs.
#[derive(Clone, Default)]
pub struct Values(pub(crate) BTreeMap<String, Option<Value>>);

impl Values {
    /// The values in a file of variables, if it is YAML.
    pub fn read(path: &Path, text: &str) -> Option<Self> {
        let documents = load(path, text).ok()?;
        documents.first().map_or(Some(Self::default()), |root| {
            (root.is_map() || root.is_null()).then(|| Self::at(root, ""))
        })
    }

    /// Salt's `pillar`, from files of which each may be for other hosts. Where several have one
    /// mapping, only what they all agree on is known.
    pub fn pillar(files: Vec<Self>) -> Self {
        let mut all = Map::new();
        for (name, value) in files.into_iter().flat_map(|file| file.0) {
            let value = value.unwrap_or(UNKNOWN.into());
            all.entry(name).and_modify(|old| keep_common(old, &value)).or_insert(value);
        }
        Self([("pillar".to_owned(), Some(all.into()))].into())
    }

    /// The entries of the mapping at `path`.
    pub(super) fn at(node: &Node, path: &str) -> Self {
        Self(node.entries(path).map(|(name, node)| (name.into(), Some(json(node)))).collect())
    }
}

/// Makes each part of `own` unknown that `other` does not share.
fn keep_common(own: &mut Value, other: &Value) {
    match (own, other) {
        (Value::Object(own), Value::Object(other)) => {
            for key in other.keys() {
                own.entry(key).or_insert(UNKNOWN.into());
            }
            for (key, part) in own {
                keep_common(part, other.get(key).unwrap_or(&UNKNOWN.into()));
            }
        }
        (own, other) if own != other => *own = UNKNOWN.into(),
        _ => {}
    }
}

/// A list or a mapping that is written on one line, as `[a, b]` is.
pub(crate) fn flow_value(text: &str) -> Option<Value> {
    let is_flow = text.starts_with('[') || text.starts_with('{') && text.contains(':');
    load(Path::new(""), Some(text).filter(|_| is_flow)?).ok()?.first().map(json)
}

/// Ansible reads YAML 1.1, in which a bare `yes` or `off` is a Boolean.
pub(super) fn json(node: &Node) -> Value {
    match &node.content {
        Content::Scalar(text, Style::Plain) => match text.as_str() {
            "yes" | "Yes" | "YES" | "on" | "On" | "ON" => true.into(),
            "no" | "No" | "NO" | "off" | "Off" | "OFF" => false.into(),
            _ => integer(text).map_or_else(|| node.json(), Value::from),
        },
        Content::List(items) => items.iter().map(json).collect(),
        Content::Map(map) => map.iter().map(|(key, node)| (key.clone(), json(node))).collect(),
        _ => node.json(),
    }
}

/// YAML 1.1 also has `5_000`, and `010` for 8.
fn integer(text: &str) -> Option<i64> {
    let digits =
        Some(text).filter(|it| it.starts_with(|c: char| c.is_ascii_digit()))?.replace('_', "");
    i64::from_str_radix(&digits, if digits.starts_with('0') { 8 } else { 10 }).ok()
}

/// The text of an ordinary file that is not too large.
pub(super) fn small_text(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_BYTES)?;
    std::fs::read_to_string(path).ok()
}

pub(super) fn yaml_files(folder: &Path) -> Vec<(PathBuf, String)> {
    let entries = WalkDir::new(folder).max_depth(3).sort_by_file_name().into_iter().flatten();
    let is_yaml =
        |path: &PathBuf| path.extension().is_some_and(|end| end == "yml" || end == "yaml");
    let paths = entries.map(walkdir::DirEntry::into_path).filter(is_yaml).take(MAX_FILES);
    paths.filter_map(|path| small_text(&path).map(|text| (path, text))).collect()
}
