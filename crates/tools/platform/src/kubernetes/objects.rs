//! Gathers the objects of all files, and tells which of them start pods.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use failsim_shell::Place;
use indexmap::IndexMap;

use crate::context::Context;
use crate::error::Error;
use crate::interpolate::{MAX_VALUE_BYTES, TOO_LONG, split_name};
use crate::resource::Resource;
use crate::workload::Variables;
use crate::yaml::{self, Content, Node};

const MAX_OBJECTS: usize = 10_000;
/// A value with a longer pointer is placed at the one that holds it.
const MAX_POINTER_BYTES: usize = 256;
const WORKLOAD_KINDS: [&str; 7] = [
    "StatefulSet",
    "Deployment",
    "ReplicaSet",
    "ReplicationController",
    "Pod",
    "DaemonSet",
    "DeploymentConfig",
];

pub(super) struct Object {
    pub(super) kind: String,
    pub(super) name: String,
    /// Without one, it goes wherever it is applied.
    pub(super) namespace: Option<String>,
    pub(super) node: Node,
    /// Where an earlier, different object of the same name is.
    replaces: Option<Place>,
}

/// Every object but Helm's tests. Of two with one name the later counts, as when they are applied.
pub(super) fn gather(
    files: &[(&Path, &str)],
    variables: &Variables,
    context: &mut Context,
) -> Result<Vec<Object>, Error> {
    let mut all = IndexMap::<_, Object>::new();
    for (path, text) in files {
        let mut open = yaml::load(path, text)?;
        open.reverse();
        while let Some(mut node) = open.pop() {
            if node.str("kind").is_some_and(|kind| kind.ends_with("List"))
                && node.get("spec").is_none()
            {
                let items = node.map_mut().and_then(|map| map.swap_remove("items"));
                if let Some(Content::List(items)) = items.map(|items| items.content) {
                    open.extend(items.into_iter().rev());
                }
                continue;
            }
            context.spend(node.size(), &node.place)?;
            node.rewrite(&mut |text, place| substitute(text, variables, place, context))?;
            let Some(mut object) = Object::new(node, context) else { continue };
            if all.len() == MAX_OBJECTS {
                let message =
                    format!("over {MAX_OBJECTS} objects; give only those of the database");
                return Err(Error::at(&object.node.place, message));
            }
            let key = (object.kind.clone(), object.namespace.clone(), object.name.clone());
            if let Some(old) = all.get(&key) {
                let differs = old.node.json() != object.node.json();
                object.replaces =
                    if differs { Some(old.node.place.clone()) } else { old.replaces.clone() };
            }
            all.insert(key, object);
        }
    }
    Ok(all.into_values().collect())
}

/// Fills in `$NAME` and `${NAME}` as `envsubst` does, but only for the names that are given.
fn substitute(
    text: &mut String,
    variables: &Variables,
    place: &Place,
    context: &mut Context,
) -> Result<(), Error> {
    if variables.is_empty() || !text.contains('$') {
        return Ok(());
    }
    let mut parts = text.split('$');
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let braced = part.strip_prefix('{').and_then(|inside| inside.split_once('}'));
        let (name, rest) = braced.unwrap_or_else(|| split_name(part));
        match variables.get(name) {
            Some(value) => result.extend([value, rest]),
            None => result.extend(["$", part]),
        }
        if result.len() > text.len() + MAX_VALUE_BYTES {
            return Err(Error::at(place, TOO_LONG));
        }
    }
    *text = result;
    context.spend(text.len(), place)
}

/// The workloads that no other one in the list has made, as a Deployment makes pods.
pub(super) fn independent_workloads(objects: &[Object]) -> impl Iterator<Item = &Object> {
    let workloads = || objects.iter().filter(|object| object.is_workload());
    let listed: BTreeSet<_> =
        workloads().map(|object| (&*object.kind, &object.namespace, &*object.name)).collect();
    workloads().filter(move |object| {
        !object.node.list("metadata.ownerReferences").iter().any(|owner| {
            let (kind, name) = (owner.str("kind").unwrap_or(""), owner.str("name").unwrap_or(""));
            let is_listed = |kind, name| listed.contains(&(kind, &object.namespace, name));
            // A Deployment's ReplicaSet has its name and a hash.
            let stem = name.rsplit_once('-').map_or("", |(stem, _)| stem);
            kind == "Job"
                || is_listed(kind, name)
                || kind == "ReplicaSet" && is_listed("Deployment", stem)
        })
    })
}

impl Object {
    fn new(node: Node, context: &mut Context) -> Option<Object> {
        let Some(kind) = node.str("kind") else {
            // Helm begins its output so when it has pulled a chart from a registry.
            if node.get("Pulled").is_none() {
                context.note(&node.place, "This document has no `kind`, so it is left out.");
            }
            return None;
        };
        let hook = node.at("metadata.annotations").and_then(|all| all.get("helm.sh/hook")?.str(""));
        if hook.is_some_and(|hook| hook.contains("test") || kind == "Pod") {
            return None;
        }
        let name = node.str("metadata.name").or(node.str("metadata.generateName")).unwrap_or("");
        let namespace = node.str("metadata.namespace").filter(|name| !name.is_empty());
        let namespace = namespace.map(str::to_owned);
        Some(Object {
            kind: kind.to_owned(),
            name: name.to_owned(),
            namespace,
            node,
            replaces: None,
        })
    }

    /// Says so if it has taken the place of another.
    pub(super) fn remark_on_twin(&self, is_grave: bool, context: &mut Context) {
        if let Some(Place { file, line }) = &self.replaces {
            let problem =
                format!("This {} replaces that of the same name on {file}:{line}", self.kind);
            let remedy = "If they are alternatives, give only one; if this is a patch, render it";
            context.remark(&self.node.place, format!("{problem}. {remedy}."), is_grave);
        }
    }

    pub(super) fn is_workload(&self) -> bool {
        WORKLOAD_KINDS.contains(&self.kind.as_str())
    }

    pub(super) fn is_job(&self) -> bool {
        self.kind == "Job" || self.kind == "CronJob"
    }

    /// Whether it may be in the same namespace as another.
    pub(super) fn is_near(&self, other: &Object) -> bool {
        self.namespace.is_none() || other.namespace.is_none() || self.namespace == other.namespace
    }

    pub(super) fn resource(&self, context: &mut Context) -> Result<Resource, Error> {
        let mut places = BTreeMap::new();
        add_places(&self.node, String::new(), &mut places);
        context.spend(places.keys().map(|pointer| pointer.len() + 128).sum(), &self.node.place)?;
        Ok(Resource {
            api_version: self.node.str("apiVersion").unwrap_or_default().to_owned(),
            kind: self.kind.clone(),
            name: self.name.clone(),
            place: self.node.place.clone(),
            value: self.node.json(),
            places,
            files: BTreeMap::new(),
            is_mounted: false,
        })
    }
}

fn add_places(node: &Node, pointer: String, places: &mut BTreeMap<String, Place>) {
    if pointer.len() > MAX_POINTER_BYTES {
        return;
    }
    if let Content::List(items) = &node.content {
        for (index, item) in items.iter().enumerate() {
            add_places(item, format!("{pointer}/{index}"), places);
        }
    }
    for (key, value) in node.entries("") {
        let key = key.replace('~', "~0").replace('/', "~1");
        add_places(value, format!("{pointer}/{key}"), places);
    }
    places.insert(pointer, node.place.clone());
}
