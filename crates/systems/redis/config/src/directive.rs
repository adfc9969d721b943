//! Turns one line of text into a directive with the right number of arguments.

use failsim_system::{Note, SourceLine};

use crate::error::{Error, FileError};
use crate::quote::quote;
use crate::template;
use crate::vocabulary::{self, Form};
use crate::words::{self, Words};

/// The file of the lines that advice adds.
pub(crate) const PLANNED: &str = "the plan";

/// A known directive. It has no `Debug`, since its arguments may be secrets.
#[derive(Clone)]
pub(crate) struct Directive {
    pub(crate) form: Form,
    pub(crate) arguments: Vec<String>,
    pub(crate) line: SourceLine,
}

impl Directive {
    /// Reads a trimmed line that is not a comment. An unknown directive leaves only a note.
    pub(crate) fn parse(
        text: &str,
        file: &str,
        number: usize,
        notes: &mut Vec<Note>,
    ) -> Result<Option<Self>, Error> {
        let (text, joined) = text.split_once('\r').map_or((text, false), |(head, _)| (head, true));
        let Words { mut words, balanced } = words::split(text);
        let is_option = words.first().is_some_and(|word| word.eq_ignore_ascii_case("sentinel"));
        let arguments = words.split_off(words.len().min(if is_option { 2 } else { 1 }));
        let typed = words.join(" ");
        let quoted = quote(&typed, &arguments, balanced && !joined);
        let line = SourceLine { file: file.to_owned(), number, text: quoted };
        let name = typed.to_ascii_lowercase();
        let form = Form::of(&name);

        let cause = if joined {
            FileError::LoneCarriageReturn
        } else if template::placeholder_length(text.as_bytes()).is_some() {
            FileError::TemplateStatement
        } else if form.is_some_and(|form| has_comment(form, &arguments, text)) {
            FileError::TrailingComment
        } else if has_odd_space(&name, form, &arguments) {
            FileError::OddSpace
        } else if !balanced {
            FileError::Quotes
        } else if let Some(form) = form {
            if form.accepts(arguments.len()) {
                return Ok(Some(Self { form, arguments, line }));
            }
            FileError::Arguments(format!("{} {}", form.name, form.arguments))
        } else if name.strip_prefix("sentinel ").and_then(Form::of).is_some() {
            let text = format!("sentinel {}", quote(&name["sentinel ".len()..], &[], false));
            return Err(FileError::NotAnOption.at(&SourceLine { text, ..line }));
        } else {
            notes.extend(unknown(&name, &line));
            return Ok(None);
        };
        Err(cause.at(&line))
    }

    /// A directive that is made from its words. Its line shows them all.
    pub(crate) fn of(name: &str, arguments: &[&str]) -> Self {
        let form = Form::of(name).expect("the reader knows its own directives");
        let text = format!("{name} {}", arguments.join(" "));
        let arguments = arguments.iter().map(|&argument| argument.to_owned()).collect();
        Self { form, arguments, line: SourceLine { file: PLANNED.to_owned(), number: 1, text } }
    }

    pub(crate) fn is_sentinel_option(&self) -> bool {
        self.form.name.starts_with("sentinel ")
    }

    /// The master that a Sentinel option names.
    pub(crate) fn master(&self) -> Option<&str> {
        self.form.arguments.starts_with("<name>").then(|| self.arguments[0].as_str())
    }
}

fn has_comment(form: Form, arguments: &[String], text: &str) -> bool {
    // In an ACL rule `#` marks a hashed password, and a module reads its arguments as it likes.
    if ["user", "loadmodule"].contains(&form.name) {
        return false;
    }
    let values = form.named_arguments().max(1);
    let is_unquoted = text.contains(" #") || text.contains("\t#");
    is_unquoted && arguments.iter().skip(values).any(|word| word.starts_with('#'))
}

fn has_odd_space(name: &str, form: Option<Form>, arguments: &[String]) -> bool {
    let is_odd = |c: char| (c.is_whitespace() && !c.is_ascii()) || "\u{200b}\u{feff}".contains(c);
    let is_miscounted = form.is_some_and(|form| !form.accepts(arguments.len()));
    name.contains(is_odd) || (is_miscounted && arguments.iter().any(|word| word.contains(is_odd)))
}

fn unknown(name: &str, line: &SourceLine) -> Option<Note> {
    let with_prefix = format!("sentinel {name}");
    if let Some(meant) = vocabulary::near_miss(name).or_else(|| vocabulary::near_miss(&with_prefix))
    {
        let message = format!(
            "unknown directive, skipped; the server would not start. Did you mean `{meant}`?"
        );
        return Some(Note::unjudged(line, message));
    }
    // The server accepts a bare `sentinel`. A module's settings have a dot, or a prefix if Redis 8
    // ships it.
    let is_a_modules = name.contains('.')
        || ["search-", "ts-", "bf-", "cf-"].iter().any(|prefix| name.starts_with(prefix));
    let is_accepted = ["", "sentinel"].contains(&name) || is_a_modules;
    let message = "unknown directive, skipped; a server that does not know it will not start. If \
                   yours does, audit a copy without the line";
    (!is_accepted).then(|| Note::unjudged(line, message))
}
