//! Looks up the values that a simulation needs, and quotes them without giving a secret away.

use std::sync::LazyLock;

use failsim_platform::Error;
use failsim_shell::Place;
use failsim_system::{Note, SourceLine, Sourced, printable};
use regex::Regex;

use crate::placeholder;
use crate::version::Version;
use crate::yaml::{Data, Yaml};

/// A slip of indentation can put a password under any key, so only these are shown.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"-?[0-9.]{1,12} ?([kmgt]i?b?|b|us|ms|s|sec|min|h|d)?";
    let words = "on|off|true|false|yes|no|y|n|quorum|strict|enabled?|disabled?|auto|automatic|\
        required?|local|remote_write|remote_apply";
    Regex::new(&format!("(?i)^({number}|{words}|)$")).expect("it is a pattern")
});

/// A line to quote. The caller vouches that `text` holds no secret.
pub fn source_line(place: &Place, text: &str) -> SourceLine {
    SourceLine { file: printable(&place.file), number: place.line, text: printable(text) }
}

/// The line that gives the last key of `path` its value.
pub(crate) fn quote(path: &str, value: &Yaml) -> SourceLine {
    let shown = match &value.data {
        Data::Null => String::new(),
        Data::Text(text) if !HARMLESS.is_match(text) => "...".into(),
        Data::Text(text) if text.is_empty() || !matches!(Data::of_plain(text), Data::Text(_)) => {
            format!("\"{text}\"")
        }
        other => value.spelling.clone().or(other.text()).unwrap_or("...".into()),
    };
    let key = path.rsplit('.').next().unwrap_or(path);
    source_line(&value.place, format!("{key}: {shown}").trim_end())
}

/// A value and the line that quotes it.
pub(crate) struct Found<'a> {
    pub(crate) data: &'a Data,
    pub(crate) line: SourceLine,
}

impl Found<'_> {
    pub(crate) fn gives<T: PartialEq>(&self, value: T) -> Sourced<T> {
        Sourced::at(value, &self.line)
    }
}

/// Reads the documents of one cluster, and gathers the notes on them.
#[derive(Default)]
pub(crate) struct Reader {
    pub(crate) version: Option<Version>,
    pub(crate) notes: Vec<Note>,
}

impl Reader {
    /// The value at a path, which must be no placeholder.
    pub(crate) fn find<'a>(
        &mut self,
        document: &'a Yaml,
        path: &str,
    ) -> Result<Option<Found<'a>>, Error> {
        let Some(value) = document.at(path) else { return Ok(None) };
        refuse_placeholder(path, value)?;
        let line = quote(path, value);
        if !value.is_certain {
            let message = "this line is written only under a condition that the files do not \
                settle. Give its variables with --var, or the output of `patronictl show-config`";
            self.unjudged(&line, message);
        }
        Ok(Some(Found { data: &value.data, line }))
    }

    /// The same for a key that came with a release.
    pub(crate) fn find_since<'a>(
        &mut self,
        since: Version,
        document: &'a Yaml,
        path: &str,
    ) -> Result<Option<Found<'a>>, Error> {
        let found = self.find(document, path)?;
        if let Some(found) = found.as_ref().filter(|_| !since.is_in(self.version)) {
            self.warn(&found.line, format!("this key is ignored before Patroni {since}"));
            return Ok(None);
        }
        Ok(found)
    }

    pub(crate) fn warn(&mut self, line: &SourceLine, message: impl Into<String>) {
        self.notes.push(Note::warning(line, message));
    }

    pub(crate) fn unjudged(&mut self, line: &SourceLine, message: impl Into<String>) {
        self.notes.push(Note::unjudged(line, message));
    }

    /// `check_mode`: a word that it does not know means off.
    pub(crate) fn mode(&mut self, found: Option<Found>) -> Sourced<bool> {
        let Some(found) = found else { return Sourced::default() };
        if found.data.parse_bool().is_none() && found.data.is_truthy() {
            self.warn(&found.line, "this means off: Patroni takes only on, true, yes or 1 as on");
        }
        found.gives(found.data.parse_bool().unwrap_or(false))
    }

    /// `get_int`: what is no plain number gives the default.
    pub(crate) fn number(&mut self, found: Option<Found>, default: i64) -> Sourced<i64> {
        let Some(found) = found else { return Sourced::stock(default) };
        if let Some(number) = found.data.parse_int() {
            return found.gives(number);
        }
        let message = "this key takes a plain number and no unit, so Patroni ignores the value";
        self.warn(&found.line, format!("{message} and uses {default}"));
        Sourced::stock(default)
    }

    /// A key that Patroni tests as Python does. `effect` says what follows if it is true.
    pub(crate) fn truth(&mut self, found: &Found, effect: &str) -> Sourced<bool> {
        if found.data.is_truthy() && found.data.parse_bool() != Some(true) {
            let message = "any text counts as true here, even \"false\" in quotes";
            self.warn(&found.line, format!("{message}: {effect}"));
        }
        found.gives(found.data.is_truthy())
    }
}

/// Refuses a value that a template leaves open.
pub(crate) fn refuse_placeholder(path: &str, value: &Yaml) -> Result<(), Error> {
    let Data::Text(text) = &value.data else { return Ok(()) };
    let Some(name) = placeholder::name(text) else { return Ok(()) };
    let message = format!(
        "`{path}` is a placeholder, and the simulation needs its value; give it with \
         --var {name}=VALUE, or give the file as Patroni gets it"
    );
    Err(Error::at(&value.place, message))
}
