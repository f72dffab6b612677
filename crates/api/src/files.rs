//! Reads the tests in a file of any kind that Reenact knows.

use reenact_agent::proposal::{self, Request};
use reenact_import::Imported;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error};
use serde_json::Value;

/// Takes an object, or a string that holds the text of a file.
pub fn read(value: Value) -> Result<Imported, Error> {
    let content = reenact_import::content(value)?;
    let is_plan = content["steps"].is_array() && (content["type"] == "plan" || content["type"] == "suggestion");
    if is_plan { read_plan(content) } else { reenact_import::read_recording(content) }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidTest, message)
}

/// Goes through the reader of messages, so that a file means what it would have meant on the wire.
fn read_plan(mut message: Value) -> Result<Imported, Error> {
    let explanation = message["explain"].as_str().or(message["meta"]["explain"].as_str()).map(str::to_owned);
    let untitled = !message["title"].is_string();
    // A file needs no id, and does not go stale.
    (message["id"], message["time"]) = ("file".into(), Value::Null);
    let request = proposal::read(message.to_string().as_bytes(), false, Timestamp::EPOCH).map_err(|malformed| {
        if malformed.error.code == Code::InvalidRequest { invalid(malformed.error.message) } else { malformed.error }
    })?;
    let no_plan = || invalid("This message holds no plan.");
    let Request::Propose(proposal) = request else { return Err(no_plan()) };
    let mut test = proposal.play().ok_or_else(no_plan)?.test.clone();
    let details = &mut test.details;
    if let Some(explanation) = explanation {
        if untitled {
            details.take_title_from(&explanation);
        }
        details.intent.get_or_insert(explanation);
    }
    reenact_import::from_plan(test, &proposal.values)
}

#[cfg(test)]
mod tests {
    use super::*;
    use reenact_model::Test;
    use serde_json::json;

    const PLAN: &str = include_str!("../../../fixtures/import/shop.plan.json");

    fn values(test: &Test) -> Vec<String> {
        test.steps.clone().iter_mut().flat_map(|step| step.templates_mut()).map(|value| value.clone()).collect()
    }

    #[test]
    fn a_plan_has_its_placeholders_as_variables_and_a_test_file_keeps_them_as_text() {
        let test = read(PLAN.into()).unwrap().tests.remove(0);
        assert_eq!(values(&test), ["/shop", "{{USER_NAME}}", "{{PASSWORD}}"]);
        assert_eq!(test.details.variables["USER_NAME"].default.as_deref(), Some("kim"));
        assert_eq!(test.details.title, "Log in to the shop");
        let own = json!({ "steps": [{ "action": "input", "path": "//input[@id='password']", "value": "<PASSWORD>" }] });
        assert_eq!(values(&read(own).unwrap().tests[0]), ["<PASSWORD>"]);
    }

    #[test]
    fn a_plan_is_read_without_its_password_however_it_was_saved() {
        let imported = read(format!("\u{feff}{}", PLAN.replace('\n', "\r\n")).into()).unwrap();
        assert!(!format!("{imported:?}").contains("plum-"));
        assert_eq!(Test::read(imported.tests[0].to_file().into()).unwrap(), imported.tests[0]);
    }

    #[test]
    fn a_plan_with_any_field_spoiled_is_refused_or_has_valid_steps() {
        let whole: Value = serde_json::from_str(PLAN).unwrap();
        let steps = whole["steps"].as_array().unwrap().iter().enumerate();
        let in_steps = steps
            .flat_map(|(at, step)| step.as_object().unwrap().keys().map(move |name| format!("/steps/{at}/{name}")));
        for pointer in whole.as_object().unwrap().keys().map(|name| format!("/{name}")).chain(in_steps) {
            for odd in [json!(null), json!(""), json!("é=${é}[/"), json!(-1), json!([[]])] {
                let mut spoiled = whole.clone();
                *spoiled.pointer_mut(&pointer).unwrap() = odd;
                let steps = read(spoiled).into_iter().flat_map(|imported| imported.tests).flat_map(|test| test.steps);
                steps.for_each(|step| assert_eq!(step.check(), Ok(()), "{pointer}"));
            }
        }
    }

    #[test]
    fn a_fault_in_a_plan_names_its_step() {
        let message = |file| read(file).unwrap_err().message;
        assert!(message(json!({ "type": "plan", "steps": [{ "action": "click" }] })).contains("Step 1 is not valid"));
    }

    #[test]
    fn nothing_is_taken_that_would_nest_too_deep_to_open_once_it_is_saved() {
        let command = |note: Value| {
            let message = json!({ "type": "command", "id": "1", "command": { "action": "back", "note": note } });
            match proposal::read(message.to_string().as_bytes(), false, Timestamp::EPOCH)
                .map_err(|malformed| malformed.error)?
            {
                Request::Propose(proposal) => Ok(proposal.play().unwrap().test.clone()),
                other => panic!("{other:?}"),
            }
        };
        let imported = |file: Value| read(file).map(|mut imported| imported.tests.remove(0));
        let roads: [(&dyn Fn(Value) -> _, usize); 4] = [
            (&|note| Test::read(json!({ "steps": [{ "action": "back", "note": note }] })), 61),
            (&command, 61),
            (&|note| imported(json!({ "steps": [{ "type": "customStep", "note": note }] })), 60),
            (&|note| imported(json!({ "tests": [{ "commands": [{ "command": "fly", "note": note }] }] })), 60),
        ];
        let nested = |levels| (0..levels).fold(Value::Null, |inner, _| json!([inner]));
        for (read, most) in roads {
            assert!(Test::read(read(nested(most)).unwrap().to_file().into()).is_ok());
            assert_eq!(read(nested(most + 1)).unwrap_err().code, Code::LimitExceeded);
        }
    }
}
