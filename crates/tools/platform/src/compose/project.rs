//! Sorts Compose files into projects, and lays those of one project over one another.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use failsim_shell::Place;

use super::document::{load, parse, with_dotenv};
use super::merge::lay_over;
use super::normal::Scope;
use crate::context::Context;
use crate::error::Error;
use crate::form::Form;
use crate::host::{folder_of, read_text, resolve};
use crate::workload::{Image, Variables};
use crate::yaml::Node;

const DEFAULT_NAMES: [&str; 4] =
    ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];

/// What one `docker compose up` would start.
pub(super) struct Project {
    /// All of its files as one, in normal form.
    pub(super) model: Node,
    pub(super) name: String,
    pub(super) folder: PathBuf,
    pub(super) variables: Variables,
}

/// The files of one folder are one project. So is a file elsewhere that only changes services.
pub(super) fn projects(
    files: &[(&Path, &str)],
    given: &Variables,
    context: &mut Context,
) -> Result<Vec<Project>, Error> {
    let mut files = files.to_vec();
    files.sort_by_key(|(path, _)| (is_override(path), !has_default_name(path)));
    let mut projects = Vec::<Project>::new();
    for &(path, text) in &files {
        let folder = folder_of(path);
        if let Some(project) = projects.iter_mut().find(|project| project.folder == folder) {
            project.add((path, text), context)?;
            continue;
        }
        let partial = partial_services((path, text), context)?;
        let changes =
            |project: &&mut Project| partial.iter().any(|name| project.service(name).is_some());
        if let Some(project) = projects.iter_mut().rfind(changes) {
            project.add((path, text), context)?;
            continue;
        }
        let mut project = Project::open((path, text), given, context)?;
        let is_alone = files.iter().filter(|(other, _)| folder_of(other) == folder).count() == 1;
        if is_alone && has_default_name(path) {
            if project.variables.get("COMPOSE_FILE").is_some_and(|list| list.contains([':', ';'])) {
                let message = "COMPOSE_FILE lists several files. Give them all, in that order.";
                context.warn(&project.model.place, message);
            }
            project.add_override(path, context)?;
        }
        projects.push(project);
    }
    Ok(projects)
}

/// The services of a file that can only be changes to those of another.
fn partial_services(
    (path, text): (&Path, &str),
    context: &mut Context,
) -> Result<Vec<String>, Error> {
    let written = parse(path, text, &Variables::new(), context)?;
    let partial = written.entries("services").filter(|(_, service)| !is_whole(service));
    Ok(partial.map(|(name, _)| name.to_owned()).collect())
}

fn has_default_name(path: &Path) -> bool {
    DEFAULT_NAMES.iter().any(|name| path.ends_with(name))
}

fn is_override(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().contains("override"))
}

/// Whether a service could be started as it stands.
pub(super) fn is_whole(service: &Node) -> bool {
    ["image", "build", "extends", "provider"].iter().any(|key| service.get(key).is_some())
}

impl Project {
    fn open(
        file: (&Path, &str),
        given: &Variables,
        context: &mut Context,
    ) -> Result<Project, Error> {
        let folder = folder_of(file.0);
        let mut variables = with_dotenv(given, &[dotenv_of(&folder, file.1, context)], context)?;
        let written = parse(file.0, file.1, &variables, context)?;
        let real = folder.canonicalize().unwrap_or_default();
        let name = (variables.remove("COMPOSE_PROJECT_NAME"))
            .or(written.str("name").map(str::to_owned))
            .unwrap_or_else(|| real.file_name().unwrap_or_default().to_string_lossy().into());
        let mut name = name.to_lowercase();
        name.retain(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
        variables.insert("COMPOSE_PROJECT_NAME".into(), name.clone());
        let model = load(file, Scope { folder: &folder, variables: &variables }, 0, context)?;
        Ok(Project { model, name, folder, variables })
    }

    fn add(&mut self, file: (&Path, &str), context: &mut Context) -> Result<(), Error> {
        let scope = Scope { folder: &self.folder, variables: &self.variables };
        let layer = load(file, scope, 0, context)?;
        let services = || layer.entries("services");
        if !is_override(file.0) && services().all(|(_, service)| is_whole(service)) {
            for (name, service) in services().filter(|(name, _)| self.service(name).is_some()) {
                context.workload = Some(name.to_owned());
                let problem =
                    format!("An earlier file has a service `{name}` too, and they are merged");
                let remedy = "If the files are alternatives, give only one";
                context.warn(&service.place, format!("{problem}. {remedy}."));
            }
            context.workload = None;
        }
        lay_over(&mut self.model, layer);
        Ok(())
    }

    /// Adds the override file beside the main one, as Compose does by itself.
    fn add_override(&mut self, main: &Path, context: &mut Context) -> Result<(), Error> {
        let paths = DEFAULT_NAMES.map(|name| main.with_file_name(name.replace('.', ".override.")));
        let Some((path, text)) = paths.iter().find_map(|path| Some((path, read_text(path)?)))
        else {
            return Ok(());
        };
        if text.lines().all(|line| line.trim().is_empty() || line.trim().starts_with('#')) {
            return Ok(());
        }
        let message = format!("{} is laid over this file, as Compose does.", path.display());
        context.note(&self.model.place, message);
        self.add((path, &text), context)
    }

    /// The path that the project's files mean by a name.
    pub(super) fn path(&self, name: &str) -> PathBuf {
        resolve(&self.folder, name)
    }

    pub(super) fn service(&self, name: &str) -> Option<&Node> {
        self.model.get("services")?.get(name)
    }

    /// The services that no profile keeps from starting.
    pub(super) fn active_services(&self, context: &mut Context) -> Vec<(&str, &Node)> {
        let chosen = self.variables.get(Form::COMPOSE_PROFILES);
        let is_chosen = |profile: &str| {
            let mut names = chosen.into_iter().flat_map(|names| names.split(',')).map(str::trim);
            names.any(|name| name == "*" || name == profile)
        };
        let services = self.model.entries("services").filter(|(_, service)| !service.is_null());
        let (active, idle): (Vec<_>, Vec<_>) = services.partition(|(_, service)| {
            service.list("profiles").is_empty() || service.strings("profiles").any(is_chosen)
        });
        let image = |service: &Node| service.str("image").map(|name| Image::new(name).repository);
        let images: BTreeSet<_> = active.iter().filter_map(|(_, service)| image(service)).collect();
        for (name, service) in idle {
            // One that has the image of a running service may well belong with it.
            let may_matter =
                active.is_empty() || image(service).is_some_and(|own| images.contains(&own));
            let profile = service.strings("profiles").next().unwrap_or_default();
            let message = format!(
                "The service `{name}` is left out, since its profile is not on. Say which are, as \
                 with --var COMPOSE_PROFILES={profile}."
            );
            context.remark(&service.place, message, chosen.is_none() && may_matter);
        }
        active
    }
}

/// A `.env` is seldom committed, but the example that it is copied from often is.
fn dotenv_of(folder: &Path, text: &str, context: &mut Context) -> PathBuf {
    let own = resolve(folder, ".env");
    let is_needed = !own.exists() && text.contains('$');
    let examples = [".env.example", ".env.sample"].map(|name| resolve(folder, name));
    let Some(example) = examples.into_iter().find(|path| is_needed && path.is_file()) else {
        return own;
    };
    let place = Place { file: example.to_string_lossy().into(), line: 1 };
    context
        .warn(&place, "There is no .env, so this example stands in for it. Put the real one here.");
    example
}
