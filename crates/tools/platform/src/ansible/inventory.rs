//! A static inventory, in INI or YAML.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::values::{Values, flow_value};
use crate::yaml::Node;

/// Of hosts, and of groups.
const MAX_NAMES: usize = 2000;

#[derive(Default)]
pub(super) struct Group {
    hosts: IndexSet<String>,
    children: IndexSet<String>,
    pub(super) values: Values,
}

#[derive(Default)]
pub(super) struct Inventory {
    pub(super) hosts: IndexMap<String, Values>,
    pub(super) groups: IndexMap<String, Group>,
}

impl Inventory {
    /// Nothing, unless every line is one of an inventory.
    pub(super) fn of_ini(text: &str) -> Option<Self> {
        let (mut all, mut group, mut kind) = (Self::default(), "ungrouped", "hosts");
        let lines = text.lines().map(str::trim);
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with(['#', ';'])) {
            if let Some(header) = line.strip_prefix('[') {
                let header = header.split_once(']')?.0;
                (group, kind) = header.split_once(':').unwrap_or((header, "hosts"));
                all.group(group)?;
                continue;
            }
            let setting = |text: &str| {
                let (name, value) = text.split_once('=').filter(|it| !it.0.is_empty())?;
                Some((name.trim().to_owned(), Some(literal(value.trim()))))
            };
            match kind {
                "vars" => all.group(group)?.values.0.extend([setting(line)?]),
                "children" => all.add_child(group, line.split_whitespace().next()?)?,
                "hosts" => {
                    let words = shlex::split(line)?;
                    let (host, rest) = words.split_first()?;
                    let values = rest.iter().map(|word| setting(word)).collect::<Option<_>>()?;
                    all.add_hosts(group, host, &Values(values))?;
                }
                _ => return None,
            }
        }
        Some(all)
    }

    /// Nothing, unless every key is one of an inventory.
    pub(super) fn of_yaml(root: &Node) -> Option<Self> {
        let mut all = Self::default();
        root.entries("").try_for_each(|(name, group)| all.add_yaml(name, group))?;
        Some(all).filter(|all| !all.hosts.is_empty())
    }

    fn add_yaml(&mut self, name: &str, group: &Node) -> Option<()> {
        let has_own_keys =
            group.entries("").all(|it| ["hosts", "children", "vars"].contains(&it.0));
        if !has_own_keys || !group.is_map() && !group.is_null() {
            return None;
        }
        self.group(name)?.values.0.extend(Values::at(group, "vars").0);
        for (host, node) in group.entries("hosts") {
            self.add_hosts(name, host, &Values::at(node, ""))?;
        }
        group.entries("children").try_for_each(|(child, node)| {
            self.add_child(name, child)?;
            self.add_yaml(child, node)
        })
    }

    fn group(&mut self, name: &str) -> Option<&mut Group> {
        (self.groups.len() <= MAX_NAMES).then(|| self.groups.entry(name.into()).or_default())
    }

    fn add_child(&mut self, parent: &str, child: &str) -> Option<()> {
        self.group(child)?;
        self.group(parent).map(|group| _ = group.children.insert(child.into()))
    }

    fn add_hosts(&mut self, group: &str, pattern: &str, values: &Values) -> Option<()> {
        let names = expand(pattern).filter(|it| it.len() * values.0.len() <= 20 * MAX_NAMES)?;
        for name in names {
            self.hosts.entry(name.clone()).or_default().0.extend(values.0.clone());
            self.group(group)?.hosts.insert(name);
        }
        (self.hosts.len() <= MAX_NAMES).then_some(())
    }

    /// The hosts of each group, with those of the groups in it.
    pub(super) fn members(&self) -> BTreeMap<&str, IndexSet<&str>> {
        let of = |name| {
            let groups = self.descendants(name).into_iter().filter_map(|it| self.groups.get(it));
            groups.flat_map(|group| &group.hosts).map(String::as_str).collect()
        };
        let named = self.groups.keys().filter(|name| *name != "ungrouped");
        let all = ("all", self.hosts.keys().map(String::as_str).collect());
        named.map(|name| (name.as_str(), of(name))).chain([all]).collect()
    }

    /// A group and those in it, level by level.
    fn descendants<'a>(&'a self, name: &'a str) -> IndexSet<&'a str> {
        let (mut found, mut next) = (IndexSet::from([name]), 0);
        while let Some(group) = found.get_index(next).and_then(|it| self.groups.get(*it)) {
            found.extend(group.children.iter().map(String::as_str));
            next += 1;
        }
        found
    }

    /// The groups but `all`, in the order in which they override one another: by depth, then by
    /// priority, then by name.
    pub(super) fn ranked(&self) -> Vec<&str> {
        let mut level: BTreeSet<_> = self.groups.keys().map(String::as_str).collect();
        level.remove("all");
        let mut depths = BTreeMap::new();
        // Ansible refuses groups that hold one another, so any end will do for those.
        for depth in 0..32 {
            depths.extend(level.iter().map(|&name| (name, depth)));
            let children = level.iter().flat_map(|&name| &self.groups[name].children);
            level = children.map(String::as_str).collect();
        }
        let priority = |name: &str| {
            self.groups[name].values.0.get("ansible_group_priority")?.as_ref()?.as_i64()
        };
        let mut names: Vec<_> = depths.keys().copied().collect();
        names.sort_by_key(|&name| (depths[name], priority(name).unwrap_or(1)));
        names
    }
}

/// An INI value is a literal of Python if it can be, and otherwise text, as `false` is.
fn literal(text: &str) -> Value {
    let bare = text.split_once(" #").map_or(text, |it| it.0).trim_end();
    let inside = |mark| bare.strip_prefix(mark)?.strip_suffix(mark);
    match (bare, bare.parse::<serde_json::Number>(), inside('"').or(inside('\''))) {
        ("True" | "False", ..) => (bare == "True").into(),
        ("None", ..) => Value::Null,
        (_, Ok(number), _) => number.into(),
        (.., Some(quoted)) => quoted.into(),
        _ => flow_value(bare).filter(|_| !bare.contains("{{")).unwrap_or_else(|| text.into()),
    }
}

/// The hosts of `db[01:05:2]` or `db-[a:c]:22`.
fn expand(pattern: &str) -> Option<Vec<String>> {
    let is_in_name = |c: char| c.is_alphanumeric() || "._-:@".contains(c);
    let Some((head, rest)) = pattern.split_once('[').filter(|_| pattern.len() < 256) else {
        let has_port = pattern.matches(':').count() == 1;
        let name = pattern.split_once(':').filter(|_| has_port).map_or(pattern, |it| it.0);
        return pattern.chars().all(is_in_name).then(|| vec![name.to_owned()]);
    };
    let (range, tail) = rest.split_once(']')?;
    let mut bounds = range.split(':');
    let (first, last) = (bounds.next()?, bounds.next()?);
    let step = bounds.next().map_or(Some(1), |it| it.parse().ok()).filter(|&step| step > 0)?;
    let all: Box<dyn Iterator<Item = String>> = match (first.parse::<u32>(), last.parse::<u32>()) {
        (Ok(from), Ok(to)) => Box::new((from..=to).map(|it| format!("{it:0>0$}", first.len()))),
        _ => Box::new((first.parse::<char>().ok()?..=last.parse().ok()?).map(String::from)),
    };
    let (parts, tails) = (all.step_by(step).take(MAX_NAMES + 1), expand(tail)?);
    let names = parts.flat_map(|part| tails.iter().map(move |tail| format!("{head}{part}{tail}")));
    Some(names.take(MAX_NAMES + 1).collect())
}
