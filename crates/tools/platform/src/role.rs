//! The variables that an Ansible role gives its templates.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use crate::workload::Variables;
use crate::yaml::{Content, Node, Style, load};

/// The most files that are read from one folder of a role, and the size of each.
const MAX_FILES: usize = 256;
const MAX_BYTES: u64 = 1 << 20;

/// The variables in one file. One without a value is only set while a playbook runs.
#[derive(Clone, Default)]
pub struct Values(pub(crate) BTreeMap<String, Option<Value>>);

impl Values {
    /// The values in a file of variables, if it is YAML.
    pub fn read(path: &Path, text: &str) -> Option<Self> {
        let documents = load(path, text).ok()?;
        documents
            .first()
            .map_or(Some(Self::default()), |root| root.is_map().then(|| Self::of(root)))
    }

    fn of(map: &Node) -> Self {
        Self(map.entries("").map(|(name, node)| (name.into(), Some(json(node)))).collect())
    }
}

/// A list or a mapping that is written on one line, as `[a, b]` is.
pub(crate) fn flow_value(text: &str) -> Option<Value> {
    let is_flow = text.starts_with('[') || text.starts_with('{') && text.contains(':');
    load(Path::new(""), Some(text).filter(|_| is_flow)?).ok()?.first().map(json)
}

/// Ansible reads YAML 1.1, in which a bare `yes` or `off` is a Boolean.
fn json(node: &Node) -> Value {
    match &node.content {
        Content::Scalar(text, Style::Plain) => match text.as_str() {
            "yes" | "Yes" | "YES" | "on" | "On" | "ON" => true.into(),
            "no" | "No" | "NO" | "off" | "Off" | "OFF" => false.into(),
            _ => node.json(),
        },
        Content::List(items) => items.iter().map(json).collect(),
        Content::Map(map) => map.iter().map(|(key, node)| (key.clone(), json(node))).collect(),
        _ => node.json(),
    }
}

/// What the role that a template is part of gives it. Outside a role that is nothing.
#[derive(Default)]
pub struct Role {
    /// The files that give values.
    pub files: Vec<PathBuf>,
    /// Each overrides those before it.
    pub(crate) values: Vec<Values>,
    /// What its tasks are sure to set. It overrides any file of variables.
    pub(crate) facts: Values,
    /// Whether its defaults were read, and no file of it was left unread.
    pub(crate) has_defaults: bool,
}

impl Role {
    /// Its numbers, switches and texts under those of the `named` files, for a template that is not
    /// rendered.
    pub fn scalars(&self, named: &[Values]) -> Variables {
        let all = self.values.iter().chain(named).flat_map(|values| &values.0);
        let scalar = |(name, value): (&String, &Option<Value>)| match value.as_ref()? {
            Value::Array(_) | Value::Object(_) => None,
            Value::Null => Some((name.clone(), String::new())),
            Value::String(text) => Some((name.clone(), text.clone())),
            other => Some((name.clone(), other.to_string())),
        };
        all.filter_map(scalar).collect()
    }

    /// Reads the role that has `template` in its folder of templates.
    pub fn of(template: &Path) -> Self {
        let templates = template.ancestors().find(|folder| folder.ends_with("templates"));
        let Some(root) = templates.and_then(Path::parent) else { return Self::default() };
        let (mut role, mut open, mut is_whole) = (Self::default(), Values::default(), true);
        for folder in ["defaults", "vars"].map(|name| root.join(name)) {
            for (path, text) in yaml_files(&folder) {
                let is_main = path.with_extension("") == folder.join("main")
                    || path.starts_with(folder.join("main"));
                match Values::read(&path, &text) {
                    Some(values) if is_main => {
                        role.has_defaults |= folder.ends_with("defaults");
                        role.values.push(values);
                        role.files.push(path);
                    }
                    // A task picks among these, such as by the operating system.
                    Some(values) => open.0.extend(values.0.into_keys().map(|name| (name, None))),
                    // Such as a vault.
                    None => is_whole = false,
                }
            }
        }
        role.has_defaults &= is_whole;
        let (sure, unsure) =
            set_by_tasks(&root.join("tasks"), template).into_iter().partition(|it| it.1.is_some());
        role.facts = Values(sure);
        open.0.extend(unsure);
        role.values.push(open);
        role
    }
}

