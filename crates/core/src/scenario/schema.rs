//! The JSON Schema of scenario files, put together from every world and strategy that is linked.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use super::{Common, Preamble, worlds};
use crate::strategy::{Family, Registration};

/// Stands in a schema for a size: a number of bytes, or a text such as `"100MB"`.
#[derive(JsonSchema)]
#[schemars(extend("type" = ["string", "integer"]), description = "")]
pub struct Size;

/// The schema of some keys, whole in itself.
pub fn schema_of<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::draft07().with(|settings| {
        (settings.inline_subschemas, settings.meta_schema) = (true, None);
    });
    let mut schema = settings
        .with_transform(RecursiveTransform(as_toml))
        .into_generator()
        .into_root_schema_for::<T>();
    schema.remove("title");
    schema
}

/// TOML has no null, and a lone value may stand for a list of one.
fn as_toml(schema: &mut Schema) {
    if schema.get("default") == Some(&Value::Null) {
        schema.remove("default");
    }
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|kind| kind != "null");
    }
    let is_list = |kind: &Value| *kind == "array" || *kind == json!(["array"]);
    if schema.get("type").is_some_and(is_list)
        && let Some(mut item) =
            schema.get("items").and_then(|item| Schema::try_from(item.clone()).ok())
    {
        as_toml(&mut item);
        schema.remove("type");
        schema.insert("if".into(), json!({ "type": "array" }));
        schema.insert("else".into(), item.into());
    }
}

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
        when("world", world.name, world.name == crate::cluster::NAME, own)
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
