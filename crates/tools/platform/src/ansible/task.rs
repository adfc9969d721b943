//! What tasks set, and how they render templates.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::values::{json, yaml_files};
use crate::yaml::{Node, load};

/// How a task makes its items from a value.
#[derive(Clone, Copy)]
pub(crate) enum Loop {
    List,
    /// Lists in the list are flattened once.
    Items,
    Dict,
    /// Each combination of the items of several lists.
    Nested,
}

/// A task that renders a template.
pub(crate) struct TemplateTask {
    pub(crate) source: String,
    /// The name of its item.
    pub(crate) variable: String,
    /// What it loops over, if it does so in a way that is followed.
    pub(crate) items: Option<(Loop, Value)>,
}

pub(super) fn template_tasks(folder: &Path) -> Vec<TemplateTask> {
    let loops = [
        ("loop", Loop::List),
        ("with_list", Loop::List),
        ("with_items", Loop::Items),
        ("with_dict", Loop::Dict),
        ("with_nested", Loop::Nested),
    ];
    let read = |task: &Node| {
        Some(TemplateTask {
            source: template_source(task)?.into(),
            variable: task.str("loop_control.loop_var").unwrap_or("item").into(),
            items: loops.iter().find_map(|&(key, kind)| Some((kind, json(task.get(key)?)))),
        })
    };
    let files = yaml_files(folder);
    let roots: Vec<_> =
        files.iter().flat_map(|(path, text)| load(path, text).unwrap_or_default()).collect();
    roots.iter().flat_map(|root| tasks_in(root, true)).filter_map(|(task, _)| read(task)).collect()
}

/// The `src` of a task that renders a template.
fn template_source(task: &Node) -> Option<&str> {
    let options = module(task, "template")?;
    // The older form is `template: src={{ item }}.j2 dest=b`.
    let inline = || {
        let rest = options.str("")?.split_once("src=")?.1;
        let end = rest.split_once('=').and_then(|(head, _)| head.rsplit_once(char::is_whitespace));
        Some(end.map_or(rest, |it| it.0).trim().trim_matches(['"', '\'']))
    };
    options.str("src").or_else(inline)
}

/// Whether one task renders `template`, once on each host that runs the role.
pub(super) fn is_rendered_once(folder: &Path, template: &Path) -> bool {
    let files = yaml_files(folder);
    let roots = roots(&files);
    let tasks = tasks_by_file(&roots);
    let running = running(folder, &files, &tasks, |_| false);
    let renders = |task| {
        template_source(task).is_some_and(|it| Path::new(it).file_name() == template.file_name())
    };
    let mut found = Vec::new();
    for (index, own) in tasks.iter().enumerate() {
        for &(task, is_sure) in own.iter().filter(|it| renders(it.0)) {
            found.push(is_sure && runs_on_each_host(task) && running.contains(&index));
        }
    }
    found == [true]
}

pub(super) fn runs_on_each_host(task: &Node) -> bool {
    task.get("run_once").or(task.get("delegate_to")).is_none()
}

/// The variables that a task leaves behind.
pub(super) fn names_set_by(task: &Node) -> impl Iterator<Item = &str> {
    let facts = module(task, "set_fact");
    // The older form is `set_fact: a=1 b=2`.
    let words = facts.and_then(|facts| facts.str("")).unwrap_or_default().split(' ');
    let inline = words.filter_map(|word| Some(word.split_once('=')?.0));
    let keys = facts.into_iter().flat_map(|facts| facts.entries("")).map(|it| it.0);
    keys.chain(inline).chain(task.str("register"))
}

/// The variables that tasks set. One has a value only if a single task sets it, and that task runs
/// whenever the template is rendered.
pub(super) fn set_by_tasks(folder: &Path, template: &Path) -> BTreeMap<String, Option<Value>> {
    let template = template.file_name().unwrap_or_default().to_string_lossy();
    let files = yaml_files(folder);
    let roots = roots(&files);
    let tasks = tasks_by_file(&roots);
    let running = running(folder, &files, &tasks, |text| text.contains(&*template));

    let mut all = BTreeMap::new();
    let mut set = |name: &str, value| {
        _ = all.entry(name.to_owned()).and_modify(|old| *old = None).or_insert(value)
    };
    for (index, own) in tasks.iter().enumerate() {
        for &(task, is_sure) in own {
            let facts = module(task, "set_fact").filter(|_| is_sure && running.contains(&index));
            for name in names_set_by(task) {
                set(name, facts.and_then(|facts| facts.get(name)).map(json));
            }
            let own = task.entries("vars").map(|it| it.0).chain(task.str("loop_control.loop_var"));
            own.for_each(|name| set(name, None));
        }
    }
    all
}

fn roots(files: &[(PathBuf, String)]) -> Vec<Vec<Node>> {
    files.iter().map(|(path, text)| load(path, text).unwrap_or_default()).collect()
}

fn tasks_by_file(roots: &[Vec<Node>]) -> Vec<Vec<(&Node, bool)>> {
    roots.iter().map(|root| root.first().map_or(Vec::new(), |it| tasks_in(it, true))).collect()
}

/// The files that are sure to run: the main one, those whose text `is_known_to_run`, and all that
/// these include under no condition.
fn running(
    folder: &Path,
    files: &[(PathBuf, String)],
    tasks: &[Vec<(&Node, bool)>],
    is_known_to_run: impl Fn(&str) -> bool,
) -> Vec<usize> {
    let is_run = |(path, text): &(PathBuf, String)| {
        path.with_extension("") == folder.join("main") || is_known_to_run(text)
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
    running
}

/// Each task in a list or in its blocks, and whether it is sure to run once.
pub(super) fn tasks_in(list: &Node, is_sure: bool) -> Vec<(&Node, bool)> {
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

pub(super) fn module<'a>(task: &'a Node, name: &str) -> Option<&'a Node> {
    task.get(name).or_else(|| task.get(&format!("ansible.builtin.{name}")))
}
