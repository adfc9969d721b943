//! The JSON Schema of scenario files, put together from every world and strategy that is linked.

use serde_json::{Value, json};

use super::common::{Common, Preamble};
use super::world::worlds;
use crate::registry::{Family, Registration};
use crate::schema::schema_of;

/// The schema of a scenario file, with keys and names in their usual spelling.
pub fn scenario_schema() -> Value {
    let mut properties = serde_json::Map::new();
    for schema in [schema_of::<Preamble>(), schema_of::<Common>()] {
        properties.extend(
            schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default(),
        );
    }
    properties["world"]["enum"] = worlds().iter().map(|world| world.name).collect();
    properties.extend(Family::ALL.map(|family| (family.key().into(), family_schema(family))));
    let worlds = worlds().into_iter().map(|world| {
        let mut own = Value::from((world.schema)());
        properties.keys().for_each(|common| own["properties"][common] = true.into());
        when("world", world.name, world.is_default, own)
    });
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A failsim scenario",
        "type": "object",
        "allOf": worlds.collect::<Value>(),
        "properties": properties,
    })
}

fn when(key: &str, name: &str, is_default: bool, then: Value) -> Value {
    let required = Vec::from_iter((!is_default).then_some(key));
    json!({ "if": { "type": "object", "properties": { key: { "const": name } }, "required": required }, "then": then })
}

fn family_schema(family: Family) -> Value {
    let strategies = family.strategies();
    let kind = |entry: &&Registration| json!({ "const": entry.about.name, "description": entry.about.summary });
    let kinds = json!({ "oneOf": strategies.iter().map(kind).collect::<Value>() });
    let options = |entry: &&Registration| {
        let mut options = Value::from(entry.schema());
        let per_watcher = options
            .get_mut("properties")
            .and_then(Value::as_object_mut)
            .filter(|_| entry.is_per_watcher);
        for (_, option) in per_watcher.into_iter().flatten() {
            let description = option.get("description").cloned().unwrap_or("".into());
            *option = json!({ "description": description, "anyOf": [option, { "type": "array", "items": option }] });
        }
        options["properties"]["kind"] = true.into();
        when("kind", entry.about.name, entry.is_default, options)
    };
    json!({
        "description": format!("The {family}: its kind, or a table with its kind and options."),
        "anyOf": [kinds, { "type": "object", "properties": { "kind": kinds } }],
        "allOf": strategies.iter().map(options).collect::<Value>(),
    })
}
