//! `{{NAME}}` in a step's values. Before `{{`, a backslash makes it text and two backslashes are one.

pub mod builtin;
pub mod generalise;
mod naming;
pub mod spelling;
pub mod stand_in;

pub use naming::{name_clash, name_clashes, suggest_name, unused_name};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a test says about one of its variables.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Variable {
    /// Used when no value is given. A secret has none. In format 2 it may hold built-in variables.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    #[serde(skip_serializing_if = "crate::json::is_default")]
    pub secret: bool,
    /// The one origin on which a secret is typed, if that is not the base URL's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    #[serde(flatten)]
    pub unknown: crate::json::Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Text(String),
    Variable(String),
}

/// Names are also those of environment variables, so they keep to ASCII letters, digits and `_`.
pub fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub fn reference(name: &str) -> String {
    format!("{{{{{name}}}}}")
}

fn trailing_backslashes(text: &str) -> usize {
    text.len() - text.trim_end_matches('\\').len()
}

/// The name that a text starts with, if that is a variable's or a built-in one's.
fn leading_name(text: &str) -> Option<&str> {
    if text.starts_with('$') {
        return text.split(['{', '}', '\\', '\n']).next().filter(|name| name[1..].starts_with(char::is_alphabetic));
    }
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().filter(|name| is_name(name))
}

/// Splits a value into text and variables, built-in ones included.
pub fn parts(template: &str) -> Vec<Part> {
    let (mut parts, mut text, mut rest) = (Vec::new(), String::new(), template);
    while let Some((before, after)) = rest.split_once("{{") {
        let backslashes = trailing_backslashes(before);
        text.push_str(&before[..before.len() - backslashes.div_ceil(2)]);
        rest = after;
        // In "{{{NAME}}}" the first brace is text.
        let named = after.trim_start_matches('{');
        let name = leading_name(named).unwrap_or_default();
        let braces = &after[..after.len() - named.len()];
        match named[name.len()..].strip_prefix("}}").filter(|_| !name.is_empty()) {
            _ if !backslashes.is_multiple_of(2) => text.push_str("{{"),
            Some(tail) => {
                text.push_str(braces);
                parts.extend((!text.is_empty()).then(|| Part::Text(std::mem::take(&mut text))));
                parts.push(Part::Variable(name.to_owned()));
                rest = tail;
            }
            None => {
                text.extend(["{{", braces]);
                rest = named;
            }
        }
    }
    text.push_str(rest);
    parts.extend((!text.is_empty()).then_some(Part::Text(text)));
    parts
}

/// Writes text as a value that holds no variable, whatever it looks like.
pub fn escape(text: &str) -> String {
    let mut pieces = text.split("{{");
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        result += &"\\".repeat(trailing_backslashes(&result) + 1);
        result += "{{";
        result += piece;
    }
    result
}

/// The reverse of `parts`.
pub fn join(parts: &[Part]) -> String {
    let (mut result, mut run) = (String::new(), String::new());
    for part in parts {
        match part {
            // Two texts in a row are escaped as one, or braces at their border would pair up.
            Part::Text(text) => run += text,
            Part::Variable(name) => {
                result += &escape(&std::mem::take(&mut run));
                // A lone brace joins the variable's own, so backslashes before it count as before those.
                let at = result.strip_suffix('{').unwrap_or(&result).len();
                result.insert_str(at, &"\\".repeat(trailing_backslashes(&result[..at])));
                result += &reference(name);
            }
        }
    }
    result + &escape(&run)
}

/// The variables in a value, without the built-in ones.
pub fn names(template: &str) -> Vec<String> {
    all_names(template).into_iter().filter(|name| is_name(name)).collect()
}

pub fn all_names(template: &str) -> Vec<String> {
    let name = |part| if let Part::Variable(name) = part { Some(name) } else { None };
    parts(template).into_iter().filter_map(name).collect()
}

/// The text of a value, in which any variable stays as it is written.
pub fn unescape(template: &str) -> String {
    fill(template, |name, _| reference(name))
}

/// The name of the variable that is all of a value.
pub fn sole_name(template: &str) -> Option<String> {
    if let [Part::Variable(name)] = parts(template).as_slice() { Some(name.clone()) } else { None }
}

/// The value with text in place of the variables that `is_text` picks, as they are written.
pub fn as_text(template: &str, is_text: impl Fn(&str) -> bool) -> String {
    if !all_names(template).iter().any(|name| is_text(name)) {
        return template.to_owned();
    }
    let part = |part| match part {
        Part::Variable(name) if is_text(&name) => Part::Text(reference(&name)),
        other => other,
    };
    join(&parts(template).into_iter().map(part).collect::<Vec<_>>())
}

/// The text with each variable replaced by what `value_of` says, given its name and the text before it.
pub fn fill(template: &str, mut value_of: impl FnMut(&str, &str) -> String) -> String {
    parts(template).into_iter().fold(String::new(), |before, part| match part {
        Part::Text(text) => before + &text,
        Part::Variable(name) => {
            let value = value_of(&name, &before);
            before + &value
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn filled(template: &str) -> String {
        fill(template, |name, _| format!("<{name}>"))
    }

    #[test]
    fn only_unescaped_names_are_variables() {
        assert_eq!(filled("a {{B}} c"), "a <B> c");
        assert_eq!(filled(r"\{{B}} {{ B }} {{1}} C:\dir"), r"{{B}} {{ B }} {{1}} C:\dir");
        assert_eq!(filled(r"DOMAIN\\{{USER}} {{{A}}}"), r"DOMAIN\<USER> {<A>}");
        assert_eq!(escape("{{y}}"), r"\{{y}}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None,
            ..Default::default() })]

        #[test]
        fn escaped_text_stays_text(text in r"[\\{}A é]{0,14}") {
            prop_assert_eq!(filled(&escape(&text)), text);
        }

        #[test]
        fn a_variable_survives_any_text_around_it(before in r"[\\{}A]{0,6}", after in r"[\\{}A]{0,6}") {
            let parts = [Part::Text(before.clone()), Part::Variable("V".into()), Part::Text(after.clone())];
            prop_assert_eq!(filled(&join(&parts)), format!("{before}<V>{after}"));
        }
    }
}
