//! Reads a set of files, and tells the Sentinels' from the data nodes'.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use failsim_system::Note;

use crate::error::Error;
use crate::limits::MAX_FILES;
use crate::loader::{self, Config};
use crate::node::NodeConfig;
use crate::printable::{printable, printable_path};
use crate::sentinel_file::{self, Monitor};
use crate::{node_file, overlay};

/// The master's name in the stock sentinel.conf.
const STOCK_MASTER: &str = "mymaster";

/// What the files say about one master, before they are matched to each other.
pub(crate) struct Files {
    pub(crate) master: String,
    pub(crate) has_other_masters: bool,
    /// Whether some Sentinel does not monitor this one.
    pub(crate) has_bystanders: bool,
    pub(crate) monitors: Vec<Monitor>,
    pub(crate) nodes: Vec<NodeConfig>,
    pub(crate) notes: Vec<Note>,
}

impl Files {
    pub(crate) fn read(paths: &[PathBuf], master: Option<&str>) -> Result<Self, Error> {
        let mut notes = Vec::new();
        let configs = load_distinct(paths, &mut notes)?;
        let (sentinels, nodes): (Vec<_>, Vec<_>) =
            configs.into_iter().partition(sentinel_file::is_sentinel);
        let read = |config: Config| Ok((sentinel_file::read(&config, &mut notes)?, config.file));
        let sentinels = sentinels.into_iter().map(read).collect::<Result<Vec<_>, Error>>()?;
        let nodes = overlay::merge(nodes, &mut notes);
        let nodes = nodes
            .iter()
            .map(|config| node_file::read(config, &mut notes))
            .collect::<Result<_, _>>()?;

        let master = choose_master(&sentinels, master)?;
        let has_other_masters = sentinels.iter().any(|(by_name, _)| by_name.len() > 1);
        let has_bystanders = sentinels.iter().any(|(by_name, _)| !by_name.contains_key(&master));
        let mut monitors = Vec::new();
        for (mut by_name, file) in sentinels {
            match by_name.remove(&master) {
                Some(mut monitor) => {
                    notes.append(&mut monitor.notes);
                    monitors.push(monitor);
                }
                None => notes.push(Note::general(format!("{file} does not monitor {master}"))),
            }
        }
        Ok(Self { master, has_other_masters, has_bystanders, monitors, nodes, notes })
    }
}

/// Loads the files in the order of their names, so that the order of the arguments does not matter.
/// Any that a shell wildcard has named twice over is left out.
fn load_distinct(paths: &[PathBuf], notes: &mut Vec<Note>) -> Result<Vec<Config>, Error> {
    if paths.len() > MAX_FILES {
        return Err(Error::TooManyFiles);
    }
    let mut paths = paths.to_vec();
    paths.sort();
    let is_acl =
        |path: &PathBuf| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("acl"));
    let (acl_files, paths): (Vec<_>, Vec<_>) = paths.into_iter().partition(is_acl);
    let configs =
        paths.iter().map(|path| loader::load(path, &acl_files)).collect::<Result<Vec<_>, _>>()?;
    let mut seen: BTreeSet<_> = configs.iter().flat_map(|config| config.included.clone()).collect();
    if let Some(unused) = acl_files.iter().find(|path| !seen.contains(&loader::identity(path))) {
        return Err(Error::UnusedAclFile(printable_path(unused)));
    }
    let mut distinct = Vec::new();
    for (path, mut config) in paths.iter().zip(configs) {
        if seen.insert(loader::identity(path)) {
            notes.append(&mut config.notes);
            distinct.push(config);
        } else {
            let file = config.file;
            notes.push(Note::general(format!("{file} is given twice or included; it counts once")));
        }
    }
    Ok(distinct)
}

fn choose_master(
    files: &[(BTreeMap<String, Monitor>, String)],
    chosen: Option<&str>,
) -> Result<String, Error> {
    let names: BTreeSet<_> = files.iter().flat_map(|(by_name, _)| by_name.keys()).collect();
    let mut known: Vec<_> = names.into_iter().cloned().collect();
    match chosen.map(printable) {
        Some(name) if known.is_empty() || known.contains(&name) => Ok(name),
        Some(name) => Err(Error::NoSuchMaster { name, known }),
        None if known.len() > 1 => Err(Error::SeveralMasters(known)),
        None => Ok(known.pop().unwrap_or_else(|| STOCK_MASTER.to_owned())),
    }
}
