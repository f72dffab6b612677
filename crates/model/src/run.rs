//! A replay: what is to be played, with which values, and how it went.

use crate::agent::proposal::Play;
use crate::chaos::ChaosConfig;
use crate::finding::{self, Finding};
use crate::json::is_default;
use crate::locator::Element;
use crate::secret::{Secret, Secrets, Vault};
use crate::security::SecurityConfig;
use crate::step::{AssertionType, Check, Scalar};
use crate::test::{TestType, variables_used};
use crate::{Action, Code, Error, Step, Test, address, sentence, variable};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const DEFAULT_TIMEOUT_MS: u32 = 10_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RunOptions {
    /// The tab to play in; a new one if absent.
    pub tab_id: Option<i32>,
    #[serde(deserialize_with = "null_as_empty")]
    pub variables: BTreeMap<String, Scalar>,
    /// For each step.
    pub timeout_ms: Option<u32>,
    /// The first and the last step to play, counted from 0.
    pub from: Option<usize>,
    pub to: Option<usize>,
    /// How long each element is highlighted before it is used.
    pub slow_ms: Option<u32>,
    /// Hold before each step until told to go on.
    pub stepwise: bool,
    /// First clear the cookies and storage of the test's site.
    pub clear_session: bool,
    /// The person has been told what a security test sends, and has said yes.
    pub confirmed: bool,
    /// Afterwards close the tabs that the run opened.
    pub close_tabs: bool,
}

fn null_as_empty<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, Scalar>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    Stop,
    /// Hold before the next step.
    Hold,
    /// Play one step and hold again.
    Step,
    Continue,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Pending,
    Running,
    /// Waiting for the person to go on.
    Held,
    Passed,
    Failed,
    Skipped,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub status: Status,
    /// One for each of the test's steps, then one for each closing assertion.
    pub steps: Vec<StepResult>,
    /// The page when a step failed, as a data URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// What the test's type did beside the steps, and what it could not do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepResult {
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub healed: Option<Heal>,
    /// For a step that had no fingerprint: its elements as a recording would have described them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub learned: Option<Heal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    #[serde(skip_serializing_if = "is_default")]
    pub ms: u32,
}

/// A step's element was found by other means than its first locator.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Heal {
    pub before: String,
    pub after: String,
    /// The element as it is now, and for a drag its destination, to accept into the test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element: Option<Element>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destination: Option<Element>,
}

impl Heal {
    /// Notes that `old` is now `new`, as the step's own element or as its `destination`.
    pub fn note(&mut self, old: &Element, new: Element, destination: bool) {
        let slot = if destination { &mut self.destination } else { &mut self.element };
        // A step that has to try again finds its element again.
        if slot.replace(new.clone()).is_some() {
            return;
        }
        for (text, element) in [(&mut self.before, old), (&mut self.after, &new)] {
            let frames = element.target.frames.iter().rev();
            let first = |part: &Element| part.target.locators.first().map_or(part.path.clone(), sentence::locator);
            *text += if text.is_empty() { "" } else { " and " };
            *text += &[element].into_iter().chain(frames).map(first).collect::<Vec<_>>().join(" in the frame ");
        }
    }
}

impl Run {
    pub fn started(length: usize) -> Self {
        Self { status: Status::Running, steps: vec![StepResult::default(); length], ..Self::default() }
    }

    /// Why it failed. A step that could not be played goes before one that showed a defect.
    pub fn error(&self) -> Option<&Error> {
        self.steps.iter().filter_map(|step| step.error.as_ref()).min_by_key(|error| error.code == Code::DefectFound)
    }

    /// Drops all that speaks of the test as it was played. Heals stay, to be accepted, but for the `changed` steps.
    pub fn outdate(&mut self, changed: impl Fn(usize) -> bool) {
        let heal_only = |(at, step): (usize, StepResult)| StepResult {
            healed: step.healed.filter(|_| !changed(at)),
            ..StepResult::default()
        };
        let steps = std::mem::take(&mut self.steps).into_iter().enumerate().map(heal_only).collect();
        *self = Self { steps, ..Self::default() };
    }

    /// Ends a run whose player died with the worker. What became of its step is not known.
    pub fn interrupt(&mut self) {
        if matches!(self.status, Status::Running | Status::Held) {
            let error = Error::new(Code::Stopped, "The replay was cut off, because Chrome restarted Reenact.");
            if let Some(step) = self.steps.iter_mut().find(|step| step.status != Status::Passed) {
                (step.status, step.error) = (Status::Failed, Some(error));
            }
            self.finish();
        }
    }

    /// Ends the run. It failed if any step did or showed a defect, and what was not reached is skipped.
    pub fn finish(&mut self) {
        for (at, step) in self.steps.iter_mut().enumerate().filter(|(_, step)| step.error.is_none()) {
            if let Some(error) = finding::failure(at, &self.findings) {
                (step.status, step.error) = (Status::Failed, Some(error));
            }
        }
        let failed = self.steps.iter().any(|step| step.status == Status::Failed);
        self.status = if failed { Status::Failed } else { Status::Passed };
        for step in self.steps.iter_mut().filter(|step| !matches!(step.status, Status::Passed | Status::Failed)) {
            step.status = Status::Skipped;
        }
    }
}

