//! What the playbooks and inventories around a role give it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::agreement::{Agreement, Layer};
use super::inventory::Inventory;
use super::playbook::{Play, plays};
use super::values::{Values, small_text};
use crate::yaml::load;

const MAX_DEPTH: usize = 6;
const MAX_ENTRIES: usize = 10_000;
/// Of the files that plays name, and of those that one name may stand for.
const MAX_NAMED: usize = 32;
const MAX_BYTES: usize = 16 << 20;
/// Of the variables and groups of all hosts together.
const MAX_WORK: usize = 2_000_000;
/// Folders that hold no playbook or inventory of the project's own.
const OTHER_FOLDERS: [&str; 9] = [
    "collections",
    "files",
    "molecule",
    "node_modules",
    "roles",
    "templates",
    "test",
    "tests",
    "venv",
];

/// What a project gives a role.
#[derive(Default)]
pub(crate) struct Given {
    /// With the role's own `defaults` and `vars`, in Ansible's precedence.
    pub(crate) agreed: Agreement,
    /// The hosts of each group whose size is sure. A name is missing where inventories differ.
    pub(crate) groups: BTreeMap<String, Vec<Option<String>>>,
    /// The hosts that are sure to run the role once each, as the first inventory calls them.
    pub(super) hosts: Option<Vec<String>>,
    /// The names of the role's parameters.
    pub(super) parameters: BTreeSet<String>,
    pub(super) files: BTreeSet<PathBuf>,
    /// Vaults, dynamic inventories and whatever else may give other values.
    pub(super) unread: BTreeSet<PathBuf>,
}

#[derive(Default)]
pub(super) struct Project {
    root: PathBuf,
    plays: Vec<Play>,
    inventories: Vec<(PathBuf, Inventory)>,
    /// The files of each `group_vars/NAME` and `host_vars/NAME`, and those that plays name.
    variables: BTreeMap<PathBuf, Vec<(PathBuf, Values)>>,
    unread: BTreeSet<PathBuf>,
    /// Those of `unread` that may give values to any host, as an inventory does.
    unread_inventories: Vec<(PathBuf, Values)>,
    /// Whether some hosts or groups are only known while a playbook runs.
    is_dynamic: bool,
}

