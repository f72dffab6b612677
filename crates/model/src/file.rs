//! The layout of a test's file, which is made to be read in a review: at most eight lines for a step.

use crate::json::Unknown;
use crate::step::SENTENCE_FIELD;
use crate::{Step, Test, sentence};
use serde_json::{Value, json};

const INDENT: &str = "  ";
/// The fields of a step that hold other steps.
const BLOCKS: [&str; 3] = ["then", "else", "steps"];

fn field(name: &str, value: &str) -> String {
    format!("{}: {value}", Value::from(name))
}

fn fields_inline<'a>(fields: impl IntoIterator<Item = (&'a String, &'a Value)>) -> String {
    fields.into_iter().map(|(name, value)| field(name, &inline(value))).collect::<Vec<_>>().join(", ")
}

fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) if !fields.is_empty() => format!("{{ {} }}", fields_inline(fields)),
        other => other.to_string(),
    }
}

/// Entries on lines of their own, between brackets.
fn block(open: char, entries: impl IntoIterator<Item = String>, close: char) -> String {
    let entries: Vec<String> = entries.into_iter().filter(|entry| !entry.is_empty()).collect();
    if entries.is_empty() {
        return format!("{open}{close}");
    }
    format!("{open}\n{INDENT}{}\n{close}", entries.join(",\n").replace('\n', &format!("\n{INDENT}")))
}

/// The frames and the first locator on one line, and what is only for healing on the next.
fn target(mut fields: Unknown) -> String {
    let Some(Value::Array(locators)) = fields.shift_remove("locators") else { return inline(&fields.into()) };
    let healing: Unknown =
        ["fingerprint", "alternatives"].iter().filter_map(|name| fields.shift_remove_entry(*name)).collect();
    let start = if fields.is_empty() { String::new() } else { fields_inline(&fields) + ", " };
    let (first, others) = locators.split_at(locators.len().min(1));
    let [first, others] = [first, others].map(|some| some.iter().map(inline).collect::<Vec<_>>().join(", "));
    let rest = match (others.is_empty(), fields_inline(&healing)) {
        (true, healing) if healing.is_empty() => "]".to_owned(),
        (true, healing) => format!("],\n{INDENT}{healing}"),
        (false, healing) if healing.is_empty() => format!(",\n{INDENT}{others}]"),
        (false, healing) => format!(",\n{INDENT}{others}], {healing}"),
    };
    format!("{{ {start}\"locators\": [{first}{rest} }}")
}

/// `fields` are those of `step`, or of the closing assertion that it stands for.
fn step_entry(step: &Step, fields: Value) -> String {
    let Value::Object(mut fields) = fields else { return String::new() };
    let holds = step.action.blocks();
    let blocks: Vec<String> = holds
        .iter()
        .zip(if holds.len() == 1 { &BLOCKS[2..] } else { &BLOCKS[..2] })
        .filter_map(|((_, held), name)| fields.shift_remove(*name).map(|_| field(name, &steps(held))))
        .collect();
    let mut take =
        |names: &[&str]| names.iter().filter_map(|name| fields.shift_remove_entry(*name)).collect::<Unknown>();
    let (paths, effect) = (take(&["path", "to", "condition", "while"]), take(&["effect"]));
    let target = match fields.shift_remove("target") {
        Some(Value::Object(own)) => field("target", &target(own)),
        _ => String::new(),
    };
    let says = field(SENTENCE_FIELD, &Value::from(sentence::step(step).to_string()).to_string());
    let lines = [says, fields_inline(&fields), fields_inline(&paths), fields_inline(&effect), target];
    block('{', lines.into_iter().chain(blocks), '}')
}

fn steps(steps: &[Step]) -> String {
    block('[', steps.iter().map(|step| step_entry(step, json!(step))), ']')
}

pub fn write(test: &Test) -> String {
    let (details, Value::Object(mut fields)) = (&test.details, json!(test.details)) else { return String::new() };
    let mut take = |name: &str, is_own: bool, write: &dyn Fn() -> String| {
        is_own.then(|| fields.shift_remove(name)).flatten().map(|_| field(name, &write())).unwrap_or_default()
    };
    let handler = |handler: &crate::test::Handler| {
        let says = Value::from(sentence::handler(handler).to_string()).to_string();
        let entries = [
            field(SENTENCE_FIELD, &says),
            field("when", &inline(&json!(handler.when))),
            field("steps", &steps(&handler.steps)),
        ];
        block('{', entries, '}')
    };
    let closing = |assertion: &crate::test::ClosingAssertion| step_entry(&assertion.as_step(), json!(assertion));
    let played = [
        take("handlers", !details.handlers.is_empty(), &|| block('[', details.handlers.iter().map(handler), ']')),
        take("setup", !details.setup.is_empty(), &|| steps(&details.setup)),
        field("steps", &steps(&test.steps)),
        take("assertions", true, &|| block('[', details.assertions.iter().map(closing), ']')),
        take("teardown", !details.teardown.is_empty(), &|| steps(&details.teardown)),
    ];
    let detail = |(name, value): (&String, &Value)| match value {
        Value::Object(entries) if name == "variables" || name == "resources" => {
            field(name, &block('{', entries.iter().map(|entry| fields_inline([entry])), '}'))
        }
        Value::Array(requests) if name == "traffic" => field(name, &block('[', requests.iter().map(inline), ']')),
        other => field(name, &inline(other)),
    };
    block('{', fields.iter().map(detail).chain(played), '}') + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_takes_eight_lines_with_its_sentence_first_and_healing_apart() {
        let locators = json!([{ "by": "role", "role": "button", "name": "Save" }, { "by": "css", "css": ".save" }]);
        let step = json!({ "action": "click", "path": "//button", "leads_to": "/done", "effect": [{ "fact": "loads" }],
            "target": { "locators": locators, "fingerprint": { "tag": "button", "name": "Save" } } });
        let test = Test::read(json!({ "steps": [step] })).unwrap();
        let file = test.to_file();
        let lines: Vec<&str> =
            file.lines().skip_while(|line| !line.contains("\"steps\"")).skip(1).map(str::trim).collect();
        assert_eq!((lines[1], lines[7]), (r#""x-sentence": "Click \"Save\"","#, "}"));
        assert!(
            lines[5].ends_with(r#""name": "Save" },"#)
                && lines[6].contains(".save")
                && lines[6].contains("fingerprint")
        );
        assert_eq!(Test::read(file.into()).unwrap(), test);
    }
}
