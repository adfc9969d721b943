//! The variables that an Ansible role gives its templates.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::agreement::Layer;
use super::project::{Given, Project};
use super::task::{TemplateTask, is_rendered_once, set_by_tasks, template_tasks};
use super::values::{Values, yaml_files};
use crate::workload::Variables;

/// What the role that a template is part of gives it, with the project around that role. Outside a
/// role that is nothing.
#[derive(Default)]
pub struct Role {
    /// The files that give values.
    pub files: BTreeSet<PathBuf>,
    /// The files that may give others, such as vaults and dynamic inventories.
    pub unread: BTreeSet<PathBuf>,
    /// The hosts that get the template, if the playbooks and inventories leave no doubt of them.
    pub hosts: Option<Vec<String>>,
    pub(crate) project: Given,
    /// What its own tests give. It counts only where a value is needed and nothing else gives it.
    pub(crate) tests: Given,
    /// What its tasks may or may not set.
    pub(crate) open: Values,
    /// What its tasks are sure to set. It overrides any file of variables.
    pub(crate) facts: Values,
    pub(crate) template_tasks: Vec<TemplateTask>,
    /// Whether its defaults were read, and no file of variables was left unread.
    pub(crate) has_defaults: bool,
}

impl Role {
    /// Its numbers, switches and texts under those of the `named` files, for a template that is not
    /// rendered.
    pub fn scalars(&self, named: &[Values]) -> Variables {
        let all = [&self.project.agreed.values, &self.open]
            .into_iter()
            .chain(named)
            .flat_map(|values| &values.0);
        let scalar = |(name, value): (&String, &Option<Value>)| match value.as_ref()? {
            Value::Array(_) | Value::Object(_) => None,
            Value::Null => Some((name.clone(), String::new())),
            Value::String(text) => Some((name.clone(), text.clone())),
            other => Some((name.clone(), other.to_string())),
        };
        BTreeMap::from_iter(all).into_iter().filter_map(scalar).collect()
    }

    /// The files that disagree on a variable, on a part of one, or on the size of `groups.NAME`.
    pub fn dispute(&self, path: &str) -> Option<&BTreeSet<PathBuf>> {
        let ends = path.match_indices('.').map(|it| it.0).chain([path.len()]);
        let of =
            |name| self.project.agreed.disputes.get(name).or(self.tests.agreed.disputes.get(name));
        ends.map(|end| &path[..end]).find_map(of)
    }

    /// Reads the role that has `template` in its folder of templates.
    pub fn of(template: &Path) -> Self {
        let templates = template.ancestors().find(|folder| folder.ends_with("templates"));
        let Some(root) = templates.and_then(Path::parent) else { return Self::default() };
        let mut role = Self::default();
        let [defaults, vars] = ["defaults", "vars"].map(|name| role.main_files(&root.join(name)));
        let real = root.join(".").canonicalize().unwrap_or_default();
        let name = real.file_name().unwrap_or_default().to_string_lossy();
        let project = match root.parent().filter(|it| it.ends_with("roles")).and_then(Path::parent)
        {
            Some(folder) => Project::read(folder, &name),
            None if real.parent().is_some_and(|it| it.ends_with("roles")) => {
                Project::read(&root.join("../.."), &name)
            }
            None => Project::default(),
        };
        role.project = project.given(&layers(&defaults), &layers(&vars));
        role.tests = Project::read(&root.join("tests"), &name).given(&[], &[]);
        role.files = role.project.files.clone();
        role.hosts =
            role.project.hosts.take().filter(|_| is_rendered_once(&root.join("tasks"), template));
        // A task may load one of the role's own files over all others.
        if !role.unread.is_empty() {
            let agreed = &mut role.project.agreed;
            agreed.has_unread = true;
            agreed.exposed.extend(agreed.values.0.keys().cloned());
        }
        role.unread.extend(role.project.unread.clone());
        role.has_defaults = !defaults.is_empty() && role.unread.is_empty();
        role.template_tasks = template_tasks(&root.join("tasks"));
        for (name, value) in set_by_tasks(&root.join("tasks"), template) {
            // Whether a parameter overrides a fact depends on how it is passed.
            let value = value.filter(|_| !role.project.parameters.contains(&name));
            if value.is_some() { &mut role.facts } else { &mut role.open }.0.insert(name, value);
        }
        role
    }

    /// The files of its tests, if they give anything that the others do not.
    pub fn test_files(&self) -> impl Iterator<Item = &PathBuf> {
        let Self { project, tests, .. } = self;
        let adds = project.groups.is_empty() && !tests.groups.is_empty()
            || tests.agreed.values.0.keys().any(|name| !project.agreed.values.0.contains_key(name));
        tests.files.iter().filter(move |_| adds)
    }

    /// The files in `defaults` or `vars` that Ansible loads by itself.
    fn main_files(&mut self, folder: &Path) -> Vec<(PathBuf, Values)> {
        let (main, mut found) = (folder.join("main"), Vec::new());
        for (path, text) in yaml_files(folder) {
            match Values::read(&path, &text) {
                Some(values) if path.with_extension("") == main || path.starts_with(&main) => {
                    found.push((path, values));
                }
                // A task picks among these, such as by the operating system.
                Some(values) => self.open.0.extend(values.0.into_keys().map(|name| (name, None))),
                None => _ = self.unread.insert(path),
            }
        }
        found
    }
}

fn layers(files: &[(PathBuf, Values)]) -> Vec<Layer<'_>> {
    files.iter().map(|(path, values)| (&**path, values)).collect()
}
