//! Plain files: `patroni.yml`, the live settings, a list of members and `haproxy.cfg`.

mod form;
mod input;
mod listing;
mod nodes;
mod template;

use std::collections::BTreeSet;
use std::path::Path;

use failsim_platform::{Error, is_jinja};
use failsim_shell::{Line, Text};
use failsim_system::{InputFile, Note, Severity, Sources};

use self::form::Form;
pub use self::form::recognises;
use self::input::{folder, refusal};
use self::listing::Listing;
use self::nodes::NodeFile;
use crate::cluster::Cluster;
use crate::documents::{Documents, NodeDocuments, differences};
use crate::node::name_at;
use crate::placeholder;
use crate::version::Version;
use crate::yaml::Yaml;

const MAX_FILES: usize = 256;
const MAX_MEBIBYTES: usize = 1;

/// Each cluster that the plain files describe, or the one whose scope is `name`.
pub(crate) fn read(
    sources: &Sources,
    name: Option<&str>,
    version: Option<Version>,
) -> Result<Vec<Cluster>, Error> {
    if sources.files.is_empty() {
        return Ok(vec![Cluster { version, ..Cluster::stock() }]);
    }
    let all = Documents::of_files(sources, name)?;
    all.into_iter().map(|documents| Cluster::of(&Documents { version, ..documents })).collect()
}

/// A file that says something of a cluster as a whole.
enum Part {
    Live(Yaml),
    Listing(Listing),
    Balancer(Text),
}

/// The files, each read by itself.
#[derive(Default)]
struct Sorted<'a> {
    nodes: Vec<NodeFile<'a>>,
    parts: Vec<(&'a InputFile, Part)>,
    notes: Vec<Note>,
}

impl Documents {
    /// The documents in the plain files of `sources`: those of each scope, or of `name` alone.
    ///
    /// # Errors
    /// As for [`read`](crate::read).
    pub fn of_files(sources: &Sources, name: Option<&str>) -> Result<Vec<Documents>, Error> {
        let Sorted { nodes, parts, mut notes } = Sorted::of(sources)?;
        let mut clusters: Vec<(Documents, Vec<&Path>)> = Vec::new();
        for NodeFile { file, config } in nodes::assemble(nodes, &mut notes)? {
            let scope = name_at(&config, "scope");
            let is_own = |own: &Option<String>| scope.is_none() || own.is_none() || *own == scope;
            let index =
                clusters.iter().position(|(it, _)| is_own(&it.scope)).unwrap_or_else(|| {
                    clusters.push(Default::default());
                    clusters.len() - 1
                });
            let (documents, folders) = &mut clusters[index];
            documents.scope = documents.scope.take().or(scope);
            documents.add_node(file, config)?;
            folders.push(folder(file));
        }
        if clusters.is_empty() {
            clusters.push(Default::default());
        }
        for (file, part) in parts {
            let index = owner(&clusters, file, &part, name)?;
            clusters[index].0.add_part(file, part)?;
        }
        let mut all: Vec<_> = clusters.into_iter().map(|(documents, _)| documents).collect();
        let scopes: Vec<_> = all.iter().filter_map(|it| it.scope.clone()).collect();
        all.retain(|it| name.is_none() || it.scope.is_none() || it.scope.as_deref() == name);
        if let (Some(file), []) = (sources.files.first(), &all[..]) {
            return Err(refusal(
                file,
                format!("no cluster has that name; choose from {}", scopes.join(", ")),
            ));
        }
        for documents in &mut all {
            documents.notes.extend(sources.notes.iter().chain(&notes).cloned());
        }
        Ok(all)
    }

    fn add_node(&mut self, file: &InputFile, config: Yaml) -> Result<(), Error> {
        let name = name_at(&config, "name");
        let mut others = self.nodes.iter().flat_map(|node| &node.config);
        if let Some(other) = others.find(|other| name.is_some() && name_at(other, "name") == name) {
            let other = &other.place.file;
            return Err(refusal(
                file,
                format!("{other} describes the same node; give only the one that is in use"),
            ));
        }
        self.nodes.push(NodeDocuments { config: Some(config), ..NodeDocuments::default() });
        self.has_all_nodes = self.nodes.len() > 1;
        Ok(())
    }

    fn add_part(&mut self, file: &InputFile, part: Part) -> Result<(), Error> {
        match (part, &self.live) {
            (Part::Live(live), Some(other)) => {
                if let Some(key) = differences(&live, other).next() {
                    let other = &other.place.file;
                    return Err(refusal(
                        file,
                        format!(
                            "{other} holds live settings too, and `{key}` differs; give only the current ones"
                        ),
                    ));
                }
            }
            (Part::Live(live), None) => {
                self.notes.push(Note::general(format!(
                    "{} is read as the live settings",
                    live.place.file
                )));
                self.live = Some(live);
            }
            (Part::Listing(_), _) if !self.members.is_empty() => {
                return Err(refusal(
                    file,
                    "another file lists the members too; give only the current list",
                ));
            }
            (Part::Listing(Listing { scope, members, notes }), _) => {
                (self.scope, self.members) = (self.scope.take().or(scope), members);
                self.notes.extend(notes);
            }
            (Part::Balancer(text), _) => self.balancers.push(text),
        }
        Ok(())
    }
}

