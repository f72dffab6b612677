//! Reading JSON from outside: encodings, limits, and errors that name the field at fault.

use crate::{Code, Error};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub const MAX_DEPTH: usize = 64;
pub const MAX_FILE_BYTES: usize = 64 * 1024 * 1024;

/// Fields that this version does not know, kept so that saving a file loses nothing.
pub type Unknown = serde_json::Map<String, Value>;

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Parses text within the limits on size and nesting. Bad syntax is reported under `code`.
pub fn parse(text: &str, code: Code) -> Result<Value, Error> {
    if text.len() > MAX_FILE_BYTES {
        return Err(Error::new(Code::LimitExceeded, "This is larger than the limit of 64 MiB."));
    }
    let text = text.trim_start_matches('\u{feff}');
    match serde_json::from_str(text) {
        Ok(value) if depth(&value) > MAX_DEPTH => Err(too_deep()),
        Ok(value) => Ok(value),
        Err(error) if error.to_string().starts_with("recursion limit") => Err(too_deep()),
        Err(error) => Err(Error::new(code, format!("This is not valid JSON: {error}.{}", hint(text, &error)))),
    }
}

/// Names what people put into JSON by hand, where the parser says only what it expected.
fn hint(text: &str, error: &serde_json::Error) -> &'static str {
    if error.is_eof() {
        return if text.trim().is_empty() { " It is empty." } else { "" };
    }
    let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
    match line.get(error.column().saturating_sub(1)..).and_then(|rest| rest.chars().next()) {
        Some('/' | '#') => " JSON cannot have comments.",
        Some('`') => " Remove the Markdown fence around it.",
        Some('\'' | '“' | '”') => " Text goes in straight double quotes.",
        _ => "",
    }
}

pub fn too_deep() -> Error {
    Error::new(Code::LimitExceeded, format!("The JSON nests deeper than the limit of {MAX_DEPTH}."))
}

pub fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// A string's own text, and any other value as JSON.
pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Every string in a value, apart from the names of fields.
pub fn strings_mut(value: &mut Value) -> Vec<&mut String> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter_mut().flat_map(strings_mut).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(strings_mut).collect(),
        _ => Vec::new(),
    }
}

/// Gives a value its type, or says where it does not fit.
pub fn typed<T: DeserializeOwned>(value: Value, code: Code) -> Result<T, Error> {
    serde_path_to_error::deserialize(value).map_err(|error| match error.path().to_string().as_str() {
        "." => Error::new(code, format!("Could not read this: {}.", error.inner())),
        path => Error::new(code, format!("Could not read {path}: {}.", error.inner())),
    })
}

/// Gives an object with a `tag` its type. Serde loses the name of the field at fault in those, so it is found as the
/// one without which the complaint is another.
pub fn tagged<T: DeserializeOwned>(value: Value, tag: &str) -> Result<T, String> {
    let complaint = match T::deserialize(&value) {
        Ok(typed) => return Ok(typed),
        Err(error) => error.to_string(),
    };
    let fields = value.as_object().filter(|fields| fields.len() <= 64 && !complaint.starts_with("missing field"));
    let is_at_fault = |name: &&String| {
        let others = fields
            .into_iter()
            .flatten()
            .filter(|(other, _)| other != name)
            .map(|(name, value)| (name.clone(), value.clone()));
        T::deserialize(others.collect::<Value>()).err().is_none_or(|error| error.to_string() != complaint)
    };
    let named =
        fields.map(|fields| fields.keys().filter(|name| *name != tag).find(is_at_fault).map_or(tag, String::as_str));
    let complaint = crate::text::shorten(&complaint, 400);
    Err(named.map_or_else(|| complaint.clone(), |name| format!("{name}: {complaint}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_syntax_error_names_what_was_typed_there() {
        let faults = [
            (" \n", "It is empty."),
            ("{\r\n  // Log in\r\n}", "cannot have comments."),
            ("```json\n{}\n```", "fence around it."),
            ("{\"é\": “b”}", "straight double quotes."),
            ("[1,]", "line 1 column 4."),
        ];
        for (text, ending) in faults {
            let message = parse(text, Code::InvalidTest).unwrap_err().message;
            assert!(message.ends_with(ending), "{message}");
        }
    }

    #[test]
    fn nesting_stops_at_the_limit() {
        let nested = |levels: usize| parse(&("[".repeat(levels) + &"]".repeat(levels)), Code::InvalidTest);
        assert!(nested(64).is_ok());
        assert_eq!(nested(65).unwrap_err().code, Code::LimitExceeded);
        assert_eq!(nested(100_000).unwrap_err().code, Code::LimitExceeded);
    }
}
