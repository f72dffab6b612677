//! Text as JavaScript or TypeScript source.

use super::Script;
use super::script::is_absolute;
use crate::step::Point;
use crate::variable::{self, Part};
use std::fmt::Write;

fn escaped(text: &str, quote: char) -> String {
    let mut result = String::new();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\n' => result += "\\n",
            '\t' => result += "\\t",
            '$' if quote == '`' && chars.peek() == Some(&'{') => result += "\\$",
            c if c == quote || c == '\\' => result.extend(['\\', c]),
            c if super::writer::is_unseen(c) => {
                _ = write!(result, "\\u{:04x}", u32::from(c));
            }
            c => result.push(c),
        }
    }
    result
}

pub fn string(text: &str) -> String {
    format!("'{}'", escaped(text, '\''))
}

/// The constant that holds a variable. Names in capitals clash with nothing that the file uses.
pub fn identifier(name: &str) -> String {
    if name.contains(|c: char| c.is_ascii_lowercase()) { format!("${name}") } else { name.to_owned() }
}

fn interpolated(prefix: &str, parts: &[Part], is_address: bool) -> String {
    let mut body = prefix.to_owned();
    for part in parts {
        match part {
            Part::Text(text) => body += &escaped(text, '`'),
            Part::Variable(name) if is_address && body.contains('?') => {
                _ = write!(body, "${{encodeURIComponent({})}}", identifier(name));
            }
            Part::Variable(name) => _ = write!(body, "${{{}}}", identifier(name)),
        }
    }
    format!("`{body}`")
}

/// A step's value, with its variables.
pub fn value(template: &str) -> String {
    match variable::parts(template).as_slice() {
        [] => string(""),
        [Part::Text(text)] => string(text),
        [Part::Variable(name)] => identifier(name),
        parts => interpolated("", parts, false),
    }
}

pub fn address(template: &str) -> String {
    let parts = variable::parts(template);
    match parts.as_slice() {
        [_] if is_absolute(template) => value(template),
        _ if is_absolute(template) => interpolated("", &parts, true),
        _ => interpolated(if template.starts_with('/') { "${baseURL}" } else { "${baseURL}/" }, &parts, true),
    }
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
