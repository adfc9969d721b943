//! The rules of docs/reference/architecture.md on who may depend on whom.

mod modules;

use std::fs;
use std::path::{Path, PathBuf};

use toml_edit::DocumentMut;

/// For each folder under `crates`, those that its crates may depend on. Tests may use any.
const MAY_USE: [(&str, &[&str]); 9] = [
    ("clocks", &[]),
    ("core", &["clocks"]),
    ("scenarios", &["core"]),
    ("worlds", &["clocks", "core"]),
    ("strategies", &["clocks", "core", "worlds"]),
    ("tools", &["clocks", "core", "worlds", "strategies", "tools"]),
    ("systems", &["clocks", "core", "worlds", "strategies", "tools", "systems"]),
    ("conformance", &["core", "worlds", "strategies", "tools", "systems"]),
    ("cli", &["core", "scenarios", "worlds", "strategies", "tools", "systems"]),
];

/// The folders whose code is written once for all systems, and the one file there that links them.
const GENERAL: [&str; 6] = ["clocks", "core", "worlds", "strategies", "tools", "cli"];
const PLUGINS: &str = "cli/src/plugins.rs";
const PRODUCTS: [&str; 5] = ["redis", "valkey", "sentinel", "patroni", "postgres"];

fn crates_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("crates")
}

/// The files under `crates` that match a pattern, relative to that folder.
fn find(pattern: &str) -> Vec<PathBuf> {
    let root = crates_folder();
    let pattern = format!("{}/{pattern}", glob::Pattern::escape(root.to_str().unwrap()));
    let paths = glob::glob(&pattern).unwrap().map(Result::unwrap);
    let paths: Vec<_> = paths.map(|path| path.strip_prefix(&root).unwrap().to_owned()).collect();
    assert!(!paths.is_empty(), "nothing matches {pattern}");
    paths
}

fn read(path: &Path) -> String {
    fs::read_to_string(crates_folder().join(path)).unwrap()
}

/// The folder at this depth, such as `systems` and then `redis`.
fn part(path: &Path, depth: usize) -> &str {
    path.iter().nth(depth).unwrap().to_str().unwrap()
}

#[test]
fn crates_depend_downwards() {
    let manifests: Vec<(PathBuf, DocumentMut)> = find("**/Cargo.toml")
        .into_iter()
        .map(|path| (path.clone(), read(&path).parse().unwrap()))
        .collect();
    for (path, manifest) in &manifests {
        let (_, allowed) =
            MAY_USE.iter().find(|(folder, _)| *folder == part(path, 0)).expect("a known folder");
        let per_target = manifest.get("target").and_then(|targets| targets.as_table_like());
        let per_target =
            per_target.into_iter().flat_map(|targets| targets.iter().map(|(_, target)| target));
        let lists: Vec<_> = per_target
            .chain([manifest.as_item()])
            .filter_map(|table| table.get("dependencies"))
            .collect();
        for (other_path, other) in &manifests {
            let name = other["package"]["name"].as_str().unwrap();
            if lists.iter().any(|list| list.get(name).is_some()) {
                let joins_systems =
                    [path, other_path].iter().all(|path| part(path, 0) == "systems")
                        && part(path, 1) != part(other_path, 1);
                assert!(
                    allowed.contains(&part(other_path, 0)) && !joins_systems,
                    "{} may not depend on {name}",
                    path.display()
                );
            }
        }
    }
}

#[test]
fn general_code_names_no_system() {
    let mut found = Vec::new();
    let sources = GENERAL.iter().flat_map(|folder| find(&format!("{folder}/**/src/**/*.*")));
    for path in sources.filter(|path| path != PLUGINS) {
        for (number, line) in (1..).zip(read(&path).to_lowercase().lines()) {
            if PRODUCTS.iter().any(|product| line.contains(product)) {
                found.push(format!("{}:{number}", path.display()));
            }
        }
    }
    assert!(found.is_empty(), "these lines name a system:\n{}", found.join("\n"));
}

#[test]
fn modules_depend_one_way() {
    let mut found = Vec::new();
    for manifest in find("**/Cargo.toml") {
        let source = manifest.with_file_name("src");
        let files = find(&format!("{}/**/*.rs", source.display()));
        let files = files.iter().map(|file| (file.strip_prefix(&source).unwrap(), read(file)));
        let imports = modules::circular_imports(files);
        found.extend(imports.iter().map(|import| format!("{}: {import}", source.display())));
    }
    assert!(found.is_empty(), "these imports are part of a circle:\n{}", found.join("\n"));
}