impl Project {
    /// Reads what the folder `root` holds for the role called `role`.
    pub(super) fn read(root: &Path, role: &str) -> Self {
        let mut project = Self { root: root.into(), ..Self::default() };
        let is_own = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            // Playbooks may be sorted into such a folder, and a group or an inventory may have any name.
            let is_free = entry.depth() > 1 && ["roles", "test"].contains(&&*name)
                || owner(entry.path()).is_some();
            entry.depth() == 0
                || !name.starts_with('.') && (is_free || !OTHER_FOLDERS.contains(&&*name))
        };
        let walk = WalkDir::new(root.join(".")).follow_links(true).max_depth(MAX_DEPTH);
        let mut bytes = 0;
        for (count, entry) in walk.sort_by_file_name().into_iter().filter_entry(is_own).enumerate()
        {
            if count > MAX_ENTRIES || bytes > MAX_BYTES {
                return Self::too_large(root);
            }
            let Ok(entry) = entry else { continue };
            let inner = entry.path().strip_prefix(root.join(".")).unwrap_or(entry.path());
            if entry.file_type().is_file() {
                bytes += project.add(inner, role);
            }
        }
        let mut count = 0;
        let named = project.plays.iter().flat_map(|play| {
            let names = play.files.iter().chain(&play.loaded);
            names.map(|name| (play.locate(name), play.files.contains(name)))
        });
        for (path, is_sure) in named.collect::<BTreeMap<_, _>>() {
            count += 1;
            match count {
                ..=MAX_NAMED => project.add_named(path, is_sure),
                _ => return Self::too_large(root),
            }
        }
        project
    }

    /// Takes in a file that a play names. What it sets has no value if a variable picks the file, or
    /// a task loads it.
    fn add_named(&mut self, path: PathBuf, is_sure: bool) {
        let text = path.to_string_lossy();
        let parts = text.split("{{").map(|part| part.split_once("}}").map_or(part, |it| it.1));
        let parts: Vec<_> = parts.map(glob::Pattern::escape).collect();
        let found = Some(parts.join("*")).filter(|it| parts.len() <= 3 && !it.contains("**"));
        let found = found.and_then(|it| glob::glob(&it).ok()).into_iter().flatten().flatten();
        let files: Vec<_> = found.take(MAX_NAMED).collect();
        if files.is_empty() {
            self.add_values(path.clone(), path.clone(), None);
        }
        for file in files {
            let mut values = small_text(&file).and_then(|text| Values::read(&file, &text));
            let open = values.iter_mut().filter(|_| !is_sure || parts.len() > 1);
            open.flat_map(|it| it.0.values_mut()).for_each(|value| *value = None);
            self.add_values(path.clone(), file, values);
        }
    }

    fn too_large(root: &Path) -> Self {
        let mut project = Self::default();
        project.add_unread_inventory(root.join("."));
        project
    }

    fn add_unread_inventory(&mut self, path: PathBuf) {
        self.unread.insert(path.clone());
        self.unread_inventories.push((path, Values::default()));
    }

    /// Takes in the file at `inner` for what it is, and gives the bytes read.
    fn add(&mut self, inner: &Path, role: &str) -> usize {
        let path = self.root.join(inner);
        let ending = inner.extension().unwrap_or_default().to_string_lossy();
        let is_yaml = ["yml", "yaml", "json"].contains(&&*ending);
        let name = inner.to_string_lossy().to_lowercase();
        let is_hinted = name.contains("hosts") || name.contains("inventor");
        let is_copy =
            ["bak", "example", "md", "old", "orig", "retry", "sample", "j2"].contains(&&*ending);
        if let Some(owner) = owner(inner).filter(|_| !is_copy) {
            let owner =
                if owner == inner && is_yaml { owner.with_extension("") } else { owner.into() };
            let text = small_text(&path);
            let values = text.as_ref().and_then(|text| Values::read(&path, text));
            self.add_values(self.root.join(owner), path, values);
            return text.map_or(0, |text| text.len());
        }
        let is_wanted = !is_copy && (is_yaml || is_hinted || ["", "ini"].contains(&&*ending));
        let Some(text) = is_wanted.then(|| small_text(&path)).flatten() else { return 0 };
        let inventory = if is_yaml {
            let documents = load(&path, &text).unwrap_or_default();
            let found = documents.first().map_or(Vec::new(), |root| plays(&path, root, role));
            self.is_dynamic |= text.contains("add_host:") || text.contains("group_by:");
            self.plays.extend(found);
            documents.first().and_then(Inventory::of_yaml)
        } else {
            let has_groups = text.lines().any(|line| line.starts_with('['));
            Inventory::of_ini(&text).filter(|it| (has_groups || is_hinted) && !it.hosts.is_empty())
        };
        let is_opaque = is_hinted && ["#!", "$ANSIBLE_VAULT"].iter().any(|it| text.starts_with(it))
            || is_yaml && text.lines().any(|line| line.starts_with("plugin:"));
        if is_opaque {
            self.is_dynamic = true;
            self.add_unread_inventory(path);
        } else {
            self.inventories.extend(inventory.map(|inventory| (path, inventory)));
        }
        text.len()
    }

    fn add_values(&mut self, owner: PathBuf, path: PathBuf, values: Option<Values>) {
        let files = self.variables.entry(owner).or_default();
        match values {
            Some(values) => files.push((path, values)),
            // A vault is taken not to repeat what the plain files of its own group or host set.
            None => {
                self.unread.insert(path.clone());
                files.insert(0, (path, Values::default()));
            }
        }
    }

    fn layers(&self, owner: PathBuf) -> impl Iterator<Item = Layer<'_>> {
        self.variables.get(&owner).into_iter().flatten().map(|(path, values)| (&**path, values))
    }

    /// The layers of a host that is in `groups`, from the lowest to the highest.
    fn of_host<'a>(
        &'a self,
        play: &Play,
        inventory: (&'a Path, &'a Inventory),
        groups: &[&str],
        host: &str,
    ) -> Vec<Layer<'a>> {
        let (path, inventory) = inventory;
        let folders = [folder_of(path), &self.root, folder_of(&play.path)];
        let files = |kind: &str, names: &[&str]| -> Vec<_> {
            let owners = folders
                .iter()
                .flat_map(|it| names.iter().map(move |name| it.join(kind).join(name)));
            owners.flat_map(|owner| self.layers(owner)).collect()
        };
        let inline = ["all"].iter().chain(groups).filter_map(|&name| inventory.groups.get(name));
        let mut layers: Vec<_> = inline.map(|group| (path, &group.values)).collect();
        layers.extend(files("group_vars", &["all"]));
        layers.extend(files("group_vars", groups));
        layers.extend(inventory.hosts.get(host).map(|values| (path, values)));
        layers.extend(self.unread_inventories.iter().map(|(path, none)| (&**path, none)));
        layers.extend(files("host_vars", &[host]));
        layers
    }

    /// The layers of hosts that no inventory lists. Each is in the play's groups, and may have any
    /// one more file of variables.
    fn of_unlisted<'a>(&'a self, play: &'a Play, none: &'a Inventory) -> Vec<Vec<Layer<'a>>> {
        let named: Vec<_> =
            play.terms.iter().map(String::as_str).filter(|it| *it != "all").collect();
        let mut hosts = Vec::new();
        let owners = self.variables.keys().filter(|it| owner(it).is_some());
        for owner in owners {
            let name = owner.file_name().unwrap_or_default().to_string_lossy();
            let (groups, host) = match folder_of(owner).ends_with("host_vars") {
                true => (named.clone(), &*name),
                false => ([&*name].into_iter().chain(named.clone()).collect(), ""),
            };
            // The play's own groups may as well override the other one as be overridden by it.
            let reversed: Vec<_> = groups.iter().rev().copied().filter(|it| *it != "all").collect();
            for (groups, host) in [(&groups, host), (&reversed, host), (&named, "")] {
                hosts.push(self.of_host(play, (folder_of(owner), none), groups, host));
            }
        }
        if hosts.is_empty() {
            hosts.push(self.of_host(play, (&play.path, none), &named, ""));
        }
        hosts
    }

    /// What every host that may run the role has, given the role's own `defaults` and `vars`.
    pub(super) fn given(&self, defaults: &[Layer], vars: &[Layer]) -> Given {
        let (any, none) =
            (Play { path: self.root.join("_"), ..Play::default() }, Inventory::default());
        let plays = if self.plays.is_empty() { std::slice::from_ref(&any) } else { &self.plays };
        let mut given = Given { unread: self.unread.clone(), ..Given::default() };
        let members: Vec<_> =
            self.inventories.iter().map(|it| (it.1.members(), it.1.ranked())).collect();
        let (mut hosts, mut used, mut work) = (Vec::new(), BTreeMap::new(), 0);
        for play in plays {
            let mut own = Vec::new();
            for ((path, inventory), (members, ranked)) in self.inventories.iter().zip(&members) {
                for host in play.hosts(members) {
                    let has_host =
                        |name: &&str| members.get(name).is_some_and(|it| it.contains(host));
                    let groups: Vec<_> = ranked.iter().copied().filter(has_host).collect();
                    own.push(self.of_host(play, (path, inventory), &groups, host));
                    used.insert(path, members);
                    work += 1 + ranked.len();
                    if work > MAX_WORK {
                        return Self::too_large(&self.root).given(defaults, vars);
                    }
                }
            }
            if own.is_empty() || self.is_dynamic {
                own.extend(self.of_unlisted(play, &none));
            }
            let files = |names: &[String]| -> Vec<_> {
                names.iter().flat_map(|it| self.layers(play.locate(it))).collect()
            };
            let (first, last) = ([(&*play.path, &play.values)], [(&*play.path, &play.parameters)]);
            let above =
                [&first[..], &files(&play.files), vars, &files(&play.loaded), &last].concat();
            for layers in own {
                let layers = [defaults, &layers, &above].concat();
                work += layers.iter().map(|it| 1 + it.1.0.len()).sum::<usize>();
                if work > MAX_WORK && !hosts.is_empty() {
                    return Self::too_large(&self.root).given(defaults, vars);
                }
                hosts.push(layers);
            }
            given.parameters.extend(play.parameters.0.keys().cloned());
        }
        let files = hosts.iter().flatten().filter(|it| !it.1.0.is_empty()).map(|it| it.0);
        let files: BTreeSet<_> = files.chain(used.keys().map(|it| it.as_path())).collect();
        given.files = files.into_iter().map(Path::to_owned).collect();
        given.agreed = Agreement::of(&hosts, &self.unread);
        given.hosts = self.hosts();
        let names: BTreeSet<_> = used.values().flat_map(|members| members.keys()).collect();
        for name in names.into_iter().filter(|_| !self.is_dynamic) {
            let lists: Vec<_> = used.values().filter_map(|members| members.get(name)).collect();
            if lists.len() < used.len() || lists.iter().any(|it| it.len() != lists[0].len()) {
                let files = used.keys().map(|&path| path.clone()).collect();
                given.agreed.disputes.insert(format!("groups.{name}"), files);
                continue;
            }
            let agreed = |(index, &host): (usize, &&str)| {
                lists.iter().all(|it| it[index] == host).then(|| host.to_owned())
            };
            given.groups.insert((*name).into(), lists[0].iter().enumerate().map(agreed).collect());
        }
        if self.merges_mappings() {
            given
                .agreed
                .values
                .0
                .values_mut()
                .for_each(|it| _ = it.take_if(|it| Value::is_object(it)));
        }
        given
    }

    /// The hosts that run the role, if its playbooks name the same and its inventories as many.
    fn hosts(&self) -> Option<Vec<String>> {
        if self.is_dynamic || !self.plays.iter().all(|play| play.is_sure) {
            return None;
        }
        let mut lists = Vec::new();
        for (_, inventory) in &self.inventories {
            let members = inventory.members();
            let of_playbook = |plays: &[Play]| {
                let mut hosts: Vec<_> = plays.iter().flat_map(|it| it.hosts(&members)).collect();
                hosts.sort_unstable();
                hosts
            };
            let own: BTreeSet<_> =
                self.plays.chunk_by(|a, b| a.path == b.path).map(of_playbook).collect();
            let [hosts] = <[_; 1]>::try_from(Vec::from_iter(own)).ok()?;
            lists.extend(Some(hosts).filter(|it| !it.is_empty()));
        }
        let first = lists.first()?;
        let fits = |it: &Vec<&str>| it.len() == first.len() && it.is_sorted_by(|a, b| a < b);
        lists.iter().all(fits).then(|| first.iter().map(|&it| it.to_owned()).collect())
    }

    /// With `hash_behaviour = merge` a mapping does not replace the one below it.
    fn merges_mappings(&self) -> bool {
        let is_merge = |line: &str| line.starts_with("hash_behaviour") && line.contains("merge");
        !self.variables.is_empty()
            && small_text(&self.root.join("ansible.cfg")).is_some_and(|it| it.lines().any(is_merge))
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The `group_vars/NAME` or `host_vars/NAME` that a path is or lies in.
fn owner(path: &Path) -> Option<&Path> {
    path.ancestors()
        .find(|it| ["group_vars", "host_vars"].iter().any(|kind| folder_of(it).ends_with(kind)))
}
