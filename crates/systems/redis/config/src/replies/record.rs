//! The unit of a reply: the fields of one instance, user, client, `INFO` or `CONFIG GET`.

use std::collections::BTreeMap;

use failsim_system::SourceLine;

use crate::directive::Directive;
use crate::error::{Error, FileError};
use crate::printable::printable;
use crate::quote::quote;
use crate::sourced::Address;
use crate::vocabulary::Form;

/// A Sentinel pings once a second, so a link with no good answer for this long is not merely new.
const SILENCE_MILLISECONDS: u64 = 3000;
/// One that is refused keeps reconnecting, and gets an answer only every few seconds.
const RECENT_MILLISECONDS: u64 = 10_000;

/// The reply that a record is part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// `SENTINEL MASTERS` or `SENTINEL MASTER`.
    Master,
    /// `SENTINEL REPLICAS`.
    Replica,
    /// `SENTINEL SENTINELS`.
    Peer,
    /// `SENTINEL MYID`.
    Id,
    /// `SENTINEL CONFIG GET`.
    Options,
    Info,
    /// `CONFIG GET`.
    Config,
    /// `ACL LIST`.
    User,
    /// `CLIENT LIST`.
    Client,
}

/// It has no `Debug`, since its values may be secrets.
#[derive(Clone)]
pub(super) struct Record {
    pub(super) kind: Kind,
    /// The file that holds it, or the server and the command that gave it.
    pub(super) source: String,
    /// The master that the command named, if the command is known.
    pub(super) master: Option<String>,
    /// Each value with its line, which is 0 if it has none.
    pub(super) fields: BTreeMap<String, (String, usize)>,
}

impl Record {
    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.fields.get(key).map(|(value, _)| value.as_str())
    }

    /// The same, unless it is empty.
    pub(super) fn text(&self, key: &str) -> Option<&str> {
        self.get(key).filter(|value| !value.is_empty())
    }

    pub(super) fn number(&self, key: &str) -> Option<u64> {
        self.get(key)?.parse().ok()
    }

    /// Adds a field that follows from the others.
    pub(super) fn add(&mut self, key: &str, value: Option<String>) {
        let line = self.first_line();
        self.fields.extend(value.map(|value| (key.to_owned(), (value, line))));
    }

    /// The address in two of its fields. Sentinel writes `?` for one that it has yet to learn.
    pub(super) fn address_in(&self, host: &str, port: &str) -> Option<Address> {
        let host = self.text(host).filter(|&host| host != "?")?;
        Some(Address::new(host, self.get(port)?.parse().ok()?))
    }

    /// The address of an instance that a Sentinel lists.
    pub(super) fn address(&self) -> Option<Address> {
        self.address_in("ip", "port")
    }

    pub(super) fn has_flag(&self, flag: &str) -> bool {
        self.get("flags").is_some_and(|flags| flags.split(',').any(|own| own == flag))
    }

    /// Whether the Sentinel that lists this instance gets no good answers from it.
    pub(super) fn is_down(&self) -> bool {
        let is_silent =
            self.number("last-ok-ping-reply").is_none_or(|since| since > SILENCE_MILLISECONDS);
        self.has_flag("s_down") || self.has_flag("disconnected") && is_silent
    }

    /// Whether it answers that Sentinel's pings all the same, and so with an error.
    pub(super) fn answers_with_errors(&self) -> bool {
        let [any, good] = ["last-ping-reply", "last-ok-ping-reply"].map(|key| self.number(key));
        self.is_down() && any.is_some_and(|ago| ago <= RECENT_MILLISECONDS) && any < good
    }

    /// The records in `INFO` lines such as `slave0:ip=10.0.0.2,port=6379`.
    pub(super) fn entries(&self, stem: &str) -> impl Iterator<Item = Record> {
        let entries = self.fields.iter().filter(move |(key, _)| is_numbered(key, stem));
        entries.map(|(_, (text, line))| Record {
            kind: self.kind,
            source: self.source.clone(),
            master: None,
            fields: assignments(text, ',', *line),
        })
    }

    pub(super) fn first_line(&self) -> usize {
        self.fields.values().map(|&(_, line)| line).min().unwrap_or(0)
    }

    /// Where a field stands, with text that must hold no secret.
    pub(super) fn line(&self, key: &str, text: &str) -> SourceLine {
        let number = self.fields.get(key).map_or_else(|| self.first_line(), |&(_, line)| line);
        SourceLine { file: self.source.clone(), number, text: printable(text) }
    }

    /// The directive that a field stands for.
    pub(super) fn directive(
        &self,
        key: &str,
        name: &str,
        arguments: &[&str],
    ) -> Result<Directive, Error> {
        let form = Form::of(name).expect("the reader knows its own directives");
        let arguments: Vec<_> = arguments.iter().map(|&word| word.to_owned()).collect();
        // Where a paste has lost lines, a password may stand in the place of another value.
        let odd = form.kinds().zip(&arguments).position(|(kind, word)| !fits(kind, word));
        let text = quote(name, &arguments[..odd.unwrap_or(arguments.len())], odd.is_none());
        let line = SourceLine { text, ..self.line(key, "") };
        if !form.accepts(arguments.len()) {
            return Err(FileError::Arguments(format!("{name} {}", form.arguments)).at(&line));
        }
        Ok(Directive { form, arguments, line })
    }
}

/// Whether a server could have given this word for an argument of this kind.
fn fits(kind: &str, word: &str) -> bool {
    let choices = "yes no always everysec default save nosave now force";
    match kind {
        "<number>" | "<quorum>" | "<port>" | "<seconds>" | "<milliseconds>" | "<size>" => {
            word.parse::<i64>().is_ok()
        }
        "<yes|no>" | "<policy>" => choices.split(' ').any(|choice| choice == word),
        _ => true,
    }
}

/// Whether `key` is `stem` and a number.
pub(super) fn is_numbered(key: &str, stem: &str) -> bool {
    key.strip_prefix(stem).is_some_and(|number| number.parse::<u32>().is_ok())
}

/// The fields in text such as `a=1,b=2`.
pub(super) fn assignments(
    text: &str,
    separator: char,
    line: usize,
) -> BTreeMap<String, (String, usize)> {
    let pairs = text.split(separator).filter_map(|field| field.split_once('='));
    pairs.map(|(key, value)| (key.to_owned(), (value.to_owned(), line))).collect()
}
