//! The variables that an Ansible role gives its templates.

use std::path::{Path, PathBuf};

use crate::workload::Variables;
use crate::yaml::{Content, load};

/// Each file of variables of the role that `template` is part of, with its plain values. A later one
/// overrides an earlier one. A file that cannot be read, such as a vault, is passed over.
pub fn role_variables(template: &Path) -> Vec<(PathBuf, Variables)> {
    let templates = template.ancestors().find(|folder| folder.ends_with("templates"));
    let Some(role) = templates.and_then(Path::parent) else { return Vec::new() };
    let read = |name| {
        let path = role.join(name);
        let text = std::fs::read_to_string(Some(&path).filter(|path| path.is_file())?).ok()?;
        let root = load(&path, &text).ok()?.into_iter().next()?;
        let Content::Map(map) = &root.content else { return None };
        let values = map.keys().filter_map(|name| Some((name.clone(), root.str(name)?.to_owned())));
        Some((path, values.collect()))
    };
    let names = ["defaults/main.yml", "defaults/main.yaml", "vars/main.yml", "vars/main.yaml"];
    names.into_iter().filter_map(read).collect()
}
