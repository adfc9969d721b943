//! What can be wrong with a scenario.

use std::fmt::Display;
use std::ops::Range;

use serde::de::{Expected, Unexpected};

/// The most choices that a hint lists.
const MAX_LISTED: usize = 16;
/// What people call things elsewhere, and what scenarios call them.
const SYNONYMS: [Synonym; 7] = [
    Synonym("master", "primary"),
    Synonym("leader", "primary"),
    Synonym("replica", "node-2"),
    Synonym("nodes", "replicas"),
    Synonym("type", "kind"),
    Synonym("duration", "lasts"),
    Synonym("kill", "crash"),
];

/// A system's own word, and the one that scenarios use for it. Hand one to `inventory::submit!`, and
/// an error about the first suggests the second.
pub struct Synonym(pub &'static str, pub &'static str);

inventory::collect!(Synonym);

/// Something wrong with the value at one key of a scenario.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}{}", after_semicolon(hint))]
pub struct Problem {
    /// The path to the value, outermost first.
    pub(crate) key: Vec<String>,
    pub(crate) message: String,
    pub(crate) hint: Option<String>,
    /// Whether the key itself is at fault, not its value.
    pub(crate) blames_key: bool,
}

impl Problem {
    /// A problem with the value in hand.
    pub fn new(message: impl Into<String>) -> Problem {
        Problem { key: Vec::new(), message: message.into(), hint: None, blames_key: false }
    }

    /// A `name` that is none of the `choices`, with the nearest of them as a hint.
    pub fn unknown<S: AsRef<str>>(
        what: &str,
        name: &str,
        choices: impl IntoIterator<Item = S>,
    ) -> Problem {
        let choices: Vec<_> = choices.into_iter().collect();
        let choices: Vec<_> = choices.iter().map(AsRef::as_ref).collect();
        let mut listed = choices[..choices.len().min(MAX_LISTED)].join(", ");
        listed += if choices.len() > MAX_LISTED { ", ..." } else { "" };
        let hint = match nearest(name, choices.iter().copied()) {
            Some(nearest) => format!("did you mean `{nearest}`? The choices are: {listed}"),
            None if choices.is_empty() => "there is none to choose here; remove it".into(),
            None => format!("the choices are: {listed}"),
        };
        Problem { hint: Some(hint), ..Problem::new(format!("unknown {what} `{name}`")) }
    }

    pub(crate) fn missing(key: &str) -> Problem {
        Problem::new(format!("`{key}` is missing; add it to this table"))
    }

    /// The same problem, seen from the table that holds the value at `key`.
    #[must_use]
    pub fn under(mut self, key: impl Display) -> Problem {
        let key = key.to_string();
        self.key.splice(..0, key.split('.').filter(|part| !part.is_empty()).map(String::from));
        self
    }
}

/// Refuses the value at `key` unless the condition `holds`.
///
/// # Errors
/// With `message`, which should say what would be right.
pub fn ensure(holds: bool, key: &str, message: impl Into<String>) -> Result<(), Problem> {
    if holds { Ok(()) } else { Err(Problem::new(message).under(key)) }
}

/// The choice that `name` is most likely a typo for.
pub(crate) fn nearest<'a>(
    name: &str,
    choices: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let name: String = name.to_lowercase().chars().take(100).collect();
    let synonym = SYNONYMS.iter().chain(inventory::iter::<Synonym>).find(|known| known.0 == name);
    let name = synonym.map_or(name, |known| known.1.into());
    let scored = choices.into_iter().map(|choice| (strsim::jaro_winkler(&name, choice), choice));
    let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best });
    best.filter(|&(score, _)| score > 0.75).map(|(_, choice)| choice)
}

impl serde::de::Error for Problem {
    fn custom<T: Display>(message: T) -> Self {
        Problem::new(message.to_string())
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        Problem::new(format!("expected {expected}, found {found}"))
    }

    fn unknown_variant(name: &str, choices: &'static [&'static str]) -> Self {
        Problem::unknown("name", name, choices)
    }

    fn unknown_field(name: &str, choices: &'static [&'static str]) -> Self {
        Problem { blames_key: true, ..Problem::unknown("key", name, choices) }
    }

    fn missing_field(key: &'static str) -> Self {
        Problem::missing(key)
    }
}

/// Where a bad value came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// A stretch of a scenario file.
    File {
        /// The file's name.
        name: String,
        /// Its whole text.
        text: String,
        /// The bytes at fault, if the file mentions the key at all.
        span: Option<Range<usize>>,
    },
    /// A flag on the command line.
    Flag(String),
}

/// A scenario that cannot be played, with the place and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {message}{}", after_semicolon(hint))]
pub struct ScenarioError {
    /// What is wrong, after the key concerned.
    pub message: String,
    /// The valid choices, the nearest first.
    pub hint: Option<String>,
    /// Where it is wrong.
    pub place: Box<Place>,
}

fn after_semicolon(hint: &Option<String>) -> String {
    hint.as_ref().map(|hint| format!("; {hint}")).unwrap_or_default()
}

impl Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Place::File { name, text, span: Some(span) } => {
                let line = text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
                write!(f, "{name}:{}", line + 1)
            }
            Place::File { name, .. } | Place::Flag(name) => f.write_str(name),
        }
    }
}
