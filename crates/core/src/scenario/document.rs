//! The text of a scenario with the changes made to it, each remembering where it came from.

use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use super::key::Key;
use crate::problem::{Place, Problem, ScenarioError};
use crate::registry::Family;
use crate::section::Section;

/// A scenario before it is checked: a TOML file, and settings that override it.
#[derive(Clone, Debug)]
pub struct Document {
    name: String,
    text: String,
    pub(super) root: Value,
    /// The keys that were overridden, each with the flag that did it.
    overrides: Vec<(Vec<String>, String)>,
    notes: Vec<String>,
}

/// Two documents are equal if they say the same, wherever it came from.
impl PartialEq for Document {
    fn eq(&self, other: &Document) -> bool {
        self.root == other.root
    }
}

/// The arguments of [`Document::set`], kept for later.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Override {
    /// A dotted key.
    pub key: String,
    /// Its new value.
    pub value: String,
    /// What errors blame.
    pub flag: String,
}

impl Document {
    /// Parses `text`. Errors call it `name`.
    ///
    /// # Errors
    /// If it is not TOML, or gives one key twice.
    pub fn parse(name: &str, text: &str) -> Result<Document, ScenarioError> {
        let (name, text, root) = (name.to_owned(), text.to_owned(), Table::new().into());
        let mut document = Document { name, text, root, overrides: Vec::new(), notes: Vec::new() };
        let table = document.text.parse::<Table>().map_err(|error| ScenarioError {
            message: format!("this is not valid TOML: {}", error.message()),
            hint: Some("write `key = value` lines, with text and times in double quotes".into()),
            place: Box::new(document.place_in_file(error.span())),
        })?;
        document.root = with_plain_keys(table.into()).map_err(|p| document.locate(p))?;
        for family in Family::ALL {
            // `elector = "paxos"` is short for a table with only a kind.
            if let Some(kind @ Value::String(_)) = document.root.get_mut(family.key()) {
                *kind = Table::from_iter([("kind".into(), kind.clone())]).into();
            }
        }
        Ok(document)
    }

    /// What errors call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it says, as TOML without comments.
    pub fn to_toml(&self) -> String {
        self.root.as_table().map(Table::to_string).unwrap_or_default()
    }

    /// What the changes so far have dropped.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The key that was last set, in the one spelling that all of its spellings come to.
    pub fn last_set(&self) -> Option<String> {
        self.overrides.last().map(|(key, _)| key.join("."))
    }

    /// Whether the file or an override gives this dotted `key` a value.
    pub fn states(&self, key: &str) -> bool {
        self.stated(key).is_some()
    }

    fn stated(&self, key: &str) -> Option<&Value> {
        key.split('.').try_fold(&self.root, |value, part| match part.parse::<usize>() {
            Ok(index) => value.get(index),
            Err(_) => value.get(part),
        })
    }