/// The cluster that a part belongs to: the one that it names, the only one in its folder, or the
/// chosen one.
fn owner(
    clusters: &[(Documents, Vec<&Path>)],
    file: &InputFile,
    part: &Part,
    name: Option<&str>,
) -> Result<usize, Error> {
    let named = |name: &str| {
        clusters.iter().position(|(it, _)| it.scope.as_deref().is_none_or(|own| own == name))
    };
    if let Part::Listing(Listing { scope: Some(scope), .. }) = part {
        return named(scope).ok_or_else(|| refusal(file, format!("this lists the cluster {scope}, which no other file is of; give the files of one cluster")));
    }
    let beside: Vec<_> =
        (0..clusters.len()).filter(|&at| clusters[at].1.contains(&folder(file))).collect();
    match (clusters, &beside[..]) {
        ([_], _) => Ok(0),
        (_, &[only]) => Ok(only),
        _ => name.and_then(named).ok_or_else(|| {
            refusal(file, "this could belong to any of several clusters; give the files of one")
        }),
    }
}

impl<'a> Sorted<'a> {
    fn of(sources: &'a Sources) -> Result<Self, Error> {
        if let Some(file) = sources.files.get(MAX_FILES) {
            return Err(refusal(
                file,
                format!("over {MAX_FILES} files; give those of one cluster"),
            ));
        }
        let (mut sorted, mut seen, mut inventories) =
            (Sorted::default(), BTreeSet::new(), Vec::new());
        for file in sources.files.iter().filter(|file| seen.insert(&file.path)) {
            if file.bytes.len() > MAX_MEBIBYTES << 20 {
                return Err(refusal(
                    file,
                    format!("the file is over {MAX_MEBIBYTES} MiB; check that it is the right one"),
                ));
            }
            match Form::of(&file.path, &file.text()) {
                Some(Form::Variables) if !sources.values.is_empty() => {}
                Some(Form::Live) if holds_variables(file, sources) => {}
                Some(form @ (Form::Ansible | Form::Variables | Form::Pigsty)) => {
                    inventories.push((file, form))
                }
                form => sorted.add(file, form, sources)?,
            }
        }
        let has_live = sorted.parts.iter().any(|(_, part)| matches!(part, Part::Live(_)));
        for (file, form) in inventories {
            let what = if form == Form::Pigsty {
                "a Pigsty inventory"
            } else {
                "an Ansible inventory, as autobase has, or a playbook"
            };
            let why = format!(
                "this is {what}. It is not read, since its templates and their defaults decide what Patroni gets"
            );
            if !has_live {
                return Err(refusal(
                    file,
                    format!(
                        "{why}; give the output of `patronictl show-config`, and a node's patroni.yml if you can"
                    ),
                ));
            }
            sorted.notes.push(Note::new(Severity::Warning, refusal(file, why).to_string()));
        }
        Ok(sorted)
    }

    fn add(
        &mut self,
        file: &'a InputFile,
        form: Option<Form>,
        sources: &'a Sources,
    ) -> Result<(), Error> {
        let mut text = template::expand(file, form, sources, &mut self.notes)?;
        if form == Some(Form::Balancer) {
            self.parts.push((file, Part::Balancer(text)));
            return Ok(());
        }
        let table = Listing::take_table(&mut text)?;
        let has_table = table.is_some();
        self.parts.extend(table.map(|listing| (file, Part::Listing(listing))));
        for Line { text, .. } in text.lines.iter_mut().filter(|line| form::is_prompt(&line.text)) {
            text.clear();
        }
        template::drop_open_lines(&mut text, &mut self.notes);
        let document = Yaml::parse(&text)?;
        if let Some(listing) = document.as_ref().and_then(Listing::of_document) {
            self.parts.push((file, Part::Listing(listing?)));
            return Ok(());
        }
        let is_node = |other: &InputFile| Form::of(&other.path, &other.text()) == Some(Form::Node);
        let is_beside_node =
            || sources.files.iter().any(|it| folder(it) == folder(file) && is_node(it));
        match (form, document.filter(Yaml::is_map)) {
            (Some(Form::Node | Form::Script), Some(config)) => {
                self.nodes.push(NodeFile { file, config })
            }
            (Some(Form::Either), Some(config)) if is_beside_node() => {
                self.nodes.push(NodeFile { file, config })
            }
            (Some(Form::Live | Form::Either), Some(live)) => {
                self.parts.push((file, Part::Live(live)))
            }
            (_, None) if has_table => {}
            _ => {
                let forms = "patroni.yml, haproxy.cfg, or the output of `patronictl show-config` or `patronictl list`";
                return Err(refusal(
                    file,
                    format!("this is none of Patroni's files; give {forms}"),
                ));
            }
        }
        Ok(())
    }
}

/// Whether a file gives values to a Jinja template that is named with it.
fn holds_variables(file: &InputFile, sources: &Sources) -> bool {
    let text = file.text();
    let keys = form::top_keys(&text);
    let others = sources.files.iter().filter(|other| other.path != file.path);
    let mut templates =
        others.map(|it| (it, it.text())).filter(|(it, text)| is_jinja(&it.path, text));
    templates
        .any(|(_, text)| text.lines().filter_map(placeholder::name).any(|name| keys.contains(name)))
}
