//! The fields of a resource.

use failsim_platform::{Error, Resource};
use failsim_system::{Note, SourceLine};

use crate::reader::{refuse_placeholder, source_line};
use crate::yaml::{Data, Yaml};

/// The most unknown fields that are named.
const MAX_NOTES: usize = 20;

/// The value at a JSON pointer.
pub(super) fn value(resource: &Resource, pointer: &str) -> Option<Yaml> {
    Some(Yaml::of_json(resource.at(pointer)?, pointer, &|it| resource.place_of(it).clone()))
}

/// The line of a field, without its value.
pub(super) fn line(resource: &Resource, pointer: &str) -> SourceLine {
    source_line(resource.place_of(pointer), &pointer[1..].replace('/', "."))
}

/// A field that holds a whole number, and that number.
pub(super) fn number(resource: &Resource, pointer: &str) -> Result<Option<(Yaml, i64)>, Error> {
    let Some(value) = value(resource, pointer) else { return Ok(None) };
    match value.data {
        Data::Int(number @ 0..) => Ok(Some((value, number))),
        _ => Err(refusal(pointer, &value, "a whole number, without quotes or a unit")),
    }
}

/// A field that holds a boolean. `kubectl` takes `on` and `yes` for one.
pub(super) fn switch(resource: &Resource, pointer: &str) -> Result<Option<Yaml>, Error> {
    let Some(mut value) = value(resource, pointer) else { return Ok(None) };
    if let Data::Text(text) = &value.data
        && !["true", "false"].contains(&text.as_str())
    {
        value.data = Data::of_plain(text);
    }
    match value.data {
        Data::Bool(_) => Ok(Some(value)),
        _ => Err(refusal(pointer, &value, "true or false, without quotes")),
    }
}

fn refusal(pointer: &str, value: &Yaml, wanted: &str) -> Error {
    let path = pointer[1..].replace('/', ".");
    let message = format!("the API server refuses this resource; make `{path}` {wanted}");
    refuse_placeholder(&path, value).err().unwrap_or(Error::at(&value.place, message))
}

/// A warning for each field of `spec.patroni` that is not among the `known` ones.
pub(super) fn unknown(resource: &Resource, known: &[&str], remedy: &str) -> Vec<Note> {
    let section = value(resource, "/spec/patroni");
    let strangers = section.iter().flat_map(Yaml::entries).filter(|(key, _)| !known.contains(key));
    let note = |(key, value): (&str, &Yaml)| {
        // A slip in the YAML can make a value, and so a password, part of a key.
        let name = key.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
        let message =
            format!("this is not a field of the resource, and never reaches Patroni. {remedy}");
        Note::warning(&source_line(&value.place, &format!("spec.patroni.{name}")), message)
    };
    strangers.take(MAX_NOTES).map(note).collect()
}
