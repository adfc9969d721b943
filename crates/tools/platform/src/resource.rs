//! A Kubernetes object that no workload stands for.

use std::collections::BTreeMap;

use failsim_shell::{Place, Text};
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
    /// Whether a workload mounts it.
    pub is_mounted: bool,
}
