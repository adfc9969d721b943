//! Tells the files of several nodes from the parts of one node's directory.

use failsim_platform::Error;
use failsim_system::{InputFile, Note};
use indexmap::IndexMap;

use super::input::{folder, refusal};
use crate::node::name_at;
use crate::yaml::Yaml;

/// A node's own file, or a part of its directory.
pub(super) struct NodeFile<'a> {
    pub(super) file: &'a InputFile,
    pub(super) config: Yaml,
}

impl NodeFile<'_> {
    /// Whether it could run a node by itself. Variables may give it a name.
    fn is_whole(&self) -> bool {
        let has = |key| self.config.at(key).is_some();
        has("name") || has("postgresql") && has("bootstrap") && (has("scope") || has("restapi"))
    }
}

/// One file for each node. The files of a folder are one node's directory, unless two are whole and
/// not of one name.
pub(super) fn assemble<'a>(
    files: Vec<NodeFile<'a>>,
    notes: &mut Vec<Note>,
) -> Result<Vec<NodeFile<'a>>, Error> {
    let mut folders: IndexMap<_, Vec<NodeFile>> = IndexMap::new();
    for own in files {
        folders.entry(folder(own.file)).or_default().push(own);
    }
    let mut nodes = Vec::new();
    for mut files in folders.into_values() {
        let names: Vec<_> =
            files.iter().filter(|it| it.is_whole()).map(|it| name_at(&it.config, "name")).collect();
        let are_several = names.windows(2).any(|pair| pair[0].is_none() || pair[0] != pair[1]);
        if are_several || files.len() == 1 {
            if let Some(part) = files.iter().find(|it| are_several && !it.is_whole()) {
                let message = "this is part of a node's configuration, and stands beside the files of \
                    several nodes; leave it out, or give each node a folder";
                return Err(refusal(part.file, message));
            }
            nodes.extend(files.into_iter().map(|it| merge(&[it])));
            continue;
        }
        files.sort_by_key(|it| it.file.path.as_os_str());
        let listed: Vec<_> = files.iter().map(|it| &*it.config.place.file).collect();
        notes.push(Note::general(format!(
            "merged as one node's directory, where a later file wins: {}",
            listed.join(", ")
        )));
        nodes.push(merge(&files));
    }
    Ok(nodes)
}

/// `_load_config_path`. Even a single file is patched into nothing, which drops its empty top keys.
fn merge<'a>(files: &[NodeFile<'a>]) -> NodeFile<'a> {
    let mut config = Yaml::map(&files[0].config.place);
    files.iter().for_each(|it| config.patch(&it.config));
    NodeFile { file: files[0].file, config }
}