/// How a test's type has its steps played.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Trial {
    #[default]
    Plain,
    Keyboard,
    Security(SecurityConfig),
}

/// A test made ready to play: its variables have values, and its secrets know where they may be typed.
#[derive(Debug, Default)]
pub struct Plan {
    /// The steps to play, each with its index in the run.
    pub steps: Vec<(usize, Step)>,
    pub length: usize,
    pub base_url: Option<String>,
    pub secrets: Vault,
    pub trial: Trial,
    pub fault: Option<ChaosConfig>,
    /// What its type asks for and a replay does not do.
    pub caveat: Option<&'static str>,
    values: BTreeMap<String, String>,
    origins: BTreeMap<String, String>,
}

impl Plan {
    /// Fails, by name, if a variable has no value.
    pub fn new(test: &Test, options: &RunOptions, remembered: &Vault) -> Result<Self, Error> {
        let all = test.all_steps();
        let (length, range) = (all.len(), options.from.unwrap_or(0)..=options.to.unwrap_or(usize::MAX));
        let steps: Vec<_> =
            all.into_iter().enumerate().filter(|(at, step)| range.contains(at) && !step.disabled).collect();
        if steps.is_empty() {
            return Err(Error::new(Code::InvalidRequest, "There is no enabled step to play."));
        }
        let base_url = test.details.base_url.clone();
        let (details, secrets) = (&test.details, remembered.clone());
        let trial = match details.test_type {
            TestType::Accessibility => Trial::Keyboard,
            // A run up to some step is for looking at that step.
            TestType::Security if options.to.is_none() => {
                Trial::Security(details.security_config.clone().unwrap_or_default())
            }
            _ => Trial::Plain,
        };
        let caveat = match details.test_type {
            TestType::Chaos if details.chaos_config.is_none() => {
                Some("The test has no chaos_config, so no fault was injected.")
            }
            kind if kind == TestType::Load || details.load_profile.is_some() => {
                Some("The steps ran once. To apply the load_profile, export the test to k6 or JMeter.")
            }
            _ => None,
        };
        let fault = details.chaos_config.clone();
        let mut plan = Self { steps, length, base_url, secrets, trial, fault, caveat, ..Self::default() };
        let mut missing = Vec::new();
        for name in variables_used(plan.steps.iter().map(|(_, step)| step)) {
            let declared = test.details.variables.get(&name);
            let given = options.variables.get(&name).map(Scalar::to_string);
            let known = remembered.get(&name).map(|secret| secret.expose().to_owned());
            match given.or(known).or(declared.and_then(|variable| variable.default.clone())) {
                None => missing.push(name),
                Some(value) if test.is_secret(&name) => {
                    let places = declared.into_iter().flat_map(|variable| variable.origin.iter().chain(&plan.base_url));
                    let origin = places.filter_map(|place| address::origin(place)).next();
                    plan.origins.extend(origin.map(|origin| (name.clone(), origin)));
                    plan.secrets.insert(name, Secret::new(value));
                }
                Some(value) => _ = plan.values.insert(name, value),
            }
        }
        match missing.as_slice() {
            [] => Ok(plan),
            names => Err(Error::new(Code::MissingVariable, format!("Give a value for {} first.", names.join(", ")))),
        }
    }

    /// For remote work. `secrets` are the person's, each with its origin, and nothing that the sender declares can
    /// move one. A secret that is given belongs to the base URL, or else to `home`.
    pub fn remote(
        play: &Play,
        values: &BTreeMap<String, Scalar>,
        secrets: &Secrets,
        home: Option<&str>,
    ) -> Result<Self, Error> {
        let (mut test, mut vault) = (play.test.clone(), Vault::default());
        for name in variables_used(&play.steps()) {
            let known = secrets.get(&name).filter(|_| !values.contains_key(&name));
            if known.is_none() && !test.is_secret(&name) {
                continue;
            }
            let base =
                test.details.base_url.clone().filter(|_| play.stored || !play.answered).or(home.map(str::to_owned));
            let declared = test.details.variables.entry(name.clone()).or_default();
            declared.secret = true;
            declared.origin = match known {
                Some((secret, origin)) => {
                    vault.insert(name, secret.clone());
                    Some(origin.clone())
                }
                None => declared.origin.take().filter(|_| play.stored || !play.answered).or(base),
            };
        }
        let options = RunOptions { variables: values.clone(), from: Some(play.from), ..RunOptions::default() };
        let mut plan = Self::new(&test, &options, &vault)?;
        // Those that it does not type are kept out of what it reports all the same.
        for (name, (secret, _)) in secrets.iter().filter(|(name, _)| vault.get(name).is_none()) {
            plan.secrets.insert(format!("known {name}"), secret.clone());
        }
        Ok(plan)
    }

