//! Finds the files of a crate that import one another in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree, Visibility};

/// A path such as `crate::a::B`, or a module's own path from the root.
type Segments = Vec<String>;

#[derive(Default)]
struct File {
    /// The path behind each name that a `use` brings in.
    names: BTreeMap<String, Segments>,
    /// The paths that its code needs. A `pub use` only passes a name on, and is not among them.
    needs: Vec<Segments>,
}

/// Each import that is part of a circle, given each file's path under `src` and its text.
pub(crate) fn circular_imports<'a>(
    sources: impl Iterator<Item = (&'a Path, String)>,
) -> Vec<String> {
    let mut files = BTreeMap::<Segments, File>::new();
    for (path, text) in sources {
        let stem = path.with_extension("");
        let module = stem.iter().map(|part| part.to_string_lossy().into_owned());
        let module: Segments =
            module.filter(|part| !["lib", "mod"].contains(&part.as_str())).collect();
        files.entry(module).or_default().visit_file(&syn::parse_file(&text).unwrap());
    }
    let imports_of = |(module, file): (&Segments, &File)| {
        let imported = file.needs.iter().filter_map(|path| defining_module(&files, module, path));
        (module.clone(), imported.filter(|other| other != module).collect())
    };
    let imports: BTreeMap<Segments, BTreeSet<Segments>> = files.iter().map(imports_of).collect();
    let leads_to = |from: &Segments, to: &Segments| {
        let (mut seen, mut open) = (BTreeSet::new(), vec![from]);
        while let Some(module) = open.pop() {
            open.extend(imports[module].iter().filter(|&next| seen.insert(next)));
        }
        seen.contains(to)
    };
    let pairs = imports.iter().flat_map(|(from, all)| all.iter().map(move |to| (from, to)));
    let name = |module: &Segments| {
        ["crate".into()].iter().chain(module).cloned().collect::<Segments>().join("::")
    };
    pairs
        .filter(|(from, to)| leads_to(to, from))
        .map(|(from, to)| format!("{} uses {}", name(from), name(to)))
        .collect()
}

/// The module of this crate that defines what `path` means in `module`, through any re-exports.
fn defining_module(
    files: &BTreeMap<Segments, File>,
    module: &Segments,
    path: &[String],
) -> Option<Segments> {
    let mut at = module.clone();
    for (index, segment) in path.iter().enumerate() {
        match segment.as_str() {
            "crate" => at.clear(),
            "super" => _ = at.pop(),
            "self" => {}
            _ if files.contains_key(&[&at[..], std::slice::from_ref(segment)].concat()) => {
                at.push(segment.clone())
            }
            _ if index == 0 => return None,
            name => {
                return match files.get(&at)?.names.get(name) {
                    Some(source) => defining_module(files, &at, source),
                    None => Some(at),
                };
            }
        }
    }
    Some(at).filter(|at| files.contains_key(at))
}

impl File {
    fn add_use(&mut self, tree: &UseTree, prefix: &[String], is_needed: bool) {
        let extended = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        let (name, path) = match tree {
            UseTree::Path(path) => {
                return self.add_use(&path.tree, &extended(&path.ident), is_needed);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(tree, prefix, is_needed));
            }
            UseTree::Name(name) => (name.ident.to_string(), extended(&name.ident)),
            UseTree::Rename(rename) => (rename.rename.to_string(), extended(&rename.ident)),
            UseTree::Glob(_) => ("*".into(), prefix.to_vec()),
        };
        self.needs.extend(is_needed.then(|| path.clone()));
        self.names.insert(name, path);
    }
}

impl Visit<'_> for File {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_use(&item.tree, &[], matches!(item.vis, Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.needs
                .push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    /// Inline modules hold tests and constants.
    fn visit_item_mod(&mut self, _: &ItemMod) {}
}

#[test]
fn sees_a_circle_through_a_re_export_and_none_in_a_chain() {
    let check = |last: &str| {
        let files = [
            ("lib.rs", "mod a; mod b; pub use a::A;"),
            ("a.rs", "use crate::b::B; pub struct A(B);"),
            ("b/mod.rs", last),
        ];
        circular_imports(files.into_iter().map(|(path, text)| (Path::new(path), text.into())))
    };
    assert!(check("pub struct B;").is_empty());
    assert_eq!(
        check("pub struct B(Box<super::A>);"),
        ["crate::a uses crate::b", "crate::b uses crate::a"]
    );
}