    /// The value at a dotted `key`, or the default if it is a strategy's option; none if it has
    /// neither, or is no `T`.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let default = || {
            let (table, name) = key.split_once('.')?;
            let family = Family::ALL.into_iter().find(|family| family.key() == table)?;
            let options = family.chosen_in(&self.root).ok()?.options();
            options.into_iter().find(|option| option.name == name)?.default.map(Value::String)
        };
        let round =
            self.root.get("round").and_then(|round| Section::new(round, None, &[]).read().ok());
        Section::new(&self.stated(key).cloned().or_else(default)?, round, &[]).read().ok()
    }

    /// Gives a dotted `key` a new `value`, or its default if that is empty. Errors blame `flag`.
    ///
    /// Lists are entered by position from zero, and clients also by name. Setting a strategy's
    /// kind drops the options that only the old kind has.
    ///
    /// # Errors
    /// If the key leads nowhere. Whether the value fits is checked with the whole scenario.
    pub fn set(&mut self, key: &str, value: &str, flag: &str) -> Result<(), ScenarioError> {
        let value = value.trim();
        let parsed = || value.parse().unwrap_or_else(|_| Value::String(value.into()));
        self.change(key, (!value.is_empty()).then(parsed), flag)
    }

    /// Gives `key` a new `value`. Errors, now or when the scenario is checked, blame `origin`.
    ///
    /// # Errors
    /// If the document has a single value where the key needs a table.
    pub fn put<T: Serialize>(
        &mut self,
        key: Key<T>,
        value: T,
        origin: &str,
    ) -> Result<(), ScenarioError> {
        // TOML's integers are signed, so a large seed goes as text.
        let as_text = |_| Value::String(serde_json::json!(value).to_string());
        self.change(key.path(), Some(Value::try_from(&value).unwrap_or_else(as_text)), origin)
    }

    /// Gives `key` its default again.
    ///
    /// # Errors
    /// As [`Document::put`].
    pub fn unset<T>(&mut self, key: Key<T>, origin: &str) -> Result<(), ScenarioError> {
        self.change(key.path(), None, origin)
    }

    fn change(&mut self, key: &str, value: Option<Value>, flag: &str) -> Result<(), ScenarioError> {
        let parts = key.split(['.', '[', ']']).filter(|part| !part.trim().is_empty());
        let mut key: Vec<_> = parts.map(plain_key).collect();
        let family =
            Family::ALL.into_iter().find(|family| key.first() == Some(&family.key().into()));
        if family.is_some() && key.len() == 1 && value.as_ref().is_none_or(Value::is_str) {
            key.push("kind".into());
        }
        let result = value.map(with_plain_keys).transpose().and_then(|value| {
            let text = value.as_ref().map_or(Some(""), Value::as_str);
            if let (Some(family), [_, last], Some(kind)) = (family, &key[..], text)
                && last == "kind"
            {
                self.drop_old_options(family, kind)?;
            }
            assign(&mut self.root, &mut key, value)
        });
        self.overrides.push((key, flag.into()));
        result.map_err(|Problem { message, hint, .. }| ScenarioError {
            message,
            hint,
            place: Box::new(Place::Flag(flag.into())),
        })
    }

    fn drop_old_options(&mut self, family: Family, kind: &str) -> Result<(), Problem> {
        let kept = family.find(kind)?.options();
        let Ok(old) = family.chosen_in(&self.root) else { return Ok(()) };
        let Some(Value::Table(table)) = self.root.get_mut(family.key()) else { return Ok(()) };
        for option in old.options() {
            let is_typed =
                self.overrides.iter().any(|(key, _)| *key == [family.key(), &option.name]);
            let is_kept = kept.iter().any(|kept| kept.name == option.name);
            if !is_kept && !is_typed && table.remove(&option.name).is_some() {
                let key = format!("{family}.{}", option.name);
                self.notes
                    .push(format!("dropped {key}, which the {family} `{kind}` does not have"));
            }
        }
        Ok(())
    }

    /// Traces a problem to the flag or the line that caused it.
    pub fn locate(&self, problem: Problem) -> ScenarioError {
        let Problem { key, message, hint, blames_key } = problem;
        let overlaps = |set: &[String]| key.starts_with(set) || set.starts_with(&key);
        let flag = self.overrides.iter().rev().find(|(set, _)| !key.is_empty() && overlaps(set));
        let place = match flag {
            Some((_, flag)) => Place::Flag(flag.clone()),
            None => self.place_in_file(self.span(&key, blames_key)),
        };
        let shown = &key[..key.len() - usize::from(blames_key && !key.is_empty())];
        let message =
            if shown.is_empty() { message } else { format!("{}: {message}", shown.join(".")) };
        ScenarioError { message, hint, place: Box::new(place) }
    }

    /// The bytes of the value at `key`, or of the nearest table around it that the file has.
    fn span(&self, key: &[String], blames_key: bool) -> Option<Range<usize>> {
        let root = DeValue::Table(DeTable::parse(&self.text).ok()?.into_inner());
        let (mut value, mut span) = (&root, None);
        for part in key {
            let found = match value {
                DeValue::Table(table) => table
                    .iter()
                    .find(|(name, _)| plain_key(name.get_ref()) == *part)
                    .map(|(name, value)| (blames_key.then(|| name.span()), value)),
                DeValue::Array(items) => {
                    part.parse().ok().and_then(|index: usize| Some((None, items.get(index)?)))
                }
                _ => None,
            };
            let Some((name, inner)) = found else { break };
            (value, span) = (inner.get_ref(), name.or(Some(inner.span())));
        }
        span
    }

    fn place_in_file(&self, span: Option<Range<usize>>) -> Place {
        Place::File { name: self.name.clone(), text: self.text.clone(), span }
    }
}