    /// The secrets that it types, each with its origin.
    pub fn placed_secrets(&self) -> Secrets {
        self.origins
            .iter()
            .filter_map(|(name, origin)| Some((name.clone(), (self.secrets.get(name)?.clone(), origin.clone()))))
            .collect()
    }

    /// The step as a recording keeps it: secrets stay named, and other variables get their values.
    pub fn settle(&self, step: &Step) -> Step {
        let mut step = step.clone();
        for template in step.templates_mut() {
            let settle = |part| match &part {
                variable::Part::Variable(name) => {
                    self.values.get(name).map_or(part.clone(), |value| variable::Part::Text(value.clone()))
                }
                variable::Part::Text(_) => part,
            };
            *template = variable::join(&variable::parts(template).into_iter().map(settle).collect::<Vec<_>>());
        }
        step
    }

    /// The step with values in place of its variables.
    pub fn fill(&self, step: &Step) -> Step {
        let mut step = step.clone();
        let is_address =
            matches!(step.action, Action::Navigate | Action::Assert(Check { kind: AssertionType::Url, .. }));
        for template in step.templates_mut() {
            *template = variable::fill(template, |name, before| {
                let value = self.values.get(name).map(String::as_str).or(self.secrets.get(name).map(Secret::expose));
                let value = value.unwrap_or_default();
                if is_address && before.contains('?') { address::encode(value) } else { value.to_owned() }
            });
        }
        step
    }

    /// Refuses to hand a step's secrets to any origin but the one they belong to.
    pub fn check_origin(&self, step: &Step, address: &str) -> Result<(), Error> {
        let here = address::origin(address).unwrap_or_else(|| "a page with no origin".into());
        for name in variables_used([step]) {
            if let Some(home) = self.origins.get(&name).filter(|home| **home != here) {
                let message = format!("{name} belongs to {home}, and is not typed on {here}.");
                return Err(Error::new(Code::Forbidden, message));
            }
        }
        Ok(())
    }

    /// The error for a failed step: its number, what it was to do, and what was in the way.
    pub fn failure(&self, index: usize, step: &Step, cause: &Error, timeout_ms: u32) -> Error {
        let waited = matches!(
            cause.code,
            Code::ElementNotFound | Code::ElementAmbiguous | Code::ElementNotReady | Code::AssertionFailed
        );
        let within = if waited { format!(" within {} s", f64::from(timeout_ms) / 1000.0) } else { String::new() };
        let task = sentence::step(step).to_string();
        let mut letters = task.chars();
        let task: String = letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect();
        let message = match (&step.action, cause.code) {
            (Action::Unsupported { .. }, _) | (_, Code::Stopped) => format!("Step {}: {cause}", index + 1),
            _ => format!("Step {}: could not {task}{within}. {cause}", index + 1),
        };
        Error::new(cause.code, self.secrets.redact(&message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn login() -> Test {
        Test::read(json!({
            "base_url": "http://app.test/app",
            "variables": { "PASSWORD": { "secret": true }, "USER": { "default": "a&b" } },
            "steps": [
                { "action": "navigate", "path": "/{{USER}}?as={{USER}}" },
                { "action": "input", "path": "//input", "value": "{{PASSWORD}}" },
                { "action": "input", "path": "//input", "value": "{{UNUSED}}", "disabled": true },
            ],
            "assertions": [{ "assertionType": "title", "expected": "Home" }],
        }))
        .unwrap()
    }

    fn plan(options: serde_json::Value) -> Result<Plan, Error> {
        Plan::new(&login(), &serde_json::from_value(options).unwrap(), &Vault::default())
    }

    #[test]
    fn a_missing_variable_fails_by_name_unless_its_step_is_not_played() {
        assert_eq!(plan(json!({})).unwrap_err().message, "Give a value for PASSWORD first.");
        assert_eq!(plan(json!({ "to": 0 })).unwrap().steps.len(), 1);
        assert_eq!(plan(json!({ "from": 2 })).unwrap().steps[0].0, 3);
    }

    #[test]
    fn values_in_a_query_stay_one_value() {
        let plan = plan(json!({ "to": 0 })).unwrap();
        assert_eq!(plan.fill(&plan.steps[0].1).path.unwrap(), "/a&b?as=a%26b");
    }

    #[test]
    fn a_secret_stays_on_its_origin_and_out_of_errors() {
        let plan = plan(json!({ "variables": { "PASSWORD": "plum-88" } })).unwrap();
        let step = &plan.steps[1].1;
        assert!(plan.check_origin(step, "http://app.test/login").is_ok());
        assert_eq!(plan.check_origin(step, "http://app.test:81").unwrap_err().code, Code::Forbidden);
        let error = plan.failure(1, step, &Error::new(Code::ElementNotReady, "It holds plum-88."), 5000);
        assert_eq!(error.message, r#"Step 2: could not type "{{PASSWORD}}" into "//input" within 5 s. It holds ***."#);
    }
}
