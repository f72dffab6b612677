//! A type's JSON Schema in its plainest form: a model pays for every byte, and some clients take no `$ref`, `oneOf` or
//! list of types.

use reenact_model::json::Unknown;
use schemars::generate::SchemaSettings;
use schemars::transform::transform_subschemas;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

pub fn of<T: JsonSchema>() -> Unknown {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    simplify(&mut schema);
    std::mem::take(schema.ensure_object())
}

/// For an enum that is tagged by `action`: the names of each variant's fields.
pub fn variants<T: JsonSchema>() -> Vec<(String, Vec<String>)> {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    let fields = |variant: &Value| {
        let properties = variant["properties"].as_object()?;
        let names = properties.keys().filter(|name| *name != "action").cloned().collect();
        Some((properties.get("action")?["const"].as_str()?.to_owned(), names))
    };
    schema["oneOf"].as_array().into_iter().flatten().filter_map(fields).collect()
}

fn simplify(schema: &mut Schema) {
    transform_subschemas(&mut simplify, schema);
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|name, _| {
        !["$schema", "title", "format", "default", "minimum", "maximum", "additionalProperties"]
            .contains(&name.as_str())
    });
    if let Some(Value::String(description)) = keywords.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    remove_null(keywords);
    merge_variants(keywords);
}

/// An optional argument is left out, not given as null.
fn remove_null(keywords: &mut Unknown) {
    for (name, null) in [("type", json!("null")), ("enum", Value::Null), ("anyOf", json!({ "type": "null" }))] {
        if let Some(Value::Array(choices)) = keywords.get_mut(name) {
            choices.retain(|choice| *choice != null);
        }
    }
    if let Some([only]) = keywords.get("type").and_then(Value::as_array).map(Vec::as_slice) {
        keywords.insert("type".into(), only.clone());
    }
    if let Some([Value::Object(only)]) = keywords.get("anyOf").and_then(Value::as_array).cloned().as_deref() {
        keywords.shift_remove("anyOf");
        for (name, value) in only {
            keywords.entry(name).or_insert_with(|| value.clone());
        }
    }
}

/// An enum of names becomes a `oneOf` as soon as one of its variants has a doc comment.
fn merge_variants(keywords: &mut Unknown) {
    let Some(variants) = keywords.get("oneOf").and_then(Value::as_array) else { return };
    let names = |variant: &Value| match variant.get("const") {
        Some(name) => Some(vec![name.clone()]),
        None => variant["enum"].as_array().cloned(),
    };
    if let Some(names) = variants.iter().map(names).collect::<Option<Vec<_>>>() {
        keywords.shift_remove("oneOf");
        keywords.insert("type".into(), "string".into());
        keywords.insert("enum".into(), names.concat().into());
    }
}
