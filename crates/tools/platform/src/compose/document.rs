//! Loads one Compose file, with what it extends and includes.

use std::path::Path;

use failsim_shell::Place;

use super::command::record_unset;
use super::dotenv;
use super::merge::{clear_resets, lay_over};
use super::normal::Scope;
use crate::context::Context;
use crate::error::Error;
use crate::host::{folder_of, read_text, resolve};
use crate::interpolate::interpolate;
use crate::workload::Variables;
use crate::yaml::{self, Content, Map, Node};

/// The longest chain of `extends` or `include`.
const MAX_CHAIN: usize = 16;
/// What opening another file is taken to cost, so that their number is bounded.
const FILE_BYTES: usize = 256 << 10;

/// The variables of a project: those that are given, and then those of its files.
pub(super) fn with_dotenv(
    given: &Variables,
    files: &[impl AsRef<Path>],
    context: &mut Context,
) -> Result<Variables, Error> {
    let mut all = Variables::new();
    for file in files {
        let found = dotenv::read(file.as_ref(), given, context)?;
        all.extend(found.into_iter().flatten().map(|(name, word)| (name, word.text)));
    }
    all.extend(given.clone());
    Ok(all)
}

/// A file in normal form. `depth` counts the files that include it.
pub(super) fn load(
    (path, text): (&Path, &str),
    scope: Scope,
    depth: usize,
    context: &mut Context,
) -> Result<Node, Error> {
    let written = parse(path, text, scope.variables, context)?;
    let mut model = Node::new(Content::Map(Map::new()), &written.place);
    for include in written.list("include") {
        lay_over(&mut model, included(include, scope, depth + 1, context)?);
    }
    let mut own = written.clone();
    for (section, entries) in own.map_mut().into_iter().flatten() {
        for (name, node) in entries.map_mut().into_iter().flatten() {
            match section.as_str() {
                "services" if !node.is_null() => {
                    context.workload = Some(name.clone());
                    *node = extended(node, &written, scope, 0, context)?;
                    context.workload = None;
                }
                "configs" | "secrets" => scope.source(node),
                _ => {}
            }
        }
    }
    lay_over(&mut model, own);
    Ok(model)
}

/// The file with its variables filled in, and its services under `services` in any version.
pub(super) fn parse(
    path: &Path,
    text: &str,
    variables: &Variables,
    context: &mut Context,
) -> Result<Node, Error> {
    let mut documents = yaml::load(path, text)?.into_iter();
    let empty = || Error::of_file(path, "the file is empty; write its services in it");
    let mut root = documents.next().ok_or_else(empty)?;
    documents.for_each(|document| lay_over(&mut root, document));
    let place = root.place.clone();
    let Some(map) = root.map_mut() else {
        return Err(Error::at(&place, "a Compose file is a mapping; begin it with `services:`"));
    };
    map.retain(|key, _| !key.starts_with("x-"));
    if !["services", "include", "version"].iter().any(|key| map.contains_key(*key)) {
        let services = Node::new(Content::Map(std::mem::take(map)), &place);
        map.insert("services".into(), services);
    }
    clear_resets(&mut root);
    context.spend(root.size(), &place)?;
    let services = root.map_mut().and_then(|map| map.get_mut("services")?.map_mut());
    for service in services.into_iter().flat_map(|all| all.values_mut()) {
        record_unset(service, variables);
    }
    root.rewrite(&mut |text, place| {
        *text = interpolate(text, &|name| variables.get(name).cloned(), place)?;
        context.spend(text.len(), place)
    })?;
    let services = root.entries("services").map(|(_, service)| service).chain(root.get("services"));
    for node in services {
        if !node.is_map() && !node.is_null() {
            return Err(Error::at(&node.place, "this must be a mapping; check its indentation"));
        }
    }
    Ok(root)
}

/// A service of `file` in normal form, laid over the one that it extends.
fn extended(
    service: &Node,
    file: &Node,
    scope: Scope,
    depth: usize,
    context: &mut Context,
) -> Result<Node, Error> {
    context.spend(service.size(), &service.place)?;
    let mut own = service.clone();
    scope.service(&mut own, context)?;
    let Some(extends) = service.get("extends") else { return Ok(own) };
    check_chain(depth, &extends.place)?;
    let other = match extends.str("file").map(|name| resolve(scope.folder, name)) {
        Some(path) => {
            let Some(text) = open(&path, &extends.place, context)? else { return Ok(own) };
            Some((parse(&path, &text, scope.variables, context)?, folder_of(&path)))
        }
        None => None,
    };
    let (file, folder) =
        other.as_ref().map_or((file, scope.folder), |(file, folder)| (file, folder));
    let name = extends.str("").or(extends.str("service")).unwrap_or_default();
    let Some(base) = file.get("services").and_then(|services| services.get(name)) else {
        return Err(Error::at(
            &extends.place,
            "the service to extend is not there; check its name",
        ));
    };
    let mut result = extended(base, file, Scope { folder, ..scope }, depth + 1, context)?;
    lay_over(&mut result, own);
    Ok(Node { place: service.place.clone(), merge: service.merge, ..result })
}

/// The files of one `include` entry. They have a folder and a `.env` of their own.
fn included(
    entry: &Node,
    outer: Scope,
    depth: usize,
    context: &mut Context,
) -> Result<Node, Error> {
    check_chain(depth, &entry.place)?;
    let paths_of =
        |key| entry.strings(key).map(|name| resolve(outer.folder, name)).collect::<Vec<_>>();
    let paths = paths_of(if entry.is_map() { "path" } else { "" });
    let mut model = Node::new(Content::Map(Map::new()), &entry.place);
    let Some(first) = paths.first() else { return Ok(model) };
    let folder = paths_of("project_directory").pop().unwrap_or_else(|| folder_of(first));
    let mut env_files = paths_of("env_file");
    if env_files.is_empty() {
        env_files.push(resolve(&folder, ".env"));
    }
    context.spend(outer.variables.values().map(|text| text.len() + 64).sum(), &entry.place)?;
    let variables = with_dotenv(outer.variables, &env_files, context)?;
    let scope = Scope { folder: &folder, variables: &variables };
    for path in &paths {
        if let Some(text) = open(path, &entry.place, context)? {
            lay_over(&mut model, load((path, &text), scope, depth, context)?);
        }
    }
    model.map_mut().map(|map| map.shift_remove("name"));
    Ok(model)
}

fn open(path: &Path, place: &Place, context: &mut Context) -> Result<Option<String>, Error> {
    context.spend(FILE_BYTES, place)?;
    let text = read_text(path);
    if text.is_none() {
        let problem = format!("{} cannot be read, so it is left out", path.display());
        context.warn(place, format!("{problem}. Put the file there."));
    }
    Ok(text)
}

fn check_chain(depth: usize, place: &Place) -> Result<(), Error> {
    if depth > MAX_CHAIN {
        let problem = format!("this leads in a circle, or through over {MAX_CHAIN} steps");
        return Err(Error::at(place, format!("{problem}; break the chain")));
    }
    Ok(())
}
