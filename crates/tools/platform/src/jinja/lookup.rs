//! Finds the value of a variable.

use minijinja::Value;
use minijinja::machinery::ast::Stmt;
use minijinja::value::ValueKind;
use serde_json::Value as Json;

use super::filters::{is_yes, pairs};
use super::renderer::{Frame, Renderer, Source, Stop};
use super::unknown::{Presence, Unknown};
use crate::ansible::{Role, UNKNOWN, flow_value};

/// What Ansible and Salt set by themselves, beside `ansible_*` and `inventory_*`.
const MAGIC: [&str; 12] = [
    "grains",
    "group_names",
    "groups",
    "hostvars",
    "item",
    "omit",
    "pillar",
    "play_hosts",
    "playbook_dir",
    "role_path",
    "salt",
    "vars",
];

impl Renderer<'_> {
    pub(super) fn variable(&mut self, name: &str) -> Result<Value, Stop> {
        if let Some(value) = self.frames.iter().rev().find_map(|frame| frame.get(name)) {
            return Ok(value.clone());
        }
        let mut value = match self.given(name)? {
            Some(value) => value,
            None => self.defined(name)?,
        };
        let given = self.given;
        for path in given.range(format!("{name}.")..format!("{name}/")).map(|it| it.0) {
            let keys: Vec<_> = path.split('.').skip(1).collect();
            value = with_part(&value, &keys, self.given(path)?.unwrap_or_default());
        }
        Ok(value)
    }

    /// The value of `--var` for a variable, or for a part of one such as `masters.0.quorum`.
    pub(super) fn given(&mut self, path: &str) -> Result<Option<Value>, Stop> {
        let Some(text) = self.given.get(path) else { return Ok(None) };
        let value = match flow_value(text) {
            Some(json) => self.value(&json, path)?,
            None => typed(text),
        };
        // The length of a text would pass for the number of hosts.
        let is_group = path.strip_prefix("groups.").is_some_and(|rest| !rest.contains('.'));
        if is_group && value.kind() != ValueKind::Seq {
            return Err(Stop::NotHosts(path.into()));
        }
        Ok(Some(value))
    }

    /// The hosts of `groups.NAME`, if the inventories agree on how many they are.
    pub(super) fn group(&self, path: &str) -> Option<Value> {
        let name = path.strip_prefix("groups.")?;
        let Role { project, tests, .. } = self.role;
        let is_alone = project.groups.is_empty() && project.agreed.disputes.is_empty();
        let hosts = project
            .groups
            .get(name)
            .or(tests.groups.get(name).filter(|_| is_alone && self.role.unread.is_empty()))?;
        let host = |(index, host): (usize, &Option<String>)| match host {
            Some(host) => Value::from(host.as_str()),
            None => Unknown::variable(&format!("{path}.{index}"), Presence::Open).into(),
        };
        Some(hosts.iter().enumerate().map(host).collect())
    }

    /// A definition that speaks of its own variable means the one that it overrides.
    fn defined(&mut self, name: &str) -> Result<Value, Stop> {
        if let Some((_, item)) = self.item.as_ref().filter(|item| item.0 == name) {
            return Ok(item.clone());
        }
        let own = self.resolving.iter().rev().find(|(open, _)| open == name).map(|it| it.1);
        let layers = self.layers[..own.unwrap_or(self.layers.len())].iter().enumerate();
        let found = layers.rev().find_map(|(index, &layer)| Some((index, layer.0.get(name)?)));
        let Role { project, tests, .. } = self.role;
        let of_tests =
            tests.agreed.values.0.get(name).filter(|_| !self.is_probing && own.is_none());
        let is_exposed = match found {
            Some((layer, _)) => layer == 0 && project.agreed.exposed.contains(name),
            None => project.agreed.has_unread && name != "ansible_managed",
        };
        if self.fears_unread && is_exposed {
            return Ok(Unknown::variable(name, Presence::Open).into());
        }
        let found = found.or(of_tests.map(|value| (0, value)));
        let is_magic =
            MAGIC.contains(&name) || name.starts_with("ansible_") || name.starts_with("inventory_");
        let presence = match found {
            Some((0, _)) if self.is_probing && project.agreed.partial.contains(name) => {
                Presence::Open
            }
            Some((layer, Some(json))) => {
                self.resolving.push((name.into(), layer));
                let frames = std::mem::replace(&mut self.frames, vec![Frame::new()]);
                let value = self.value(json, name);
                self.frames = frames;
                self.resolving.pop();
                return value;
            }
            // Where it stands alone on a line, it has been set to a comment.
            None if name == "ansible_managed" => return Ok("# Ansible managed".into()),
            None if !is_magic && own.is_none() && self.role.has_defaults => Presence::Absent,
            None if !is_magic && own.is_none() => Presence::NotGiven,
            _ => Presence::Open,
        };
        Ok(Unknown::variable(name, presence).into())
    }

    /// The value at `path` in a file of variables, whose texts are templates too.
    pub(super) fn value(&mut self, json: &Json, path: &str) -> Result<Value, Stop> {
        self.nested(|it| match json {
            Json::Null => Ok(Value::from(())),
            Json::Bool(flag) => Ok(Value::from(*flag)),
            Json::Number(number) => {
                Ok(number.as_i64().map_or_else(|| number.as_f64().into(), Value::from))
            }
            Json::String(text) => it.expand(text, path),
            Json::Array(items) => {
                let item = |(index, item)| it.value(item, &format!("{path}.{index}"));
                items.iter().enumerate().map(item).collect()
            }
            Json::Object(map) => {
                let entry = |(key, inner): (&String, _)| {
                    Ok((it.expand(key, path)?, it.value(inner, &format!("{path}.{key}"))?))
                };
                map.iter().map(entry).collect::<Result<Vec<_>, _>>().map(Value::from_pairs)
            }
        })
    }

    pub(super) fn expand(&mut self, text: &str, path: &str) -> Result<Value, Stop> {
        self.spend_on(text)?;
        let open = Value::from(Unknown::variable(path, Presence::Open));
        if text.starts_with("$ANSIBLE_VAULT") || text == UNKNOWN {
            return Ok(open);
        }
        // Equal messages hold equal secrets.
        if text.starts_with("-----BEGIN PGP MESSAGE-----") {
            return Ok(Unknown::computed("gpg()", "decrypt", &[text.trim().into()]).into());
        }
        if !text.contains("{{") && !text.contains("{%") {
            return Ok(text.into());
        }
        let source = Source::new(text, true);
        let Ok(Stmt::Template(template)) = source.parse() else { return Ok(open) };
        let value = match &template.children[..] {
            [Stmt::EmitExpr(lone)] => self.evaluate(&lone.expr)?,
            body => match self.capture(body, &source)? {
                text if matches!(text.as_str(), Some("True" | "False")) => is_yes(&text).into(),
                text => text,
            },
        };
        Ok(match Unknown::of(&value) {
            // What a role's own variable is made from has to be given somewhere.
            Some(unknown) if unknown.presence == Presence::Absent => unknown.opened().into(),
            // This variable is easier to give than all that it is computed from.
            Some(unknown)
                if unknown.is_computed() && self.role.dispute(&unknown.cause).is_none() =>
            {
                open
            }
            _ => value,
        })
    }
}

