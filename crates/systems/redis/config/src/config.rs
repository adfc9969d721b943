//! All that one process is told at its start.

use std::collections::BTreeSet;
use std::path::PathBuf;

use failsim_system::{Note, SourceLine};

use crate::acl_file::AclFile;
use crate::directive::Directive;
use crate::version::Version;

/// One process's configuration, with includes read in place.
#[derive(Clone, Default)]
pub(crate) struct Config {
    /// Its file, or else what reports call it.
    pub(crate) file: String,
    pub(crate) directives: Vec<Directive>,
    pub(crate) notes: Vec<Note>,
    /// The canonical path of every included file.
    pub(crate) included: Vec<PathBuf>,
    /// What its `aclfile` line leads to.
    pub(crate) acl: Option<AclFile>,
    /// The server's working directory, which `dir` changes.
    pub(crate) directory: PathBuf,
    /// The lines that a script or a template writes only in some cases.
    pub(crate) uncertain: BTreeSet<SourceLine>,
    /// The hosts that get a copy, if it is a template and an inventory leaves no doubt of them.
    pub(crate) hosts: Option<Vec<String>>,
    /// The server that reads it, if that is known.
    pub(crate) version: Option<Version>,
    /// Whether it is known to be one process's, and all of it. A mere file may be a fragment.
    pub(crate) is_whole: bool,
    /// Whether it is known to be a node of the master that is asked for, whatever its addresses.
    pub(crate) is_assigned: bool,
}

impl Config {
    pub(crate) fn all(&self, name: &'static str) -> impl Iterator<Item = &Directive> {
        self.directives.iter().filter(move |directive| directive.form.name == name)
    }

    /// Whether a line comes from a file that this one includes.
    pub(crate) fn includes(&self, line: &SourceLine) -> bool {
        line.file != self.file && !self.included.is_empty()
    }

    pub(crate) fn last(&self, name: &'static str) -> Option<&Directive> {
        self.all(name).last()
    }

    /// The server whose defaults hold.
    pub(crate) fn server(&self) -> Version {
        self.version.unwrap_or(Version::STOCK)
    }
}
