//! Splits an ACL file into its users, as `ACLLoadFromFile` does: at single spaces, with no quoting.

use failsim_shell::Text;
use failsim_system::{Note, SourceLine};

use crate::directive::Directive;
use crate::error::{Error, FileError};
use crate::limits::MAX_DIRECTIVES;
use crate::printable::printable;
use crate::quote::HIDDEN;

#[derive(Clone, Default)]
pub(crate) struct AclFile {
    /// Where it was found, if it was.
    pub(crate) file: Option<String>,
    pub(crate) users: Vec<Directive>,
}

impl AclFile {
    pub(crate) fn parse(file: String, text: &Text, notes: &mut Vec<Note>) -> Result<Self, Error> {
        let mut users = Vec::new();
        if text.lines.len() > MAX_DIRECTIVES {
            return Err(FileError::TooLong.in_file(&file));
        }
        let lines = text.lines.iter().map(|line| (&line.place, line.text.trim_ascii()));
        for (place, text) in lines.filter(|(_, text)| !text.is_empty()) {
            let line = |text| SourceLine { file: printable(&place.file), number: place.line, text };
            match text.split(' ').collect::<Vec<_>>()[..] {
                ["user", ref words @ ..] if !words.is_empty() => {
                    let line = line(format!("user {HIDDEN}"));
                    users.push(Directive { line, ..Directive::of("user", words) });
                }
                _ if text.starts_with('#') => notes.push(Note::unjudged(
                    &line(HIDDEN.into()),
                    "Redis 7 and Valkey will not start with a comment in an ACL file; remove it",
                )),
                _ => return Err(FileError::NotAUser.at(&line(HIDDEN.into()))),
            }
        }
        Ok(Self { file: Some(file), users })
    }
}