/// Keys mean the same in any letter case, and with hyphens for underscores.
pub fn plain_key(key: &str) -> String {
    key.trim().to_lowercase().replace('-', "_")
}

fn with_plain_keys(value: Value) -> Result<Value, Problem> {
    match value {
        Value::Table(table) => {
            let mut plain_table = Table::new();
            for (key, value) in table {
                let key = plain_key(&key);
                let value = with_plain_keys(value).map_err(|problem| problem.under(&key))?;
                if plain_table.insert(key.clone(), value).is_some() {
                    return Err(
                        Problem::new("is given twice, in two spellings; keep one").under(key)
                    );
                }
            }
            Ok(plain_table.into())
        }
        Value::Array(items) => {
            let item = |(index, item)| with_plain_keys(item).map_err(|p| p.under(index));
            items.into_iter().enumerate().map(item).collect::<Result<_, _>>().map(Value::Array)
        }
        scalar => Ok(scalar),
    }
}

/// The deepest key of any scenario has six parts.
const MAX_KEY_PARTS: usize = 16;

/// Puts `value` at `key`, or removes what is there. Names of list entries become positions.
fn assign(mut at: &mut Value, key: &mut [String], value: Option<Value>) -> Result<(), Problem> {
    if key.is_empty() || key.len() > MAX_KEY_PARTS {
        return Err(Problem::new("expected a dotted key, such as detector.down_after"));
    }
    for depth in 0..key.len() {
        let is_last = depth + 1 == key.len();
        let opens_list = key.get(depth + 1).is_some_and(|next| next.parse::<usize>().is_ok());
        at = match at {
            Value::Table(table) => {
                if is_last && value.is_none() {
                    table.remove(&key[depth]);
                    return Ok(());
                }
                let empty = if opens_list { Value::Array(Vec::new()) } else { Table::new().into() };
                table.entry(&key[depth]).or_insert(empty)
            }
            Value::Array(items) => {
                let index = position(items, &key[depth])?;
                key[depth] = index.to_string();
                if index == items.len() {
                    items.push(Table::new().into());
                }
                if is_last && value.is_none() {
                    items.remove(index);
                    return Ok(());
                }
                &mut items[index]
            }
            _ => {
                let parent = key[..depth].join(".");
                return Err(Problem::new(format!("`{parent}` is a single value, with no keys")));
            }
        };
    }
    *at = value.unwrap_or_else(|| at.clone());
    Ok(())
}

/// The entry that `part` names. One past the end adds an entry.
fn position(items: &[Value], part: &str) -> Result<usize, Problem> {
    let name = |item: &Value| item.get("name").or(item.get("kind"))?.as_str().map(plain_key);
    let mut named = (0..items.len()).filter(|&index| name(&items[index]).as_deref() == Some(part));
    match (part.parse(), named.next(), named.next()) {
        (Ok(index), ..) if index <= items.len() => Ok(index),
        (Err(_), Some(index), None) => Ok(index),
        _ => Err(Problem::new(format!(
            "`{part}` is not one entry of this list of {}; give its position, counting from 0",
            items.len()
        ))),
    }
}
