//! JSON Schemas of single tables of a scenario.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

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