fn yaml_files(folder: &Path) -> Vec<(PathBuf, String)> {
    let entries = WalkDir::new(folder).max_depth(3).sort_by_file_name().into_iter().flatten();
    let is_yaml = |path: &PathBuf| {
        path.extension().is_some_and(|end| end == "yml" || end == "yaml")
            && path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_BYTES)
    };
    let paths = entries.map(walkdir::DirEntry::into_path).filter(is_yaml).take(MAX_FILES);
    paths.filter_map(|path| Some((path.clone(), std::fs::read_to_string(path).ok()?))).collect()
}

/// The variables that tasks set. One has a value only if a single task sets it, and that task runs
/// whenever the template is rendered.
fn set_by_tasks(folder: &Path, template: &Path) -> BTreeMap<String, Option<Value>> {
    let template = template.file_name().unwrap_or_default().to_string_lossy();
    let files = yaml_files(folder);
    let roots: Vec<_> =
        files.iter().map(|(path, text)| load(path, text).unwrap_or_default()).collect();
    let tasks: Vec<_> =
        roots.iter().map(|root| root.first().map_or(Vec::new(), |it| tasks_in(it, true))).collect();
    let is_run = |(path, text): &(PathBuf, String)| {
        path.with_extension("") == folder.join("main") || text.contains(&*template)
    };
    let mut running: Vec<_> = (0..files.len()).filter(|&index| is_run(&files[index])).collect();
    let mut next = 0;
    while let Some(&index) = running.get(next) {
        let sure = tasks[index].iter().filter(|(_, is_sure)| *is_sure);
        let includes = sure.filter_map(|(task, _)| {
            ["include", "include_tasks", "import_tasks"].into_iter().find_map(|it| module(task, it))
        });
        for name in includes.filter_map(|include| include.str("").or(include.str("file"))) {
            let found = files.iter().position(|(path, _)| *path == folder.join(name));
            running.extend(found.filter(|found| !running.contains(found)));
        }
        next += 1;
    }

    let mut all = BTreeMap::new();
    let mut set = |name: &str, value| {
        _ = all.entry(name.to_owned()).and_modify(|old| *old = None).or_insert(value)
    };
    for (index, own) in tasks.iter().enumerate() {
        for &(task, is_sure) in own {
            let (facts, is_sure) = (module(task, "set_fact"), is_sure && running.contains(&index));
            for (name, node) in facts.iter().flat_map(|facts| facts.entries("")) {
                set(name, is_sure.then(|| json(node)));
            }
            // The older form is `set_fact: a=1 b=2`.
            let words = facts.and_then(|facts| facts.str("")).unwrap_or_default().split(' ');
            let names = words.filter_map(|word| Some(word.split_once('=')?.0));
            let others =
                ["register", "loop_control.loop_var"].into_iter().filter_map(|it| task.str(it));
            names
                .chain(others)
                .chain(task.entries("vars").map(|it| it.0))
                .for_each(|it| set(it, None));
        }
    }
    all
}

/// Each task in a list or in its blocks, and whether it is sure to run once.
fn tasks_in(list: &Node, is_sure: bool) -> Vec<(&Node, bool)> {
    let mut all = Vec::new();
    for task in list.list("") {
        let is_condition = |key: &str| key == "when" || key == "loop" || key.starts_with("with_");
        let is_sure = is_sure && !task.entries("").any(|(key, _)| is_condition(key));
        all.push((task, is_sure));
        for key in ["block", "always", "rescue"] {
            all.extend(
                task.get(key).map_or(Vec::new(), |it| tasks_in(it, is_sure && key != "rescue")),
            );
        }
    }
    all
}

fn module<'a>(task: &'a Node, name: &str) -> Option<&'a Node> {
    task.get(name).or_else(|| task.get(&format!("ansible.builtin.{name}")))
}
