//! Reads a test from outside, and says what keeps it from being played.

use super::{Details, FORMAT, MAX_STEPS, Test, is_blank};
use crate::chaos::ChaosConfig;
use crate::emulation::Emulation;
use crate::json::{self, Unknown};
use crate::place::{List, Place};
use crate::step::SENTENCE_FIELD;
use crate::{Code, Error, Step, variable, version};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

impl<'de> Deserialize<'de> for Details {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::read(Value::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

impl<'de> Deserialize<'de> for Test {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::typed(Value::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

/// The fields of `Details` as they are, whatever its format.
#[derive(Deserialize)]
struct AnyFormat(#[serde(with = "Details")] Details);

/// Refuses what a later version of Reenact wrote, before its other fields can give a puzzling error.
pub fn check_format(format: Option<&Value>) -> Result<(), Error> {
    match format.and_then(Value::as_u64) {
        Some(found) if found > u64::from(FORMAT) => Err(Error::new(
            Code::NewerFormat,
            format!("This is in format {found}, and this Reenact reads up to format {FORMAT}. Update Reenact."),
        )),
        _ => Ok(()),
    }
}

pub fn too_many_steps() -> Error {
    Error::new(Code::LimitExceeded, "A test holds at most 10,000 steps. Split it in two.")
}

/// Refuses a step that would nest too deep once it is in a test's file, which could then not be opened.
pub fn check_nesting(step: &Step) -> Result<(), Error> {
    if json::depth(&serde_json::json!({ "steps": [step] })) > json::MAX_DEPTH { Err(json::too_deep()) } else { Ok(()) }
}

/// The value with 2 for each 2.0, if it has any. Only what is typed or expected keeps its spelling.
fn with_whole_numbers(value: &Value) -> Option<Value> {
    fn whole(value: &Value) -> Option<i64> {
        value.as_f64().filter(|number| value.is_f64() && *number as i64 as f64 == *number).map(|number| number as i64)
    }
    fn has_any(value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().any(has_any),
            Value::Object(fields) => fields.values().any(has_any),
            _ => whole(value).is_some(),
        }
    }
    fn respell((name, value): (&String, &Value)) -> (String, Value) {
        let is_text = ["value", "expected", "arguments", "body", "with", "each"].contains(&name.as_str());
        (name.clone(), if is_text { value.clone() } else { respelled(value) })
    }
    fn respelled(value: &Value) -> Value {
        match value {
            Value::Array(items) => items.iter().map(respelled).collect(),
            Value::Object(fields) => fields.iter().map(respell).collect(),
            _ => whole(value).map_or_else(|| value.clone(), Value::from),
        }
    }
    has_any(value).then(|| respelled(value))
}

/// Python and spreadsheets write a count as 2.0, which the schema allows and serde does not.
pub(crate) fn leniently<T, E>(value: Value, read: impl Fn(Value) -> Result<T, E>) -> Result<T, E> {
    let respelled = with_whole_numbers(&value);
    read(value).or_else(|error| respelled.map_or(Err(error), read))
}

fn invalid(message: String) -> Error {
    Error::new(Code::InvalidTest, message)
}

fn invalid_step(place: &Place, reason: &str) -> Error {
    invalid(format!("{place} is not valid: {reason}."))
}

fn read_steps(list: List, steps: Vec<Value>, format: u32) -> Result<Vec<Step>, Error> {
    let read = |(at, step): (usize, Value)| {
        leniently(step, |step| version::read_step(step, format))
            .map_err(|why| invalid_step(&Place::new(list, at), &why))
    };
    steps.into_iter().enumerate().map(read).collect()
}

impl Test {
    /// Reads a test from outside: an object, or a string that holds the text of a file.
    pub fn read(value: Value) -> Result<Self, Error> {
        let mut value = if let Value::String(text) = value { json::parse(&text, Code::InvalidTest)? } else { value };
        check_format(value.get("format"))?;
        // Saving can add a level, where it spells out what the file left to a default.
        let may_not_fit = json::depth(&value) >= json::MAX_DEPTH;
        let listed = ["steps", "assertions", "setup", "teardown"].map(|list| value[list].as_array());
        let is_later = listed.into_iter().flatten().flatten().any(version::calls_for_format_2);
        if let Some(fields) = value.as_object_mut() {
            fields.retain(|name, title| name != "title" || !(title.is_null() || title.as_str().is_some_and(is_blank)));
            fields.entry("format").or_insert(if is_later { 2 } else { 1 }.into());
        }
        let mut test = Self::typed(value)?;
        test.check()?;
        if test.details.format > 1 {
            test.give_ids();
        }
        if may_not_fit && json::depth(&serde_json::json!(test)) > json::MAX_DEPTH {
            return Err(json::too_deep());
        }
        Ok(test)
    }

    fn typed(mut value: Value) -> Result<Self, Error> {
        let Some(Value::Array(steps)) = value.as_object_mut().and_then(|fields| fields.shift_remove("steps")) else {
            return Err(invalid("This is not a Reenact test: it has no list of steps.".into()));
        };
        if steps.len() > MAX_STEPS {
            return Err(too_many_steps());
        }
        let details = leniently(value, Details::read)?;
        Ok(Self { steps: read_steps(List::Steps, steps, details.format)?, details })
    }

    /// Says what keeps it, or a flow in it, from being played.
    pub fn check(&self) -> Result<(), Error> {
        check_format(Some(&self.details.format.into()))?;
        if self.placed_steps().len() > MAX_STEPS {
            return Err(too_many_steps());
        }
        check_steps(List::Steps, &self.steps, self.details.format)?;
        self.details.check()?;
        self.details
            .flows
            .iter()
            .try_for_each(|(name, flow)| flow.check().map_err(|error| crate::flow::within(name, &error)))
    }
}

fn check_steps(list: List, steps: &[Step], format: u32) -> Result<(), Error> {
    let check =
        |(at, step): (usize, &Step)| step.check_in(format).map_err(|why| invalid_step(&Place::new(list, at), &why));
    steps.iter().enumerate().try_for_each(check)
}

impl Details {
    fn read(mut value: Value) -> Result<Self, Error> {
        let is_format_1 = value["format"].as_f64().is_none_or(|format| format < 2.0);
        let (mut later, mut in_assertions) = (Unknown::new(), Vec::new());
        if is_format_1 {
            later = version::take_fields(&mut value, &version::TEST_FIELDS);
            for (number, assertion) in
                (1..).zip(value.get_mut("assertions").and_then(Value::as_array_mut).into_iter().flatten())
            {
                let taken = version::take_later_fields(assertion);
                in_assertions.push(taken.map_err(|why| invalid(format!("Assertion {number} is not valid: {why}.")))?);
            }
        }
        // These are read first for their errors, which name the step.
        let handlers = value["handlers"].as_array().into_iter().flatten().enumerate();
        let lists = [(List::Setup, &value["setup"]), (List::Teardown, &value["teardown"])];
        for (list, steps) in
            lists.into_iter().chain(handlers.map(|(at, handler)| (List::Handler(at), &handler["steps"])))
        {
            read_steps(list, steps.as_array().cloned().unwrap_or_default(), 2)?;
        }
        let AnyFormat(mut details) = json::typed(value, Code::InvalidTest)?;
        details.unknown.extend(later);
        for assertion in &mut details.assertions {
            assertion.unknown.shift_remove(SENTENCE_FIELD);
        }
        details.assertions.iter_mut().zip(in_assertions).for_each(|(assertion, later)| assertion.unknown.extend(later));
        Ok(details)
    }

    pub fn check(&self) -> Result<(), Error> {
        let invalid = |message: String| Err(invalid(message));
        check_steps(List::Setup, &self.setup, 2)?;
        check_steps(List::Teardown, &self.teardown, 2)?;
        for (at, handler) in self.handlers.iter().enumerate() {
            if let Err(reason) = handler.trigger().check_in(2) {
                return invalid(format!("Handler {} is not valid: in when, {reason}.", at + 1));
            }
            check_steps(List::Handler(at), &handler.steps, 2)?;
        }
        if let Some(Err(fault)) = self.emulate.as_ref().map(Emulation::check) {
            return invalid(format!("In emulate, {fault}."));
        }
        for (name, variable) in self.variables.iter().filter(|_| self.format > 1) {
            let default = Step::navigate(format!("/{}", variable.default.as_deref().unwrap_or_default()));
            if let Err(reason) = default.check_in(2) {
                return invalid(format!("The default of {name} is not valid: {reason}."));
            }
        }
        if let Some(base) = self.base_url.as_deref().filter(|base| crate::address::origin(base).is_none()) {
            return invalid(format!("The base URL \"{base}\" must start with http:// or https://."));
        }
        if let Some(name) = self.variables.keys().find(|name| !variable::is_name(name)) {
            return invalid(format!("\"{name}\" cannot name a variable. Use letters, digits and _, a letter first."));
        }
        if let Some(Err(fault)) = self.chaos_config.as_ref().map(ChaosConfig::check) {
            return invalid(format!("The chaos_config is not valid: {fault}."));
        }
        for (index, assertion) in self.assertions.iter().enumerate() {
            if let Err(reason) = assertion.as_step().check_in(self.format) {
                return invalid(format!("Assertion {} is not valid: {reason}.", index + 1));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Action;
    use serde_json::json;

    #[test]
    fn unknown_fields_survive_at_every_level() {
        let file = json!({
            "format": 1, "id": "test-1", "title": "Log in", "test_type": "load", "owner": { "team": 7 },
            "load_profile": { "users": 200 },
            "steps": [
                { "action": "navigate", "path": "/login", "note": "first" },
                { "action": "click", "path": "//a", "count": 2, "value": "not a click's", "target": { "mine": 1 } },
            ],
            "assertions": [{ "path": "//p", "assertionType": "count", "expected": 3, "why": "x" }],
        });
        let test = Test::read(file.clone()).unwrap();
        let mut written: Value = serde_json::from_str(&test.to_file()).unwrap();
        for list in ["steps", "assertions"] {
            for step in written[list].as_array_mut().unwrap() {
                assert!(step.as_object_mut().unwrap().shift_remove(SENTENCE_FIELD).is_some());
            }
        }
        assert_eq!(written, file);
        assert_eq!(test.to_file().matches("\"count\": 2").count(), 1);
    }

    #[test]
    fn a_test_written_by_hand_needs_only_steps() {
        let text = "\u{feff}{\r\n\"steps\": [{\"action\": \"input\", \"path\": \"//input\", \"value\": 42}]}";
        let test = Test::read(text.into()).unwrap();
        assert_eq!(test.details.format, 1);
        assert!(matches!(&test.steps[0].action, Action::Input { value, .. } if value == "42"));
    }

    #[test]
    fn errors_name_their_cause() {
        let message = |value| Test::read(value).unwrap_err().message;
        assert!(message(json!({ "format": 3, "steps": "new shape" })).contains("format 3"));
        let branch =
            |inner| json!([{ "action": "if", "condition": { "script": "return 1" }, "then": [], "else": [inner] }]);
        let faults = [
            (json!({ "action": "click", "count": "x" }), "Teardown step 1 is not valid: in step 1 of else, count"),
            (
                json!({ "action": "store", "name": "A", "from": "url", "pattern": "(" }),
                "of else, the pattern \"(\" is bad",
            ),
            (json!({ "action": "repeat", "times": 1001, "steps": [] }), "at most 1,000 rounds"),
            (json!({ "action": "navigate", "path": "/{{$uniqe}}" }), "there is no {{$uniqe}}"),
        ];
        for (step, words) in faults {
            let message = message(json!({ "format": 2, "steps": [], "teardown": branch(step) }));
            assert!(message.contains(words), "{message}");
        }
        assert!(message(json!({ "steps": [{ "action": "click" }] })).contains("Step 1 is not valid: it needs a path"));
        assert!(message(json!({ "steps": [{ "action": "fly" }] })).contains("`fly`"));
        assert!(message(json!({ "steps": [], "tags": "one" })).contains("tags"));
        assert!(message(json!([1])).contains("no list of steps"));
        assert!(message(json!("{\"steps\": [")).contains("line 1"));
    }

    #[test]
    fn the_step_limit_holds_from_both_sides() {
        let with = |count| Test::read(json!({ "steps": vec![json!({ "action": "back" }); count] }));
        assert!(with(MAX_STEPS).is_ok());
        assert_eq!(with(MAX_STEPS + 1).unwrap_err().code, Code::LimitExceeded);
    }

    #[test]
    fn a_count_may_be_written_with_a_point() {
        let steps = json!([{ "action": "input", "path": "//a", "value": 2.0, "opens_tab": 1.0 }]);
        let test = Test::read(json!({ "viewport": { "width": 800.0, "height": 600 }, "steps": steps })).unwrap();
        assert_eq!((test.details.viewport.unwrap().width, test.steps[0].opens_tab), (800, Some(1)));
        assert!(matches!(&test.steps[0].action, Action::Input { value, .. } if value == "2.0"));
        let error = Test::read(json!({ "steps": [{ "action": "wait", "ms": 0.5 }] })).unwrap_err();
        assert!(error.message.contains("ms: invalid type"), "{error}");
        let count = json!({ "action": "assert", "path": "//a", "assertionType": "count", "expected": 3.0 });
        assert!(matches!(Step::read(count).unwrap().action, Action::Assert(check) if check.count() == Some(3)));
    }

    #[test]
    fn a_null_or_empty_title_is_no_title() {
        for title in [json!(null), json!(""), json!(" ")] {
            assert_eq!(Test::read(json!({ "title": title, "steps": [] })).unwrap().details.title, "Untitled test");
        }
    }
}
