//! A kustomization that only gathers files, and gives them all one namespace and the same labels,
//! needs no rendering.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::host::{read_text, resolve};
use crate::yaml::{Node, load};

const FOLLOWED_KEYS: [&str; 8] =
    ["apiVersion", "bases", "commonLabels", "kind", "labels", "metadata", "namespace", "resources"];
const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// Of the kustomizations that one leads to.
const MAX_BASES: usize = 64;

/// What the kustomizations above a manifest do to it.
#[derive(Clone, Default, PartialEq)]
struct Changes {
    namespace: Option<String>,
    labels: BTreeSet<(String, String)>,
}

/// The manifests that the kustomization at `path` and its bases list, if reading them as they stand
/// comes to the same as rendering them.
pub fn listed_manifests(path: &Path, text: &str) -> Option<Vec<PathBuf>> {
    let mut found = Vec::new();
    follow(path, text, Changes::default(), &mut BTreeSet::new(), &mut found)?;
    let (files, changes): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    let first = changes.first()?;
    (changes.iter().all(|it| it == first) && first.are_idle(&files)?).then_some(files)
}

fn follow(
    path: &Path,
    text: &str,
    mut changes: Changes,
    bases: &mut BTreeSet<PathBuf>,
    found: &mut Vec<(PathBuf, Changes)>,
) -> Option<()> {
    let root = load(path, text).ok()?.into_iter().next()?;
    if !root.is_map() || !root.entries("").all(|(key, _)| FOLLOWED_KEYS.contains(&key)) {
        return None;
    }
    changes.add(&root)?;
    for name in root.strings("bases").chain(root.strings("resources")) {
        let target = resolve(path.parent()?, name);
        if target.is_file() {
            found.push((target, changes.clone()));
            continue;
        }
        let base = FILE_NAMES.iter().map(|it| target.join(it)).find(|it| it.is_file())?;
        // A base that is used twice stands for two sets of objects.
        if bases.len() == MAX_BASES || !bases.insert(base.canonicalize().ok()?) {
            return None;
        }
        follow(&base, &read_text(&base)?, changes.clone(), bases, found)?;
    }
    Some(())
}

impl Changes {
    /// Adds those of a kustomization further in. `fields` could put a label anywhere.
    fn add(&mut self, root: &Node) -> Option<()> {
        self.namespace = self.namespace.take().or(root.str("namespace").map(str::to_owned));
        let lists = root.list("labels");
        let pairs = lists.iter().flat_map(|it| it.entries("pairs"));
        for (key, value) in root.entries("commonLabels").chain(pairs) {
            self.labels.insert((key.into(), value.json().to_string()));
        }
        lists.iter().all(|it| it.get("fields").is_none()).then_some(())
    }

    /// Whether every selector and every address in the files still means the same afterwards.
    fn are_idle(&self, files: &[PathBuf]) -> Option<bool> {
        if *self == Self::default() {
            return Some(true);
        }
        let (mut words, mut namespaces) = (BTreeSet::new(), BTreeSet::new());
        for file in files {
            for object in load(file, &read_text(file)?).ok()? {
                let objects = object.list("items").iter().chain([&object]);
                namespaces.extend(
                    objects.filter_map(|it| it.str("metadata.namespace").map(str::to_owned)),
                );
                gather_words(object.json(), &mut words);
            }
        }
        let is_in_address = |name: &String| {
            let part = format!(".{name}");
            words.iter().any(|word| word.contains(&part))
        };
        let keeps_addresses = self.namespace.as_ref().is_none_or(|new| {
            namespaces.iter().all(|old| old == new)
                || namespaces.len() == 1 && !namespaces.iter().chain([new]).any(is_in_address)
        });
        Some(keeps_addresses && self.labels.iter().all(|(key, _)| !words.contains(key)))
    }
}

/// Every key and every text in a value.
fn gather_words(value: Value, words: &mut BTreeSet<String>) {
    match value {
        Value::String(text) => _ = words.insert(text),
        Value::Array(items) => items.into_iter().for_each(|it| gather_words(it, words)),
        Value::Object(map) => map.into_iter().for_each(|(key, inner)| {
            words.insert(key);
            gather_words(inner, words);
        }),
        _ => {}
    }
}
