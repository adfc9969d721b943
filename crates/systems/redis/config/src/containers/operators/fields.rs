//! Finds the fields of an operator's resource that the API server would refuse or drop.

use failsim_platform::Resource;
use failsim_system::Note;

use super::schemas::{self, Shape};
use crate::containers::places::line_at;

const MAX_NOTES: usize = 20;

pub(super) fn check(resource: &Resource) -> Vec<Note> {
    let mut notes = Vec::new();
    check_at(resource, "", schemas::of(&resource.kind), &mut notes);
    notes
}

fn check_at(resource: &Resource, pointer: &str, shape: &Shape, notes: &mut Vec<Note>) {
    let Some(value) = resource.at(pointer).filter(|_| notes.len() < MAX_NOTES) else { return };
    let note = |at: &str, shown: &str, message: String| {
        let field = shown.trim_start_matches('/').replace('/', ".");
        Note::unjudged(&line_at(resource.place_of(at), &field), message)
    };
    let wanted = match (shape, value.as_array(), value.as_object()) {
        (Shape::Text, ..) if value.is_string() => return,
        (Shape::List(item), Some(items), _) => {
            let check = |index| check_at(resource, &format!("{pointer}/{index}"), item, notes);
            return (0..items.len()).for_each(check);
        }
        (Shape::Object(_, inner), _, Some(fields)) => {
            let is_unknown = |key: &&String| names(shape).all(|name| name != *key);
            for key in fields.keys().filter(is_unknown).take(MAX_NOTES) {
                // A slip in the YAML can make a value, and so a password, part of a key.
                let name = key.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).next();
                let name = name.unwrap_or_default();
                let message = format!(
                    "the operator's latest release has no such field, so the API server refuses the \
                     resource or drops the field, and it is not read; {}",
                    remedy(resource, shape, name)
                );
                let rest = if name == key { "" } else { "..." };
                let shown = format!("{pointer}/{name}{rest}");
                notes.push(note(&format!("{pointer}/{key}"), &shown, message));
            }
            for (name, shape) in *inner {
                check_at(resource, &format!("{pointer}/{name}"), shape, notes);
            }
            return;
        }
        (Shape::Text, ..) => "one string, in quotes",
        (Shape::List(_), ..) => "a list",
        (Shape::Object(..), ..) => "a mapping",
    };
    let message = format!("the API server refuses the resource unless this is {wanted}");
    notes.push(note(pointer, pointer, message));
}

fn names(shape: &Shape) -> impl Iterator<Item = &'static str> {
    let (plain, inner) = match *shape {
        Shape::Object(plain, inner) => (plain, inner),
        _ => Default::default(),
    };
    plain.iter().flat_map(|group| group.split(' ')).chain(inner.iter().map(|(name, _)| *name))
}

/// What to do about a field that an object of this `shape` cannot have.
fn remedy(resource: &Resource, shape: &Shape, name: &str) -> String {
    let is_like = |known: &&str| {
        known.len().abs_diff(name.len()) <= 2
            && strsim::osa_distance(&known.to_lowercase(), &name.to_lowercase()) <= 2
    };
    match (names(shape).find(is_like), &homes(schemas::of(&resource.kind), "", name)[..]) {
        (Some(known), _) if known == name => format!("put a space or a new line after `{name}:`"),
        (Some(known), _) => format!("write `{known}`"),
        (None, []) => "remove it, or check its spelling".into(),
        (None, homes) => format!("it belongs in {}", homes.join(" or ")),
    }
}

/// The paths of the objects that can have a field, apart from those in lists.
fn homes(shape: &Shape, path: &str, name: &str) -> Vec<String> {
    let Shape::Object(_, inner) = shape else { return Vec::new() };
    let own = path.strip_prefix('.').filter(|_| names(shape).any(|known| known == name));
    let below = inner.iter().flat_map(|(key, it)| homes(it, &format!("{path}.{key}"), name));
    own.map(str::to_owned).into_iter().chain(below).collect()
}
