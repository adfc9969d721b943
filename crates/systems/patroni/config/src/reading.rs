//! Reads containers if any runs Patroni, and otherwise the plain files.

use failsim_platform::Error;
use failsim_system::{InputFile, Sources};

use crate::cluster::Cluster;
use crate::documents::Documents;
use crate::version::Version;
use crate::{containers, files};

/// Each cluster that the files describe, or the one whose scope is `name`.
///
/// # Errors
/// If a file cannot be read, or it is unclear how the files belong together.
pub fn read(
    sources: &Sources,
    name: Option<&str>,
    version: Option<Version>,
) -> Result<Vec<Cluster>, Error> {
    let places = sources.workloads.iter().map(|it| &it.place);
    let first = places.chain(sources.resources.iter().map(|it| &it.place)).next();
    let Some(first) = first else { return files::read(sources, name, version) };
    let refusal = |message| Error { file: first.file.to_string(), line: None, message };
    if !containers::has_nodes(sources) {
        let remedy = "give its patroni.yml and the output of `patronictl show-config` instead";
        return Err(refusal(format!("no container here is seen to run Patroni; {remedy}")));
    }
    let is_spare = |file: &&InputFile| {
        let is_foreign = failsim_system::system_of_text(&file.path, &file.text()).is_some()
            && !files::recognises(&file.path, &file.text());
        !is_foreign && !containers::holds(sources, &file.name())
    };
    let spares = Sources {
        files: sources.files.iter().filter(is_spare).cloned().collect(),
        ..sources.clone()
    };
    let beside = Documents::of_files(&spares, None)?.into_iter().reduce(|mut all, more| {
        all.nodes.extend(more.nodes);
        all
    });
    let mut all = containers::read(sources, &Documents { version, ..beside.unwrap_or_default() })?;
    let names = Vec::from_iter(all.iter().map(Cluster::name)).join(", ");
    all.retain(|cluster| name.is_none_or(|name| cluster.name() == name));
    if all.is_empty() {
        Err(refusal(format!("no cluster has that name; choose from {names}")))
    } else {
        Ok(all)
    }
}
