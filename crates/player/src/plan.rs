//! What is to be played, and with which values.

use reenact_model::chaos::ChaosConfig;
use reenact_model::run::RunOptions;
use reenact_model::secret::{Secret, Secrets, Vault};
use reenact_model::security::SecurityConfig;
use reenact_model::step::{Assertion, AssertionType, Scalar};
use reenact_model::test::{TestType, variables_used};
use reenact_model::{Action, Code, Error, Step, Test, address, sentence, variable};
use std::collections::BTreeMap;

/// How a test's type has its steps played.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum RunMode {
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
    pub mode: RunMode,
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
        let mode = match details.test_type {
            TestType::Accessibility => RunMode::Keyboard,
            // A run up to some step is for looking at that step.
            TestType::Security if options.to.is_none() => {
                RunMode::Security(details.security_config.clone().unwrap_or_default())
            }
            _ => RunMode::Plain,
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
        let mut plan = Self { steps, length, base_url, secrets, mode, fault, caveat, ..Self::default() };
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
        if missing.is_empty() { Ok(plan) } else { Err(Error::missing(missing)) }
    }

    /// The secrets that it types, each with its origin.
    pub fn placed_secrets(&self) -> Secrets {
        self.origins
            .iter()
            .filter_map(|(name, origin)| Some((name.clone(), (self.secrets.get(name)?.clone(), origin.clone()))))
            .collect()
    }

    /// The step as a recording keeps it: secrets stay named, and other variables get their values.
    pub fn inline_variables(&self, step: &Step) -> Step {
        let mut step = step.clone();
        for template in step.templates_mut() {
            let inline_variables = |part| match &part {
                variable::Part::Variable(name) => {
                    self.values.get(name).map_or(part.clone(), |value| variable::Part::Text(value.clone()))
                }
                variable::Part::Text(_) => part,
            };
            *template =
                variable::join(&variable::parts(template).into_iter().map(inline_variables).collect::<Vec<_>>());
        }
        step
    }

    /// The step with values in place of its variables.
    pub fn fill(&self, step: &Step) -> Step {
        let mut step = step.clone();
        let is_address =
            matches!(step.action, Action::Navigate | Action::Assert(Assertion { kind: AssertionType::Url, .. }));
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
