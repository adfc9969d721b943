//! Secrets can be compared but not shown.

use std::fmt;

use sha2::{Digest, Sha256};

use failsim_system::SourceLine;

use crate::sourced::Sourced;
use crate::template;

/// A password, a user's name or the new name of a command. Only its SHA-256 hash is kept, which is
/// also the form in which ACL rules may give a password.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Secret {
    hash: String,
    /// Whether a template variable stands in its place.
    pub(crate) is_template: bool,
}

impl Secret {
    pub(crate) fn new(text: &str) -> Self {
        let hash = format!("{:x}", Sha256::digest(text));
        Self { hash, is_template: template::stands_for_secret(text) }
    }

    /// Servers take a hash as 64 hexadecimal digits in lower case.
    pub(crate) fn from_hash(text: &str) -> Option<Self> {
        let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        if text.len() == 64 && text.bytes().all(is_digit) {
            return Some(Self { hash: text.to_owned(), is_template: false });
        }
        Some(Self::new(text)).filter(|secret| secret.is_template)
    }

    /// Stands for one that no reply shows. No text has its hash.
    pub(crate) fn unseen() -> Self {
        Self { hash: String::new(), is_template: false }
    }

    /// Command names ignore case.
    pub(crate) fn command(name: &str) -> Self {
        Self::new(&name.to_ascii_uppercase())
    }

    /// The setting of a line on which empty text means none.
    pub(crate) fn unless_empty(text: &str, line: &SourceLine) -> Sourced<Option<Self>> {
        Sourced::at((!text.is_empty()).then(|| Self::new(text)), line)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}

/// What a process logs in with. Without a password it sends no `AUTH` at all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Credentials {
    pub(crate) user: Sourced<Option<Secret>>,
    pub(crate) password: Sourced<Option<Secret>>,
}

impl Credentials {
    /// Those of a running process that does not show its password, which is taken to be right.
    pub(crate) fn unseen() -> Self {
        Self { password: Sourced::stock(Some(Secret::unseen())), ..Self::default() }
    }

    pub(crate) fn is_unseen(&self) -> bool {
        [&self.user, &self.password].iter().any(|own| own.value == Some(Secret::unseen()))
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = SourceLine> {
        [&self.user.line, &self.password.line].into_iter().flatten().cloned()
    }
}
