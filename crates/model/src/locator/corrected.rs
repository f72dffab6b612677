//! Notices a `path` that someone has corrected in a file, beside the `target` that was recorded for the old one.
//!
//! A recorded path says in XPath what a locator says, so each word that it quotes is somewhere in the target.

use super::{Element, Target};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// What a recorded path quotes to leave out hidden inputs, and to find rows.
const ADDED_TO_PATHS: [&str; 3] = ["hidden", "row", "listitem"];

/// All the texts in a value, with the names of its fields.
fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.keys().map(String::as_str).chain(fields.values().flat_map(texts)).collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) => Vec::new(),
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The texts between quotes in an XPath.
fn literals(mut path: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let start = path.find(['"', '\''])?;
        let (literal, rest) = path[start + 1..].split_once(&path[start..=start])?;
        path = rest;
        Some(literal)
    })
}

impl Element {
    pub fn has_corrected_path(&self) -> bool {
        let Some(print) = self.target.fingerprint.as_deref().filter(|_| self.target.shadow.is_none()) else {
            return false;
        };
        let mut quoted = literals(&self.path).flat_map(words).peekable();
        if quoted.peek().is_none() {
            return false;
        }
        let of_print =
            (&print.tag, &print.role, &print.input_type, &print.name, &print.attributes, &print.row, &print.context);
        let target = json!((&self.target.locators, of_print));
        let known: BTreeSet<&str> = texts(&target).into_iter().flat_map(words).chain(ADDED_TO_PATHS).collect();
        quoted.any(|word| !known.contains(word))
    }

    /// A corrected path alone says which element is meant.
    pub fn as_meant(self) -> Self {
        if !self.has_corrected_path() {
            return self;
        }
        Self { path: self.path, target: Target { frames: self.target.frames, ..Target::default() } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_corrected_if_it_quotes_what_the_target_does_not_have() {
        let locators = json!([{ "by": "role", "role": "button", "name": "It's \"Save\"" }, { "by": "position", "css": ["#form > button"] }]);
        let target = json!({ "locators": locators, "fingerprint": { "tag": "button", "after": "Cancel" } });
        let locators_left = |path: &str| {
            let element: Element = serde_json::from_value(json!({ "path": path, "target": target })).unwrap();
            element.as_meant().target.locators.len()
        };
        assert_eq!(
            [r#"//button[.=concat("It's ", '"', "Save")]"#, r#"//*[@id="form"]/button"#, "//a[\""].map(locators_left),
            [2; 3]
        );
        assert_eq!(["//button[.='Store']", r#"//button[.="Cancel"]"#].map(locators_left), [0; 2]);
        assert_eq!(["//button[.='Sav']", "//input[not(@type='hidden')]"].map(locators_left), [0, 2]);
    }
}
