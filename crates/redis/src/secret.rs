//! Secrets can be compared but not shown.

use std::fmt;

use crate::line::Line;
use crate::template;

/// A password, or the new name of a command. It has no `Display`, and its `Debug` says nothing.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Secret(String);

impl Secret {
    pub(crate) fn new(text: &str) -> Self {
        Self(text.to_owned())
    }

    /// Command names ignore case.
    pub(crate) fn command(name: &str) -> Self {
        Self(name.to_ascii_uppercase())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}

/// A line that demands or presents a password.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Password {
    pub(crate) line: Line,
    /// `None` when the file does not show it: a template variable, a hash, or one of several.
    pub(crate) secret: Option<Secret>,
}

impl Password {
    /// The empty password turns authentication off.
    pub(crate) fn new(text: &str, line: &Line) -> Option<Self> {
        let secret = template::variable(text).is_none().then(|| Secret::new(text));
        (!text.is_empty()).then(|| Self { line: line.clone(), secret })
    }
}

/// What a process presents to the data nodes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Credentials {
    pub(crate) password: Option<Password>,
    /// A named ACL user has a password of its own, which `requirepass` says nothing about.
    pub(crate) names_user: bool,
}

impl Credentials {
    /// Whether the files show that a node which demands `required` refuses these credentials.
    pub(crate) fn fail(&self, required: &Password) -> bool {
        let Some(password) = &self.password else { return true };
        match (&password.secret, &required.secret) {
            (Some(given), Some(required)) => !self.names_user && given != required,
            _ => false,
        }
    }
}
