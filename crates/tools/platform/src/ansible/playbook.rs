//! The plays that apply a role.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::task::{module, names_set_by, runs_on_each_host, tasks_in};
use super::values::Values;
use crate::yaml::Node;

/// The keys of an entry in `roles` that are not its parameters.
const KEYWORDS: [&str; 9] =
    ["role", "name", "vars", "when", "tags", "become", "become_user", "delegate_to", "environment"];

/// One use of a role.
#[derive(Default)]
pub(super) struct Play {
    pub(super) path: PathBuf,
    /// The terms of its pattern of hosts. Without any, it may run on every host.
    pub(super) terms: Vec<String>,
    /// Whether the whole role runs once on each of those hosts, under no condition.
    pub(super) is_sure: bool,
    pub(super) values: Values,
    /// Its `vars_files`, as written.
    pub(super) files: Vec<String>,
    /// What the tasks of its playbook load, as written.
    pub(super) loaded: Vec<String>,
    /// What the tasks of its playbook set, and the role's parameters.
    pub(super) parameters: Values,
}

/// Each use of the role `name` in a file, if that is a playbook.
pub(super) fn plays(path: &Path, root: &Node, name: &str) -> Vec<Play> {
    let plays = || root.list("").iter().filter(|play| play.get("hosts").is_some());
    let is_ours = |entry: &Node| {
        let written = entry.str("").or(entry.str("role")).or(entry.str("name"));
        written.and_then(|it| it.trim_end_matches('/').rsplit(['/', '=']).next()) == Some(name)
    };
    let mut found = Vec::new();
    // A fact outlives its play.
    let (mut facts, mut loaded) = (Values::default(), Vec::new());
    for play in plays() {
        let mut uses = Vec::new();
        for entry in play.list("roles").iter().filter(|entry| is_ours(entry)) {
            let mut own = Values::at(entry, "");
            own.0.retain(|key, _| !KEYWORDS.contains(&key.as_str()));
            let own = Values(Values::at(entry, "vars").0.into_iter().chain(own.0).collect());
            uses.push((own, entry.get("when").is_none() && runs_on_each_host(entry)));
        }
        let lists = ["pre_tasks", "tasks", "post_tasks"].into_iter().filter_map(|it| play.get(it));
        for (task, is_sure) in lists.flat_map(|list| tasks_in(list, true)) {
            let role = module(task, "include_role").or(module(task, "import_role"));
            if let Some(role) = role.filter(|it| is_ours(it)) {
                let is_whole = role.get("tasks_from").is_none() && runs_on_each_host(task);
                uses.push((Values::at(task, "vars"), is_sure && is_whole));
                continue;
            }
            let file = module(task, "include_vars").and_then(|it| it.str("").or(it.str("file")));
            loaded.extend(file.map(str::to_owned));
            // The `vars` of a task are its own, and those of a block may be the role's.
            let of_block = task.entries("vars").filter(|_| task.get("block").is_some());
            let names = names_set_by(task).chain(of_block.map(|it| it.0));
            facts.0.extend(names.map(|name| (name.into(), None)));
        }
        let mut values = Values::at(play, "vars");
        let asked = play.list("vars_prompt").iter().filter_map(|prompt| prompt.str("name"));
        values.0.extend(asked.map(|name| (name.into(), None)));
        let pattern = Vec::from_iter(play.strings("hosts")).join(",");
        let terms = pattern.split([',', ':', ' ']).filter(|term| !term.is_empty());
        let is_plain = !pattern.contains(['{', '~', '[']);
        found.extend(uses.into_iter().take(100).map(|(own, is_sure)| Play {
            is_sure: is_sure && is_plain && runs_on_each_host(play),
            path: path.into(),
            terms: terms.clone().filter(|_| is_plain).map(str::to_owned).collect(),
            values: values.clone(),
            files:
                play.list("vars_files").iter().map(|it| it.str("").unwrap_or("").into()).collect(),
            loaded: loaded.clone(),
            parameters: Values(facts.0.clone().into_iter().chain(own.0).collect()),
        }));
    }
    found
}

impl Play {
    /// The path of a file that it names.
    pub(super) fn locate(&self, name: &str) -> PathBuf {
        self.path.with_file_name(name.trim_start_matches("{{ playbook_dir }}/"))
    }

    /// The hosts that it runs on, among the `members` of an inventory's groups.
    pub(super) fn hosts<'a>(&self, members: &BTreeMap<&str, IndexSet<&'a str>>) -> Vec<&'a str> {
        let (mut hosts, mut chosen) = (members["all"].clone(), None::<IndexSet<&str>>);
        for term in &self.terms {
            let pattern = glob::Pattern::new(term.trim_start_matches(['&', '!']));
            let fits = |name: &str| pattern.as_ref().is_ok_and(|it| it.matches(name));
            let of_groups = members.iter().filter(|it| fits(it.0)).flat_map(|it| it.1);
            let named: IndexSet<_> =
                of_groups.chain(members["all"].iter().filter(|it| fits(it))).copied().collect();
            if term.starts_with(['&', '!']) {
                hosts.retain(|host| named.contains(host) == term.starts_with('&'));
            } else {
                chosen.get_or_insert_default().extend(named);
            }
        }
        hosts
            .into_iter()
            .filter(|host| chosen.as_ref().is_none_or(|it| it.contains(host)))
            .collect()
    }
}
