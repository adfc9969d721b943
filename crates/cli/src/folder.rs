//! Finds the files of a deployment in a folder.

use std::path::{Path, PathBuf};

use failsim_platform::{Form, form_of};
use failsim_system::system_of_text;
use walkdir::{DirEntry, WalkDir};

use crate::error::Error;
use crate::file::{has_extension, opening};

const MAX_DEPTH: usize = 4;
/// As in `deploy/ansible/roles/db/templates/a.j2`.
const MAX_TEMPLATE_DEPTH: usize = 6;
const MAX_ENTRIES: usize = 20_000;
/// Folders that hold other people's files.
const FOREIGN_FOLDERS: [&str; 3] = ["node_modules", "target", "vendor"];
/// The endings of copies and prose, which no server reads.
const IDLE_ENDINGS: [&str; 10] =
    ["~", ".bak", ".orig", ".old", ".dist", ".example", ".sample", ".md", ".sh", ".log"];
/// The files that Compose takes by itself, in its order of preference.
const COMPOSE_NAMES: [&str; 4] =
    ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];

/// A file that describes containers, or else a system's own.
struct Found {
    path: PathBuf,
    depth: usize,
    form: Option<Form>,
}

/// The Compose file or the manifests nearest the top of a folder, or else all its config files.
pub(crate) fn deployment_files(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let found = search(folder)?;
    let top = found.iter().filter(|file| file.form.is_some()).map(|file| file.depth).min();
    let of = |form, depth: Option<usize>| -> Vec<PathBuf> {
        let fits =
            |file: &&Found| file.form == form && depth.is_none_or(|depth| file.depth == depth);
        found.iter().filter(fits).map(|file| file.path.clone()).collect()
    };
    let (compose, manifests) = (of(Some(Form::Compose), top), of(Some(Form::Manifests), top));
    // Reading one of these gives the command that renders it.
    let unrendered = |forms: &[Form]| forms.iter().find_map(|&form| of(Some(form), top).pop());
    if let Some(file) =
        unrendered(&[Form::Chart, Form::Kustomization]).filter(|_| compose.is_empty())
    {
        return Ok(vec![file]);
    }
    let files = match (compose.is_empty(), manifests.is_empty()) {
        (false, false) => {
            return Err(ambiguous(folder, &[&compose[..1], &manifests[..1]].concat()));
        }
        (false, true) => [compose_files(folder, compose)?, of(None, top)].concat(),
        (true, false) => of(Some(Form::Manifests), None),
        (true, true) => of(None, None),
    };
    if !files.is_empty() {
        return Ok(files);
    }
    unrendered(&[Form::HelmValues, Form::HelmTemplate]).map(|file| vec![file]).ok_or_else(|| {
        let what = "holds no config file, Compose file or manifest; name the files";
        Error::Input(format!("{} {what}", folder.display()))
    })
}

fn search(folder: &Path) -> Result<Vec<Found>, Error> {
    let is_own = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_idle = name.starts_with('.') || IDLE_ENDINGS.iter().any(|end| name.ends_with(end));
        let is_near =
            entry.depth() <= MAX_DEPTH || entry.path().ancestors().take(2).any(holds_templates);
        entry.depth() == 0 || is_near && !is_idle && !FOREIGN_FOLDERS.contains(&name.as_str())
    };
    let walk = WalkDir::new(folder).max_depth(MAX_TEMPLATE_DEPTH).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(is_own).take(MAX_ENTRIES + 1).collect::<Result<Vec<_>, _>>();
    let entries = entries.map_err(|error| Error::Input(format!("{error}; name the files")))?;
    if entries.len() > MAX_ENTRIES {
        let what = format!("holds over {MAX_ENTRIES} files; name a folder inside it");
        return Err(Error::Input(format!("{} {what}", folder.display())));
    }
    let judge = |entry: DirEntry| {
        let (depth, path) = (entry.depth(), entry.into_path());
        let path = path.strip_prefix(".").map_or(path.clone(), Path::to_owned);
        let text = opening(&path)?;
        let form = form_of(&path, &text);
        let is_config = has_extension(&path, "acl") || system_of_text(&path, &text).is_some();
        (form.is_some() || is_config).then_some(Found { path, depth, form })
    };
    Ok(entries.into_iter().filter_map(judge).collect())
}

/// Whether this is the folder of an Ansible role's templates.
fn holds_templates(folder: &Path) -> bool {
    folder.ends_with("templates")
        && folder.ancestors().nth(2).is_some_and(|it| it.ends_with("roles"))
}

/// The file that Compose would take, with its override, or else the only one.
fn compose_files(folder: &Path, all: Vec<PathBuf>) -> Result<Vec<PathBuf>, Error> {
    let named = |name: &str| all.iter().filter(|path| path.ends_with(name)).collect::<Vec<_>>();
    match (COMPOSE_NAMES.map(named).into_iter().find(|it| !it.is_empty()).as_deref(), &all[..]) {
        (Some(&[main]), _) | (None, [main]) => {
            let overrides = ["override.yaml", "override.yml"].map(|end| main.with_extension(end));
            Ok([main.clone()]
                .into_iter()
                .chain(overrides.into_iter().find(|it| it.is_file()))
                .collect())
        }
        _ => Err(ambiguous(folder, &all)),
    }
}

fn ambiguous(folder: &Path, files: &[PathBuf]) -> Error {
    let names: Vec<_> = files.iter().take(10).map(|path| path.display().to_string()).collect();
    Error::Input(format!(
        "{} holds several deployments ({}); name the files of one",
        folder.display(),
        names.join(", ")
    ))
}
