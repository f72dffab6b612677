//! Formats 1 and 2 of a test: what each holds, and the way from one to the other.
//!
//! In format 1, the fields of format 2 are unknown fields, and `{{$uuid}}` or `{{NAME}}` in a locator are text. A test
//! stays in memory in the format that it says. Whatever plays or exports it takes `in_format_2` first.

use crate::json::{self, Unknown};
use crate::place::List;
use crate::step::{StepOptions, page_texts};
use crate::test::Details;
use crate::{Action, Step, Test, logic_actions, sentence, text, variable};
use serde_json::Value;
use std::borrow::Cow;
use std::collections::BTreeSet;

const STEP_FIELDS: [&str; 4] = ["id", "note", "timeout_ms", "optional"];
const ASSERTION_FIELDS: [&str; 7] = ["not", "soft", "regex", "attribute", "name", "contains", "baseline"];
pub(crate) const TEST_FIELDS: [&str; 9] =
    ["setup", "teardown", "handlers", "skip", "emulate", "page_errors", "login", "shared", "flows"];
const ACTIONS: [&str; 7] = ["call", "store", "if", "repeat", "request", "mock", "script"];
const ASSERTION_TYPES: [&str; 5] = ["attribute", "variable", "download", "outline", "screenshot"];
/// What Reenact itself writes among the unknown fields, and what editors do.
const EXPECTED_FIELDS: [&str; 4] = ["original", "comment", "effect", "$schema"];
const MOST_WARNINGS: usize = 20;

fn is_new_kind(step: &Value) -> bool {
    let is_among = |field: &str, names: &[&str]| step[field].as_str().is_some_and(|name| names.contains(&name));
    is_among("action", &ACTIONS) || is_among("assertionType", &ASSERTION_TYPES)
}

/// Whether a step makes a test that states no format one of format 2. To ignore `not` would turn a check around.
pub fn calls_for_format_2(step: &Value) -> bool {
    is_new_kind(step) || (step["assertionType"].is_string() && (step["not"] == true || step["regex"] == true))
}

pub(crate) fn take_fields(value: &mut Value, names: &[&str]) -> Unknown {
    let Some(fields) = value.as_object_mut() else { return Unknown::new() };
    names.iter().filter_map(|name| fields.shift_remove_entry(*name)).collect()
}

/// Takes out of a step or closing assertion of format 1 what only format 2 gives a meaning.
pub(crate) fn take_later_fields(step: &mut Value) -> Result<Unknown, String> {
    if is_new_kind(step) {
        return Err("format 1 has no such step. Write \"format\": 2".into());
    }
    let mut later = take_fields(step, &STEP_FIELDS);
    if step.get("action").is_none_or(|action| action == "assert") {
        later.extend(take_fields(step, &ASSERTION_FIELDS));
    }
    Ok(later)
}

/// Gives a step its type, without checking it.
pub fn read_step(mut value: Value, format: u32) -> Result<Step, String> {
    let later = if format < 2 { take_later_fields(&mut value)? } else { Unknown::new() };
    let mut step = <Step as serde::Deserialize>::deserialize(&value).map_err(|_| fault_in(value))?;
    step.unknown.extend(later);
    Ok(step)
}

/// Why a step cannot be read, which may be a fault in one that it holds.
fn fault_in(mut step: Value) -> String {
    for (field, list) in [("then", List::Then), ("else", List::Else), ("steps", List::Body)] {
        let held = step.get_mut(field).and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default();
        if let Some((at, why)) =
            held.into_iter().enumerate().find_map(|(at, inner)| Some((at, read_step(inner, 2).err()?)))
        {
            return list.fault(at, &why);
        }
    }
    json::tagged::<Step>(step, "action").err().unwrap_or_else(|| "it cannot be read".into())
}

