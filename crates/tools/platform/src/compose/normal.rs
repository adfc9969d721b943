//! Brings a service to one form, in which every field that is merged by key is a mapping, and no
//! path depends any longer on the file that it was written in.

use std::path::Path;

use failsim_shell::{Disk, Place, Word};

use super::dotenv;
use crate::context::Context;
use crate::error::Error;
use crate::host::resolve;
use crate::interpolate::placeholder;
use crate::workload::Variables;
use crate::yaml::{Content, Map, Merge, Node};

/// What a file's paths and variables refer to.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) folder: &'a Path,
    pub(super) variables: &'a Variables,
}

impl Scope<'_> {
    pub(super) fn service(self, service: &mut Node, context: &mut Context) -> Result<(), Error> {
        let dockerfile = service.get("dockerfile").cloned();
        for (key, field) in service.map_mut().into_iter().flatten() {
            if field.is_null() {
                continue;
            }
            field.content = Content::Map(match key.as_str() {
                "environment" => self.assignments(field)?,
                "env_file" => self.env_files(field, context)?,
                "build" => self.build(field, dockerfile.as_ref())?,
                "volumes" => field.list("").iter().filter_map(|item| self.volume(item)).collect(),
                "configs" => field.list("").iter().filter_map(|item| grant(item, "/")).collect(),
                "secrets" => {
                    field.list("").iter().filter_map(|item| grant(item, "/run/secrets")).collect()
                }
                "networks" | "depends_on" | "extra_hosts" => pairs(field, &['=', ':'])?,
                _ => continue,
            });
        }
        Ok(())
    }

    /// A config or secret of the top level.
    pub(super) fn source(self, source: &mut Node) {
        let file = source.word("file").map(|file| self.path(&file.text, &file.place));
        let content = source.word("environment").map(|name| self.value(&name.text, &name.place));
        let fields = [("file", file), ("content", content)].into_iter();
        if let Some(map) = source.map_mut() {
            map.extend(fields.filter_map(|(key, node)| Some((key.to_owned(), node?))));
        }
    }

    fn path(self, name: &str, place: &Place) -> Node {
        Node::scalar(resolve(self.folder, name).to_string_lossy(), place)
    }

    fn value(self, name: &str, place: &Place) -> Node {
        Node::scalar(self.variables.get(name).cloned().unwrap_or_else(|| placeholder(name)), place)
    }

    /// A name without a value takes that of the variable.
    fn assignments(self, field: &Node) -> Result<Map, Error> {
        let mut map = pairs(field, &['='])?;
        for (name, node) in &mut map {
            if node.is_null() && node.merge != Merge::Reset {
                *node = self.value(name, &node.place);
            }
        }
        Ok(map)
    }

    fn env_files(self, field: &Node, context: &mut Context) -> Result<Map, Error> {
        let (mut all, mut known) = (Map::new(), self.variables.clone());
        context
            .spend(known.iter().map(|(name, text)| name.len() + text.len()).sum(), &field.place)?;
        for item in field.list("") {
            let Some(name) = item.str("").or(item.str("path")) else { continue };
            let path = resolve(self.folder, name);
            let found = dotenv::read(&path, &known, context)?;
            if found.is_none() && item.flag("required") != Some(false) {
                let problem =
                    format!("{} cannot be read, so its variables are unset", path.display());
                context.warn(&item.place, format!("{problem}. Put the file there."));
            }
            for (name, word) in found.into_iter().flatten() {
                all.insert(name.clone(), Node::scalar(&word.text, &word.place));
                if !self.variables.contains_key(&name) {
                    known.insert(name, word.text);
                }
            }
        }
        Ok(all)
    }

    fn build(self, field: &Node, dockerfile: Option<&Node>) -> Result<Map, Error> {
        let mut map = to_map(field);
        if let Some(context) = field.word("").or(field.word("context")) {
            map.insert("context".into(), self.path(&context.text, &context.place));
        }
        map.insert("default_context".into(), self.path(".", &field.place));
        // Version 1 has this beside `build`.
        map.extend(dockerfile.map(|node| ("dockerfile".to_owned(), node.clone())));
        if let Some(arguments) = map.get_mut("args") {
            arguments.content = Content::Map(self.assignments(arguments)?);
        }
        Ok(map)
    }

    /// A volume in the long syntax, by its path in the container.
    fn volume(self, item: &Node) -> Option<(String, Node)> {
        let mut map = to_map(item);
        let mut set =
            |key: &str, text: &str| map.insert(key.into(), Node::scalar(text, &item.place));
        let (source, target, is_bind) = match item.str("") {
            Some(text) => {
                // The colon of a Windows drive separates nothing.
                let has_drive = matches!(text.as_bytes(), [_, b':', b'\\' | b'/', rest @ ..]
                    if rest.windows(2).any(|pair| pair == b":/"));
                let skip = if has_drive { 2 } else { 0 };
                let (source, rest) = match text[skip..].find(':') {
                    Some(colon) => (&text[..skip + colon], &text[skip + colon + 1..]),
                    None => ("", text),
                };
                let (target, options) = rest.split_once(':').unwrap_or((rest, ""));
                set("read_only", &options.split(',').any(|option| option == "ro").to_string());
                (source, target, has_drive || source.starts_with(['.', '/', '~', '$']))
            }
            None => {
                let source = item.str("source").unwrap_or_default();
                (source, item.str("target")?, item.str("type") == Some("bind"))
            }
        };
        if is_bind {
            set("type", "bind");
            set("source", &resolve(self.folder, source).to_string_lossy());
            set("is_absolute", &source.starts_with('/').to_string());
        } else {
            set("source", source);
        }
        Some((Disk::resolve("/", target), whole(map, &item.place)))
    }
}

/// A service's use of a config or secret, by its path in the container.
fn grant(item: &Node, folder: &str) -> Option<(String, Node)> {
    let source = item.str("").or(item.str("source"))?;
    let target = Disk::resolve(folder, item.str("target").unwrap_or(source));
    Some((target, Node::scalar(source, &item.place)))
}

/// A mapping that replaces an earlier file's, and is not joined with it.
fn whole(map: Map, place: &Place) -> Node {
    Node { merge: Merge::Override, ..Node::new(Content::Map(map), place) }
}

fn to_map(node: &Node) -> Map {
    node.entries("").map(|(key, node)| (key.to_owned(), node.clone())).collect()
}

/// A mapping, or a list of `KEY` and `KEY=VALUE` as one.
fn pairs(field: &Node, separators: &[char]) -> Result<Map, Error> {
    if field.is_map() {
        return Ok(to_map(field));
    }
    let pair = |word: Word| match word.text.split_once(separators) {
        Some((key, value)) => (key.to_owned(), Node::scalar(value, &word.place)),
        None => (word.text, Node::new(Content::Null, &word.place)),
    };
    Ok(field.words("")?.into_iter().map(pair).collect())
}
