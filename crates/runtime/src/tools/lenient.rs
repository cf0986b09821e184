//! Mends arguments whose meaning is plain, which saves a small model a round.

use serde_json::{Number, Value};

/// Brings `value` to the type that `schema` asks for, where only one reading is possible.
pub(super) fn mend(value: &mut Value, schema: &Value) {
    if let Some(mended) = retyped(value, schema) {
        *value = mended;
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| mend(item, &schema["items"])),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| mend(field, &schema["properties"][name])),
        _ => {}
    }
}

fn retyped(value: &Value, schema: &Value) -> Option<Value> {
    match (schema["type"].as_str()?, value) {
        ("number" | "integer" | "boolean" | "array", Value::String(text)) if text.trim().is_empty() => {
            Some(Value::Null)
        }
        ("number" | "integer", Value::String(text)) => {
            text.trim_matches([' ', '$', '€', '£', '¥']).parse::<Number>().ok().map(Value::Number)
        }
        ("boolean", Value::String(text)) => text.trim().to_lowercase().parse().ok().map(Value::Bool),
        ("array", Value::String(text)) if text.trim_start().starts_with('[') => serde_json::from_str(text).ok(),
        ("array", Value::String(text)) => {
            // Between phrases, a comma may be part of one item.
            let items: Vec<_> = text.split(',').map(str::trim).collect();
            (items.len() == 1 || items.iter().all(|item| !item.is_empty() && !item.contains(' '))).then(|| items.into())
        }
        ("string", Value::Number(number)) => Some(number.to_string().into()),
        ("string", Value::String(text)) => {
            let is_meant = |choice: &&Value| choice.as_str().is_some_and(|it| it.eq_ignore_ascii_case(text.trim()));
            schema["enum"].as_array()?.iter().find(is_meant).cloned()
        }
        _ => None,
    }
}