fn is_given_id(id: &str) -> bool {
    id.len() == 7 && id.strip_prefix('s').is_some_and(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

impl Step {
    /// Whether it has a field or an action of format 2. An id that Reenact gave does not count.
    pub fn has_format_2_fields(&self) -> bool {
        let id = self.options.id.clone().filter(|id| is_given_id(id));
        self.options != StepOptions { id, ..StepOptions::default() }
            || match &self.action {
                Action::Assert(assertion) => !assertion.is_of_format_1(),
                Action::Upload { files, .. } => files.iter().any(|file| file.path.is_some()),
                other => matches!(other, logic_actions!()),
            }
    }

    /// For a step of format 2: whether format 1 cannot hold it.
    pub fn needs_format_2(&self) -> bool {
        self.has_format_2_fields()
            || self.names_in_values().iter().any(|name| !variable::is_name(name))
            || !self.names_in_page_texts().is_empty()
    }

    /// Makes a step of format 1 one of format 2 that means the same.
    pub fn raise(&mut self) {
        for template in self.templates_mut() {
            *template = variable::as_text(template, |name| !variable::is_name(name));
        }
        page_texts(self).into_iter().for_each(|(_, text)| *text = variable::escape(text));
        for (name, slot) in [("id", &mut self.options.id), ("note", &mut self.options.note)] {
            if let Some(text) = self.unknown.get(name).and_then(Value::as_str) {
                *slot = Some(text.to_owned());
                self.unknown.shift_remove(name);
            }
        }
        set_aside(&mut self.unknown, &STEP_FIELDS);
        if matches!(self.action, Action::Assert(_)) {
            set_aside(&mut self.unknown, &ASSERTION_FIELDS);
        }
    }

    /// The reverse, for a step that does not need format 2.
    pub fn lower(&mut self) {
        self.options.id = None;
        page_texts(self).into_iter().for_each(|(_, text)| *text = variable::unescape(text));
    }
}

/// Keeps unknown fields from gaining a meaning.
fn set_aside(unknown: &mut Unknown, names: &[&str]) {
    for name in names {
        if let Some(value) = unknown.shift_remove(*name) {
            unknown.insert(format!("x-{name}"), value);
        }
    }
}

impl Details {
    /// Whether it has a field of format 2, apart from what its closing assertions and defaults hold.
    pub fn has_format_2_fields(&self) -> bool {
        let has_steps = !(self.setup.is_empty() && self.teardown.is_empty() && self.handlers.is_empty());
        let has_settings = self.skip.is_some() || self.emulate.is_some() || self.page_errors.is_some();
        has_steps || has_settings || self.login.is_some() || self.shared || !self.flows.is_empty()
    }

    /// Whether a default holds a built-in variable, as format 2 would read it.
    pub fn has_builtin_default(&self) -> bool {
        let defaults = self.variables.values().filter_map(|variable| variable.default.as_deref());
        defaults.flat_map(variable::all_names).any(|name| !variable::is_name(&name))
    }
}

impl Test {
    pub fn in_format_2(&self) -> Cow<'_, Self> {
        let mut test = Cow::Borrowed(self);
        if self.details.format < 2 {
            test.to_mut().raise();
        }
        test
    }

    /// Makes it a test of format 2 that means the same.
    pub fn raise(&mut self) {
        if self.details.format < 2 {
            self.details.format = 2;
            self.change_every_step(&mut Step::raise);
            self.change_defaults(variable::escape);
            set_aside(&mut self.details.unknown, &TEST_FIELDS);
        }
        self.give_ids();
    }

    /// Puts it in the lowest format that can hold it.
    pub fn settle_format(&mut self) {
        let details = &self.details;
        if details.format < 2 {
            return;
        }
        if details.has_format_2_fields()
            || details.has_builtin_default()
            || self.every_step().iter().any(Step::needs_format_2)
        {
            return self.give_ids();
        }
        self.details.format = 1;
        self.change_every_step(&mut Step::lower);
        self.change_defaults(variable::unescape);
    }

    fn change_defaults(&mut self, change: fn(&str) -> String) {
        let defaults = self.details.variables.values_mut().filter_map(|variable| variable.default.as_mut());
        defaults.for_each(|default| *default = change(default));
    }

    /// Gives an id to each step that has none, or the id of an earlier one. The same test always gets the same ids.
    pub fn give_ids(&mut self) {
        let placed = self.placed_steps();
        let mut taken = BTreeSet::new();
        let lacking =
            placed.into_iter().filter(|(_, step)| !step.options.id.clone().is_some_and(|id| taken.insert(id)));
        let seeds: Vec<_> = lacking.map(|(place, step)| (format!("{place} {}", sentence::step(step)), place)).collect();
        for (seed, place) in seeds {
            let mut ids = (0..).map(|attempt| format!("s{:06x}", text::hash(&format!("{attempt} {seed}")) >> 8));
            if let Ok(step) = self.step_at_mut(&place) {
                step.options.id = ids.find(|id| taken.insert(id.clone()));
            }
        }
    }

    /// A warning for each name among its unknown fields, but for those that start with `x-`.
    pub fn unknown_field_warnings(&self) -> Vec<String> {
        let mut holders = vec![("The test".to_owned(), &self.details.unknown)];
        holders.extend(self.details.variables.iter().map(|(name, own)| (format!("The variable {name}"), &own.unknown)));
        for (place, step) in self.placed_steps() {
            let fields = [step]
                .into_iter()
                .chain(step.action.condition())
                .flat_map(|step| [&step.unknown].into_iter().chain(step.target.as_ref().map(|target| &target.unknown)));
            holders.extend(fields.filter(|unknown| !unknown.is_empty()).map(|unknown| (place.to_string(), unknown)));
        }
        holders.extend(
            (1..).zip(&self.details.assertions).map(|(number, own)| (format!("Assertion {number}"), &own.unknown)),
        );
        let mut seen = BTreeSet::new();
        let fields =
            holders.iter().flat_map(|(holder, unknown)| unknown.keys().map(move |name| (holder, name.as_str())));
        let unexpected =
            fields.filter(|(_, name)| !name.starts_with("x-") && !EXPECTED_FIELDS.contains(name) && seen.insert(*name));
        let warning = |(holder, name): (&String, &str)| {
            let is_later = [&STEP_FIELDS[..], &ASSERTION_FIELDS, &TEST_FIELDS].concat().contains(&name);
            let advice = if is_later && self.details.format < 2 {
                "If it is meant as in format 2, write \"format\": 2"
            } else {
                "Correct it, or start its name with x-"
            };
            format!(
                "{holder} has the unknown field \"{}\", which is kept and does nothing. {advice}.",
                text::shorten(name, 40)
            )
        };
        unexpected.take(MOST_WARNINGS).map(warning).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn of_format_1() -> Value {
        json!({ "format": 1, "title": "Old", "test_type": "functional", "skip": 7,
            "variables": { "A": { "default": "{{$uuid}}" } },
            "steps": [{ "action": "input", "path": "//a[.='{{B}}']", "value": "{{$uuid}}", "optional": true, "note": [1] }],
            "assertions": [{ "assertionType": "title", "expected": "x", "not": true }] })
    }

    #[test]
    fn format_1_keeps_its_meaning_and_its_fields() {
        let test = Test::read(of_format_1()).unwrap();
        assert_eq!((json!(test), test.variables()), (of_format_1(), Vec::new()));
        assert_eq!(serde_json::from_value::<Test>(json!(test)).unwrap(), test);
        assert_eq!(test.unknown_field_warnings().len(), 4);
        let raised = test.in_format_2();
        assert!(raised.every_step().iter().all(|step| step.names_read().is_empty() && !step.needs_format_2()));
        assert!(!raised.details.has_builtin_default());
        assert_eq!(Test::read(json!(raised)).unwrap(), *raised);
    }

    #[test]
    fn a_test_is_written_in_the_lowest_format_that_holds_it() {
        let written = |step: Value| {
            let file = Test::read(json!({ "format": 2, "steps": [step] })).unwrap().to_file();
            serde_json::from_str::<Value>(&file).unwrap()
        };
        let plain = written(json!({ "action": "click", "path": "//a[.='\\{{B}}']" }));
        assert_eq!((&plain["format"], &plain["steps"][0]["path"]), (&json!(1), &json!("//a[.='{{B}}']")));
        for step in [
            json!({ "action": "click", "path": "//a[.='{{B}}']" }),
            json!({ "action": "navigate", "path": "/{{$unique}}" }),
            json!({ "action": "back", "id": "mine" }),
            json!({ "action": "assert", "assertionType": "title", "expected": "x", "soft": true }),
        ] {
            assert_eq!(written(step.clone())["format"], 2, "{step}");
        }
    }

    #[test]
    fn without_a_stated_format_only_what_format_1_lacks_makes_it_2() {
        let format = |step: Value| Test::read(json!({ "steps": [step] })).unwrap().details.format;
        assert_eq!(format(json!({ "action": "navigate", "path": "/{{$uuid}}" })), 1);
        assert_eq!(format(json!({ "action": "store", "name": "A", "value": 1 })), 2);
        assert_eq!(format(json!({ "action": "assert", "assertionType": "title", "expected": "x", "not": true })), 2);
        let stated = Test::read(json!({ "format": 1, "steps": [{ "action": "call", "test": "a" }] }));
        assert!(stated.unwrap_err().message.contains("Write \"format\": 2"));
    }

    #[test]
    fn each_step_gets_an_id_of_its_own_and_keeps_it() {
        let back = json!({ "action": "back", "id": "a" });
        let file = json!({ "format": 2, "steps": [back, { "action": "repeat", "times": 2, "steps": [back] }] });
        let test = Test::read(file.clone()).unwrap();
        let ids: BTreeSet<_> = test.placed_steps().iter().filter_map(|(_, step)| step.options.id.clone()).collect();
        assert!(ids.len() == 3 && test.steps[0].options.id.as_deref() == Some("a"));
        assert!(Test::read(file).unwrap() == test && Test::read(test.to_file().into()).unwrap() == test);
    }
}
