//! Text as JavaScript or TypeScript source.

use super::Script;
use super::moves::Move;
use super::quoting::{Quoting, escaped};
use crate::point::Point;
use crate::step::Button;
use crate::{Action, Step};

const QUOTING: Quoting = Quoting {
    string,
    variable: identifier,
    ends: ["`", "`"],
    text: |text| escaped(text, '`').replace("${", "\\${"),
    placeholder: |name| format!("${{{}}}", identifier(name)),
    encoded: |name| format!("${{encodeURIComponent({})}}", identifier(name)),
    base_url: "${baseURL}",
};

pub fn string(text: &str) -> String {
    format!("'{}'", escaped(text, '\''))
}

/// The constant that holds a variable. Names in capitals clash with nothing that the file uses.
pub fn identifier(name: &str) -> String {
    if name.contains(|c: char| c.is_ascii_lowercase()) { format!("${name}") } else { name.to_owned() }
}

/// A step's value, with its variables.
pub fn value(template: &str) -> String {
    QUOTING.value(template)
}

pub fn address(template: &str) -> String {
    QUOTING.address(template)
}

pub fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}

/// `{ a: 1, b: 2 }`, or nothing if there are no fields.
pub fn object(fields: &[String]) -> String {
    if fields.is_empty() { String::new() } else { format!("{{ {} }}", fields.join(", ")) }
}

pub fn point(point: Point) -> String {
    format!("{{ x: {}, y: {} }}", point.x, point.y)
}

/// The option of a click that names its button, unless that is the left one.
pub fn button(button: Button) -> Option<String> {
    match button {
        Button::Left => None,
        Button::Middle => Some("button: 'middle'".to_owned()),
        Button::Right => Some("button: 'right'".to_owned()),
    }
}

/// The answers to a move's dialogs, as arguments: a prompt's text, or whether to accept.
pub fn answers(made: &Move) -> String {
    let answer = |step: &Step| match &step.action {
        Action::Dialog { accept: true, value: Some(text), .. } => Some(value(text)),
        Action::Dialog { accept, .. } => Some(accept.to_string()),
        _ => None,
    };
    made.steps().filter_map(answer).collect::<Vec<_>>().join(", ")
}

/// The test's metadata as comment lines.
pub fn heading(script: &Script<'_>) -> String {
    script.facts().into_iter().map(|(name, value)| format!("// {name}: {}\n", escaped(&value, '\\'))).collect()
}

/// The line that reads the base URL in Node.
pub fn base_url(script: &Script<'_>) -> String {
    format!("const baseURL = (process.env.BASE_URL ?? {}).replace(/\\/$/, '');", string(script.base_url()))
}

/// The lines that read the test's variables in Node. The file must define `required`.
pub fn variables(script: &Script<'_>) -> String {
    let read = |parameter: &super::script::Parameter<'_>| {
        let value = match parameter.default {
            Some(default) => format!("process.env.{} ?? {}", parameter.name, string(default)),
            None => format!("required({})", string(&parameter.name)),
        };
        format!("const {} = {value};\n", identifier(&parameter.name))
    };
    script.parameters().iter().map(read).collect()
}
