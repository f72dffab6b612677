//! Text as JavaScript or TypeScript source.

use super::Script;
use super::quoting::{Quoting, escaped};
use super::script::starts_with_variable;
use super::signals::ActionWithSignals;
use super::uses::Uses;
use super::writer::Writer;
use reenact_model::point::Point;
use reenact_model::step::{Assertion, Button};
use reenact_model::{Action, Step};

const QUOTING: Quoting = Quoting {
    string,
    variable: identifier,
    ends: ["`", "`"],
    text: template_text,
    placeholder: |name| format!("${{{}}}", identifier(name)),
    encoded: |name, _| format!("${{encodeURIComponent({})}}", identifier(name)),
    base_url: |uses| format!("${{{}}}", uses.add("baseURL")),
};

/// Text as it stands in a template literal.
pub fn template_text(text: &str) -> String {
    escaped(text, '`').replace("${", "\\${")
}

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

pub fn address(template: &str, uses: &Uses) -> String {
    let address = QUOTING.address(template, uses);
    if starts_with_variable(template) { uses.call("absolute", &address) } else { address }
}

/// Whether the state that an assertion names is expected, or with `negated` the opposite.
pub fn state(assertion: &Assertion, negated: bool, uses: &Uses) -> String {
    match assertion.state() {
        Some(state) => (state != negated).to_string(),
        None => format!("{}{}", if negated { "!" } else { "" }, uses.call("yesOrNo", &value(&assertion.text()))),
    }
}

/// Awaits the promises that there are, together. With a `receiver`, that constant gets the first one's value.
pub fn await_all(out: &mut Writer, receiver: Option<&str>, promises: impl IntoIterator<Item = Option<String>>) {
    match promises.into_iter().flatten().collect::<Vec<_>>().as_slice() {
        [] => {}
        [only] if receiver.is_none() => out.line(format!("await {only};")),
        promises => {
            let declaration = receiver.map(|name| format!("const [{name}] = ")).unwrap_or_default();
            out.line(format!("{declaration}await Promise.all(["));
            out.indented(|out| promises.iter().for_each(|promise| out.line(format!("{promise},"))));
            out.line("]);");
        }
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

/// The option of a click that names its button, unless that is the left one.
pub fn button(button: Button) -> Option<String> {
    match button {
        Button::Left => None,
        Button::Middle => Some("button: 'middle'".to_owned()),
        Button::Right => Some("button: 'right'".to_owned()),
    }
}

/// The answers to a step's dialogs, as arguments: a prompt's text, or whether to accept.
pub fn answers(group: &ActionWithSignals) -> String {
    let answer = |step: &Step| {
        let Action::Dialog { accept, value: text, .. } = &step.action else { return None };
        Some(text.as_deref().filter(|_| *accept).map_or_else(|| accept.to_string(), value))
    };
    group.steps().filter_map(answer).collect::<Vec<_>>().join(", ")
}

/// The test's metadata as comment lines.
pub fn heading(script: &Script<'_>) -> String {
    script.metadata().into_iter().map(|(name, value)| format!("// {name}: {}\n", escaped(&value, '\\'))).collect()
}

/// The line that reads the base URL in Node.
pub fn base_url(script: &Script<'_>) -> String {
    if !script.follows_base_url() {
        return format!("const baseURL = {};", string(script.base_url()));
    }
    format!("const baseURL = (process.env.BASE_URL ?? {}).replace(/\\/$/, '');", string(script.base_url()))
}

/// The lines that read the test's variables in Node.
pub fn variables(script: &Script<'_>, uses: &Uses) -> String {
    let read = |parameter: &super::script::Parameter<'_>| {
        let value = match parameter.default {
            Some(default) => format!("process.env.{} ?? {}", parameter.name, string(default)),
            None => uses.call("required", &string(&parameter.name)),
        };
        format!("const {} = {value};\n", identifier(&parameter.name))
    };
    script.parameters().iter().map(read).collect()
}
