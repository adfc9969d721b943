//! A Kubernetes object that no workload stands for.

use std::collections::BTreeMap;

use failsim_shell::{Place, Text, Word};
use serde_json::Value;

/// A custom resource, or a ConfigMap or Secret. It has no `Debug`, since it may hold secrets.
#[derive(Clone)]
pub struct Resource {
    /// Its `apiVersion`.
    pub api_version: String,
    /// Its `kind`.
    pub kind: String,
    /// Its `metadata.name`.
    pub name: String,
    /// Where it begins.
    pub place: Place,
    /// All of it.
    pub value: Value,
    /// Where each of its values stands, by JSON pointer.
    pub places: BTreeMap<String, Place>,
    /// The entries of a ConfigMap or Secret.
    pub files: BTreeMap<String, Text>,
    /// Whether a workload mounts it, or takes variables from it.
    pub is_mounted: bool,
}

impl Resource {
    /// The value at a JSON pointer, unless it is absent or null.
    pub fn at(&self, pointer: &str) -> Option<&Value> {
        self.value.pointer(pointer).filter(|value| !value.is_null())
    }

    /// Where the value at a JSON pointer stands, or else the nearest value that would hold it.
    pub fn place_of(&self, mut pointer: &str) -> &Place {
        loop {
            match (self.places.get(pointer), pointer.rsplit_once('/')) {
                (Some(place), _) => return place,
                (None, Some((outer, _))) => pointer = outer,
                (None, None) => return &self.place,
            }
        }
    }

    /// The string, number or boolean at a JSON pointer, as text.
    pub fn word(&self, pointer: &str) -> Option<Word> {
        let text = match self.at(pointer)? {
            Value::String(text) => text.clone(),
            Value::Array(_) | Value::Object(_) => return None,
            other => other.to_string(),
        };
        Some(Word { text, place: self.place_of(pointer).clone() })
    }

    /// The same for each item of the list at a JSON pointer.
    pub fn words(&self, pointer: &str) -> Vec<Word> {
        let length = self.at(pointer).and_then(Value::as_array).map_or(0, Vec::len);
        (0..length).filter_map(|index| self.word(&format!("{pointer}/{index}"))).collect()
    }
}
