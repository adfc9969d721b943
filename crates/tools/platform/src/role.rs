//! The variables that an Ansible role gives its templates.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::workload::Variables;
use crate::yaml::load;

/// Each file of variables of the role that `template` is part of, with its values. A later one
/// overrides an earlier one. A file that cannot be read, such as a vault, is passed over.
pub fn role_variables(template: &Path) -> Vec<(PathBuf, Variables)> {
    let templates = template.ancestors().find(|folder| folder.ends_with("templates"));
    let Some(role) = templates.and_then(Path::parent) else { return Vec::new() };
    let read = |name| {
        let path = role.join(name);
        let text = std::fs::read_to_string(Some(&path).filter(|path| path.is_file())?).ok()?;
        variables_in(&path, &text).map(|values| (path, values))
    };
    let names = ["defaults/main.yml", "defaults/main.yaml", "vars/main.yml", "vars/main.yaml"];
    names.into_iter().filter_map(read).collect()
}

/// The values in a file of variables, if it is YAML.
pub fn variables_in(path: &Path, text: &str) -> Option<Variables> {
    let mut values = Variables::new();
    add_values("", &load(path, text).ok()?.first()?.json(), &mut values);
    Some(values)
}

/// A value inside a list or a mapping is named by its path, as in `servers.0.port`.
fn add_values(name: &str, value: &Value, all: &mut Variables) {
    let mut add = |part: &str, inner| {
        add_values(format!("{name}.{part}").trim_start_matches('.'), inner, all)
    };
    match value {
        Value::Object(map) => map.iter().for_each(|(key, inner)| add(key, inner)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, inner)| add(&index.to_string(), inner))
        }
        Value::String(text) => _ = all.insert(name.into(), text.clone()),
        Value::Null => _ = all.insert(name.into(), String::new()),
        other => _ = all.insert(name.into(), other.to_string()),
    }
}
