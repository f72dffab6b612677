//! Text as JavaScript or TypeScript source.

use super::Script;
use super::moves::ActionWithSignals;
use super::prelude::{joined, mentions};
use super::quoting::{Quoting, escaped};
use super::script::starts_with_variable;
use reenact_model::point::Point;
use reenact_model::step::{Assertion, Button, NO_WORDS, YES_WORDS};
use reenact_model::{Action, Step};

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
    let address = QUOTING.address(template);
    if starts_with_variable(template) { format!("absolute({address})") } else { address }
}

/// Whether the state that an assertion names is expected, or with `negated` the opposite.
pub fn state(check: &Assertion, negated: bool) -> String {
    match check.state() {
        Some(state) => (state != negated).to_string(),
        None => format!("{}yesOrNo({})", if negated { "!" } else { "" }, value(&check.text())),
    }
}

/// The functions that `address` and `state` call, if `code` has such a call. With `typed`, in TypeScript.
pub fn value_functions(code: &str, typed: bool) -> String {
    let [text, flag] = if typed { [": string", ": boolean"] } else { ["", ""] };
    let [yes, no] = [YES_WORDS, NO_WORDS].map(|words| list(words.into_iter().map(string)));
    let absolute = format!(
        r"function absolute(address{text}){text} {{
  return /^https?:\/\//i.test(address) ? address : `${{baseURL}}/${{address.replace(/^\//, '')}}`;
}}"
    );
    let yes_or_no = format!(
        r#"function yesOrNo(text{text}){flag} {{
  const word = text.trim().toLowerCase();
  if ({yes}.includes(word)) return true;
  if ({no}.includes(word)) return false;
  throw new Error(`The expected value "${{text}}" is neither yes nor no. Use true or false.`);
}}"#
    );
    let all = [("absolute(", absolute), ("yesOrNo(", yes_or_no)];
    joined(all.into_iter().filter(|(marker, _)| mentions(code, marker)).map(|(_, function)| function), "\n\n")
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
pub fn answers(made: &ActionWithSignals) -> String {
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
