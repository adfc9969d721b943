//! All that the user named for a system to read.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use failsim_platform::{Container, Remark, Resource, Values, Variables, Workload};

use crate::note::{Note, Severity};

/// All that the user named, sorted by its form. It has no `Debug`, since it may hold secrets.
#[derive(Clone, Default)]
pub struct Sources {
    /// The files that are neither Compose files nor manifests.
    pub files: Vec<InputFile>,
    /// What the Compose files and manifests start.
    pub workloads: Vec<Workload>,
    /// The init containers and those of Jobs, which run to their end.
    pub chores: Vec<Container>,
    /// The other objects in the manifests.
    pub resources: Vec<Resource>,
    /// What there is to know of how those were read.
    pub remarks: Vec<Remark>,
    /// Whether they were rendered from a Helm chart.
    pub is_chart: bool,
    /// The URLs that were typed, with any password. Nothing else may lead to a connection.
    pub addresses: Vec<String>,
    /// The values of `--var`.
    pub variables: Variables,
    /// The files of variables that were named beside Jinja templates.
    pub values: Vec<Values>,
    /// Notes on the sources as a whole.
    pub notes: Vec<Note>,
}

impl Sources {
    /// Whether nothing was named.
    pub fn is_empty(&self) -> bool {
        let Sources { files, workloads, resources, addresses, .. } = self;
        files.is_empty() && workloads.is_empty() && resources.is_empty() && addresses.is_empty()
    }

    /// The remarks as notes, without those on the applications beside the servers. Each function
    /// takes a workload's name, and tells whether it is a server's, or may be.
    pub fn notes_on_reading(
        &self,
        is_server: impl Fn(&str) -> bool,
        may_be_server: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = Note> {
        let matters = move |remark: &&Remark| {
            let is_ours = |name| is_server(name) || remark.is_grave && may_be_server(name);
            remark.workload.as_deref().is_none_or(is_ours)
        };
        self.remarks.iter().filter(matters).map(|Remark { place, message, is_grave, .. }| {
            let severity = if *is_grave { Severity::Unjudged } else { Severity::Info };
            Note::at(place.as_ref(), severity, message)
        })
    }
}

/// A file that has been read, since a pipe can be read only once.
#[derive(Clone)]
pub struct InputFile {
    /// Its path, which is `-` for standard input.
    pub path: PathBuf,
    /// What it holds.
    pub bytes: Vec<u8>,
}

impl InputFile {
    /// What messages call it.
    pub fn name(&self) -> String {
        if self.path == Path::new("-") { "stdin".into() } else { self.path.display().to_string() }
    }

    /// What it holds, as text.
    pub fn text(&self) -> Cow<'_, str> {
        encoding_rs::UTF_8.decode(&self.bytes).0
    }
}
