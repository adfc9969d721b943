//! Charts often keep the common settings in one file, and lay a file for each role over it.

use std::path::Path;

use failsim_system::Note;

use crate::config::Config;

/// The role that a file's name speaks of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Primary,
    Replica,
}

impl Role {
    pub(crate) fn of(file: &str) -> Option<Self> {
        let name = Path::new(file)
            .file_name()?
            .to_string_lossy()
            .to_lowercase()
            .replace("replication", "");
        let has = |words: [&str; 2]| words.iter().any(|word| name.contains(word));
        match (has(["master", "primary"]), has(["slave", "replica"])) {
            (true, false) => Some(Self::Primary),
            (false, true) => Some(Self::Replica),
            _ => None,
        }
    }
}

/// Where both roles have a file, one that names no role and describes no single node is the base of
/// the others.
pub(crate) fn merge(configs: Vec<Config>, notes: &mut Vec<Note>) -> Vec<Config> {
    let has_file = |role| configs.iter().any(|config| Role::of(&config.file) == Some(role));
    // After a failover, files keep names that no longer fit.
    let has_failed_over = configs.iter().any(|config| {
        Role::of(&config.file) == Some(Role::Primary) && config.last("replicaof").is_some()
    });
    let are_whole = configs.iter().any(|config| config.is_whole);
    if !has_file(Role::Primary) || !has_file(Role::Replica) || has_failed_over || are_whole {
        return configs;
    }
    let is_base = |config: &Config| {
        let is_own = |name| config.last(name).is_some();
        Role::of(&config.file).is_none()
            && !["replicaof", "replica-announce-ip"].into_iter().any(is_own)
    };
    let (bases, mut nodes): (Vec<_>, Vec<_>) = configs.into_iter().partition(is_base);
    for base in bases.iter().rev() {
        for node in nodes.iter_mut().filter(|node| Role::of(&node.file).is_some()) {
            node.directives.splice(..0, base.directives.iter().cloned());

            node.acl = node.acl.take().or_else(|| base.acl.clone());
        }
        notes.push(Note::general(format!(
            "{} is taken to hold the settings that the primary's and the replica's files are laid \
             over; if it is a node's own, give it a replicaof line",
            base.file
        )));
    }
    nodes
}
