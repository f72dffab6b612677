//! The test document, which is also the `*.reenact.json` file.

use crate::chaos::ChaosConfig;
use crate::json::{self, Unknown};
use crate::load::{self, LoadProfile};
use crate::locator::Target;
use crate::security::SecurityConfig;
use crate::step::Assertion;
use crate::variable::{self, Variable};
use crate::{Action, Code, Error, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

pub const FORMAT: u32 = 1;
pub const MAX_STEPS: usize = 10_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Test {
    #[serde(flatten)]
    pub details: Details,
    pub steps: Vec<Step>,
}

/// All of a test but its steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Details {
    pub format: u32,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub id: String,
    pub title: String,
    pub test_type: TestType,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// The origins beside the base URL's that it was recorded on. An agent reads a test only if all are shared.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub other_origins: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub viewport: Option<Viewport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub intent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, Variable>,
    /// Checked after the last step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assertions: Vec<ClosingAssertion>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load_profile: Option<LoadProfile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chaos_config: Option<ChaosConfig>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub security_config: Option<SecurityConfig>,
    /// The HTTP requests behind the steps, if the recording was asked to capture them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub traffic: Vec<load::Request>,
    /// The text of each Robot Framework resource file that a `keyword` step calls into, by its file name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub resources: BTreeMap<String, String>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Default for Details {
    fn default() -> Self {
        Self {
            format: FORMAT,
            id: String::new(),
            title: "Untitled test".into(),
            test_type: TestType::default(),
            base_url: None,
            other_origins: BTreeSet::new(),
            viewport: None,
            tags: Vec::new(),
            priority: None,
            intent: None,
            confidence: None,
            created_by: None,
            origin: None,
            variables: BTreeMap::new(),
            assertions: Vec::new(),
            load_profile: None,
            chaos_config: None,
            security_config: None,
            traffic: Vec::new(),
            resources: BTreeMap::new(),
            unknown: Unknown::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TestType {
    Manual,
    #[default]
    Functional,
    Load,
    Chaos,
    Security,
    Accessibility,
    Regression,
    Smoke,
}

impl TestType {
    pub const ALL: [Self; 8] = [
        Self::Manual,
        Self::Functional,
        Self::Load,
        Self::Chaos,
        Self::Security,
        Self::Accessibility,
        Self::Regression,
        Self::Smoke,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Manual => "manual",
            Self::Functional => "functional",
            Self::Load => "load",
            Self::Chaos => "chaos",
            Self::Security => "security",
            Self::Accessibility => "accessibility",
            Self::Regression => "regression",
            Self::Smoke => "smoke",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    UserRecorded,
    LlmSuggested,
    Hybrid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Viewport {
    pub width: u32,
    pub height: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Assertion")]
pub struct ClosingAssertion {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
    #[serde(flatten)]
    pub check: Assertion,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl ClosingAssertion {
    /// The assertion that a step makes, if it makes one.
    pub fn of(step: &Step) -> Option<Self> {
        let Action::Assert(check) = &step.action else { return None };
        Some(Self {
            path: step.path.clone(),
            target: step.target.clone(),
            check: check.clone(),
            unknown: Unknown::new(),
        })
    }

    /// Whether both expect the same of one element, though they may have described it at different times.
    pub fn checks_the_same_as(&self, other: &Self) -> bool {
        fn locators(assertion: &ClosingAssertion) -> &[crate::locator::Locator] {
            assertion.target.as_ref().map_or(&[], |target| &target.locators)
        }
        let same_element = self.path == other.path || locators(self).iter().any(|one| locators(other).contains(one));
        self.check.kind == other.check.kind && self.check.text() == other.check.text() && same_element
    }

    pub fn as_step(&self) -> Step {
        Step { path: self.path.clone(), target: self.target.clone(), ..Step::new(Action::Assert(self.check.clone())) }
    }
}

/// A secret that a test needs, as a form asks for it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SecretSlot {
    pub name: String,
    pub site: Option<String>,
    pub has_value: bool,
}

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
        let is_text = ["value", "expected", "arguments"].contains(&name.as_str());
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
fn leniently<T, E>(value: Value, read: impl Fn(Value) -> Result<T, E>) -> Result<T, E> {
    let respelled = with_whole_numbers(&value);
    read(value).or_else(|error| respelled.map_or(Err(error), read))
}

impl Test {
    /// Reads a test from outside: an object, or a string that holds the text of a file.
    pub fn read(value: Value) -> Result<Self, Error> {
        let invalid = |message: String| Error::new(Code::InvalidTest, message);
        let mut value = if let Value::String(text) = value { json::parse(&text, Code::InvalidTest)? } else { value };
        check_format(value.get("format"))?;
        // Saving can add a level, where it spells out what the file left to a default.
        let may_not_fit = json::depth(&value) >= json::MAX_DEPTH;
        let Some(Value::Array(steps)) = value.as_object_mut().and_then(|fields| fields.shift_remove("steps")) else {
            return Err(invalid("This is not a Reenact test: it has no list of steps.".into()));
        };
        if steps.len() > MAX_STEPS {
            return Err(too_many_steps());
        }
        let read_step = |(index, step): (usize, Value)| {
            leniently(step, Step::read).map_err(|reason| invalid(format!("Step {} is not valid: {reason}.", index + 1)))
        };
        let steps = steps.into_iter().enumerate().map(read_step).collect::<Result<_, _>>()?;
        let details: Details = leniently(value, |value| json::typed(value, Code::InvalidTest))?;
        details.check()?;
        let test = Self { details, steps };
        if may_not_fit && json::depth(&serde_json::json!(test)) > json::MAX_DEPTH {
            return Err(json::too_deep());
        }
        Ok(test)
    }

    /// The text of the test's file.
    pub fn to_file(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    pub fn file_name(&self) -> String {
        format!("{}.reenact.json", crate::text::slug(&self.details.title))
    }

    /// The steps, disabled ones included, followed by the closing assertions as steps.
    pub fn all_steps(&self) -> Vec<Step> {
        self.steps.iter().cloned().chain(self.details.assertions.iter().map(ClosingAssertion::as_step)).collect()
    }

    /// Every origin that the test holds something of.
    pub fn origins(&self) -> BTreeSet<String> {
        let addresses = self
            .steps
            .iter()
            .flat_map(|step| step.leads_to.iter().chain(step.path.iter().filter(|_| step.action == Action::Navigate)));
        let all = self.details.base_url.iter().chain(&self.details.other_origins).chain(addresses);
        all.filter_map(|address| crate::address::origin(address)).collect()
    }

    /// The origin that a secret's value is for: its own, else the base URL's, else that of the first page.
    pub fn site_of(&self, secret: &str) -> Option<String> {
        let own = self.details.variables.get(secret).and_then(|variable| variable.origin.as_ref());
        let opened =
            self.steps.iter().filter(|step| step.action == Action::Navigate).filter_map(|step| step.path.as_ref());
        own.into_iter().chain(&self.details.base_url).chain(opened).find_map(|address| crate::address::origin(address))
    }

    /// The variables that its enabled steps and its closing assertions use.
    pub fn variables(&self) -> Vec<String> {
        let closing: Vec<Step> = self.details.assertions.iter().map(ClosingAssertion::as_step).collect();
        variables_used(self.steps.iter().chain(&closing))
    }
}

/// The variables that the enabled ones among `steps` use, in order of first use.
pub fn variables_used<'a>(steps: impl IntoIterator<Item = &'a Step>) -> Vec<String> {
    let (mut used, mut seen) = (Vec::new(), BTreeSet::new());
    for step in steps.into_iter().filter(|step| !step.disabled) {
        // Only a value can hold a variable, so the bulky target is not copied.
        let mut values = Step { path: step.path.clone(), ..Step::new(step.action.clone()) };
        for name in values.templates_mut().into_iter().flat_map(|template| variable::names(template)) {
            if seen.insert(name.clone()) {
                used.push(name);
            }
        }
    }
    used
}

impl Details {
    pub fn check(&self) -> Result<(), Error> {
        let invalid = |message: String| Err(Error::new(Code::InvalidTest, message));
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
            if let Err(reason) = assertion.as_step().check() {
                return invalid(format!("Assertion {} is not valid: {reason}.", index + 1));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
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
        assert_eq!(serde_json::from_str::<Value>(&test.to_file()).unwrap(), file);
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
        assert!(message(json!({ "format": 2, "steps": "new shape" })).contains("format 2"));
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
    }
}