/// A word from the command line. `yes` and `no` are text where they are written and switches where
/// they are tested. Nothing here escapes text, so the mark of a safe string is free to say so.
fn typed(text: &str) -> Value {
    match (text.to_lowercase().as_str(), text.parse::<i64>()) {
        (word @ ("true" | "false"), _) => Value::from(word == "true"),
        ("yes" | "no" | "on" | "off", _) => Value::from_safe_string(text.into()),
        (_, Ok(number)) if number.to_string() == text => number.into(),
        _ => text.into(),
    }
}

/// `whole` with the part at `keys` replaced.
pub(super) fn with_part(whole: &Value, keys: &[&str], part: Value) -> Value {
    let [key, rest @ ..] = keys else { return part };
    if let Ok(entries) = pairs(whole) {
        let inner = whole.get_attr(key).ok().filter(|inner| !inner.is_undefined());
        let inner = inner.unwrap_or_else(|| minijinja::context! {});
        let changed = (Value::from(*key), with_part(&inner, rest, part));
        return Value::from_pairs(entries.into_iter().chain([changed]));
    }
    let Some(items) = whole.try_iter().ok().filter(|_| whole.kind() == ValueKind::Seq) else {
        return whole.clone();
    };
    let item = |(index, item): (usize, Value)| {
        if key.parse() == Ok(index) { with_part(&item, rest, part.clone()) } else { item }
    };
    items.enumerate().map(item).collect()
}
