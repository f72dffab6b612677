//! Text as Python source.

use super::quoting::{Quoting, escaped};
use super::script::starts_with_variable;
use super::uses::Uses;
use reenact_model::step::Assertion;

const QUOTING: Quoting = Quoting {
    string,
    variable: identifier,
    ends: ["f\"", "\""],
    text: f_string_text,
    placeholder: |name| format!("{{{}}}", identifier(name)),
    encoded: |name, uses| format!("{{{}({}, safe='')}}", uses.add("quote"), identifier(name)),
    base_url: |uses| format!("{{{}}}", uses.add("BASE_URL")),
};

/// Text as it stands in an f-string.
pub fn f_string_text(text: &str) -> String {
    escaped(text, '"').replace('{', "{{").replace('}', "}}")
}

pub fn string(text: &str) -> String {
    let quote = if text.contains('"') && !text.contains('\'') { '\'' } else { '"' };
    format!("{quote}{}{quote}", escaped(text, quote))
}

pub fn flag(value: bool) -> &'static str {
    if value { "True" } else { "False" }
}

/// The local that holds a variable. Names in capitals clash only with the file's constants.
pub fn identifier(name: &str) -> String {
    let taken = ["BASE_URL", "FOLDER", "TIMEOUT", "_"].contains(&name);
    if taken || name.contains(|c: char| c.is_ascii_lowercase()) { format!("{name}_variable") } else { name.to_owned() }
}

/// A step's value, with its variables.
pub fn value(template: &str) -> String {
    QUOTING.value(template)
}

pub fn address(template: &str, uses: &Uses) -> String {
    let address = QUOTING.address(template, uses);
    if starts_with_variable(template) { uses.call("absolute", &address) } else { address }
}

/// Whether the state that an assertion names is expected, or with `negated` the opposite.
pub fn state(assertion: &Assertion, negated: bool, uses: &Uses) -> String {
    match assertion.state() {
        Some(state) => flag(state != negated).to_owned(),
        None => format!("{}{}", if negated { "not " } else { "" }, uses.call("yes_or_no", &value(&assertion.text()))),
    }
}

pub fn fail(reason: &str, uses: &Uses) -> String {
    format!("{}.fail({})", uses.add("pytest"), string(reason))
}

pub fn sleep(seconds: f64, uses: &Uses) -> String {
    format!("{}.sleep({seconds})", uses.add("time"))
}

/// The path of an upload, given from the script's folder.
pub fn upload_path(path: &str, uses: &Uses) -> String {
    format!("{} / {}", uses.add("FOLDER"), string(path))
}
