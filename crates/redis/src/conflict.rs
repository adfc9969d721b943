//! Facts that only show when files are read together.

use std::fmt;

use crate::line::Line;

/// A disagreement between files, with its evidence and its cure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// Which fact this is.
    pub kind: ConflictKind,
    /// The lines that it concerns.
    pub lines: Vec<Line>,
    /// What follows from it, in one sentence.
    pub explanation: String,
    /// The changes that cure it. Secrets appear as placeholders such as `<password>`.
    pub cure: Vec<Edit>,
}

/// The kinds of [`Conflict`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConflictKind {
    /// Several Sentinels carry one `myid`.
    SharedId,
    /// The Sentinels differ in the quorum, a timer or `parallel-syncs`.
    DifferentSetting {
        /// `quorum`, or the Sentinel option's name.
        option: &'static str,
    },
    /// The Sentinels monitor different addresses.
    DifferentPrimary,
    /// More Sentinels are known than files were given.
    MorePeersThanFiles {
        /// The Sentinels that the files know of.
        voters: usize,
        /// The Sentinel files that were given.
        files: usize,
    },
    /// A Sentinel sends a command under a name that a data node does not know.
    RenamedCommand {
        /// The command's usual name.
        command: &'static str,
        /// Whether the node then keeps its role. Without `MULTI`, the others still run one by one.
        voids_transaction: bool,
    },
    /// A node demands a password, and some node has no `masterauth` or a different one.
    MissingMasterAuth,
    /// A node demands a password, and some Sentinel has no `auth-pass` or a different one.
    MissingAuthPass,
}

/// A change to one line of a file. Sentinel rewrites its file, so stop it before editing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Add a line.
    Add {
        /// The file to add it to.
        file: String,
        /// The new line.
        text: String,
    },
    /// Replace a line.
    Replace {
        /// The present line.
        line: Line,
        /// The new line.
        text: String,
    },
    /// Remove a line.
    Remove(Line),
}

impl Edit {
    /// Replaces `line` if there is one, and otherwise adds to `file`.
    pub(crate) fn set(file: Option<&String>, line: Option<&Line>, text: String) -> Self {
        match line {
            Some(line) => Self::Replace { line: line.clone(), text },
            None => Self::Add { file: file.map_or("sentinel.conf", |file| file).to_owned(), text },
        }
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Add { file, text } => write!(f, "{file}: add `{text}`"),
            Self::Replace { line, text } => write!(f, "{line}: replace with `{text}`"),
            Self::Remove(line) => write!(f, "{line}: remove"),
        }
    }
}

impl Conflict {
    /// Drops repeats, which arise when files share an include or several nodes need one cure.
    pub(crate) fn new(
        kind: ConflictKind,
        lines: impl IntoIterator<Item = Line>,
        explanation: impl Into<String>,
        cure: impl IntoIterator<Item = Edit>,
    ) -> Self {
        Self { kind, lines: distinct(lines), explanation: explanation.into(), cure: distinct(cure) }
    }
}

pub(crate) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}
