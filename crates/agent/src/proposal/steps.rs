//! Reads the steps that an agent sends, which may leave out more than those of a test file.

use super::invalid;
use reenact_model::{Error, Step, Test, variable};
use reenact_protocol::outline::{FOCUS, REF_PREFIX};
use serde_json::Value;

/// Lets a `ref` stand for a path, and `<NAME>` for `{{NAME}}`.
pub(super) fn spell_out(step: &mut Value) {
    let Some(fields) = step.as_object_mut() else { return };
    if let Some(Value::String(reference)) = fields.shift_remove("ref") {
        fields.insert("path".into(), format!("{REF_PREFIX}{reference}").into());
    }
    if fields.get("action").is_some_and(|action| action == "navigate")
        && let Some(url) = fields.shift_remove("url")
    {
        fields.entry("path").or_insert(url);
    }
    for (name, inner) in fields.iter_mut() {
        match (name.as_str(), inner) {
            ("then" | "else" | "steps", Value::Array(steps)) => steps.iter_mut().for_each(spell_out),
            ("to" | "condition" | "while", inner) => spell_out(inner),
            _ => {}
        }
    }
    for value in
        fields.iter_mut().filter(|(name, _)| ["value", "expected"].contains(&name.as_str())).map(|(_, value)| value)
    {
        let name = value.as_str().and_then(|text| text.strip_prefix('<')?.strip_suffix('>'));
        if let Some(name) = name.filter(|name| variable::is_name(name) && !name.contains(char::is_lowercase)) {
            *value = variable::reference(name).into();
        }
    }
}

/// A command that names no element types at the focus, and checks a text in the whole page.
fn supply_element(step: &mut Value) {
    let Some(fields) = step
        .as_object_mut()
        .filter(|fields| ["path", "target"].iter().all(|name| fields.get(*name).is_none_or(Value::is_null)))
    else {
        return;
    };
    let is = |name: &str, value: &str| fields.get(name).is_some_and(|own| own == value);
    if is("action", "input") {
        fields.insert("path".into(), format!("{REF_PREFIX}{FOCUS}").into());
        fields.entry("typing").or_insert("caret".into());
    } else if is("action", "assert") && (is("assertionType", "contains") || !fields.contains_key("assertionType")) {
        fields.insert("path".into(), "//body".into());
        fields.entry("assertionType").or_insert("contains".into());
    }
}

/// The steps of a command, in the lowest format that holds them.
pub(super) fn commanded(steps: Vec<Value>) -> Result<Test, Error> {
    let (mut test, is_batch) = (Test::default(), steps.len() > 1);
    if steps.is_empty() || steps.len() > reenact_model::test::MAX_STEPS {
        return Err(invalid("Could not read steps: there must be from 1 to 10,000."));
    }
    test.details.format = 1;
    for (number, mut value) in (1..).zip(steps) {
        spell_out(&mut value);
        supply_element(&mut value);
        let has_options = ["timeout_ms", "optional"].iter().any(|name| !value[name].is_null());
        let format = if has_options || reenact_model::version::calls_for_format_2(&value) { 2 } else { 1 };
        test.details.format = test.details.format.max(format);
        let name = if is_batch { format!("Step {number}") } else { "The command".into() };
        let step = Step::read_in(value, format).map_err(|reason| invalid(format!("{name} is not valid: {reason}.")))?;
        reenact_model::test::check_nesting(&step)?;
        test.steps.push(step);
    }
    Ok(test)
}
