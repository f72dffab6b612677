//! What is to be played, and with which values.

use reenact_model::chaos::ChaosConfig;
use reenact_model::effect::observed::SERVER_ERROR;
use reenact_model::effect::{Fact, FactKind};
use reenact_model::flow::Input;
use reenact_model::place::{List, Place};
use reenact_model::run::RunOptions;
use reenact_model::secret::{FlowVaults, Secret, Secrets, Vault};
use reenact_model::security::SecurityConfig;
use reenact_model::step::Scalar;
use reenact_model::test::{TestType, variables_used};
use reenact_model::variable::spelling;
use reenact_model::{Action, Code, Error, Step, Test, address, sentence, text, variable};
use std::collections::{BTreeMap, BTreeSet};

/// How a test's type has its steps played.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum RunMode {
    #[default]
    Plain,
    Keyboard,
    Security(SecurityConfig),
}

/// A flow by the name in its call. `None` is the test itself.
pub type FlowName = Option<String>;

/// A test made ready to play: its variables have values, and its secrets know where they may be typed.
#[derive(Debug, Default)]
pub struct Plan {
    /// Those of the test's own steps that are played, each with its index in the run.
    pub steps: Vec<(usize, Step)>,
    pub length: usize,
    pub base_url: Option<String>,
    pub secrets: Vault,
    pub mode: RunMode,
    pub fault: Option<ChaosConfig>,
    /// What its type asks for and a replay does not do.
    pub caveat: Option<&'static str>,
    /// The rest of the test and its flows, all in format 2. It has no set-up or teardown if those are not played.
    pub(crate) test: Test,
    /// The tests that came in format 1, into which a heal must fit.
    pub(crate) in_format_1: BTreeSet<FlowName>,
    /// The values that were given, apart from secrets.
    pub(crate) given: BTreeMap<String, String>,
    /// Each test's defaults and secrets, as templates. A secret's names its entry in `secrets`.
    pub(crate) declared: BTreeMap<FlowName, BTreeMap<String, String>>,
    pub(crate) has_effects: bool,
    /// The requests that the server failed at when the test was recorded too.
    pub(crate) known_errors: Vec<Fact>,
    origins: BTreeMap<String, String>,
}

impl Plan {
    /// For a test whose flows have no secrets of their own.
    pub fn new(test: &Test, options: &RunOptions, remembered: &Vault) -> Result<Self, Error> {
        Self::with_flows(test, options, remembered, &FlowVaults::new())
    }

    /// Fails if a call cannot be followed, and by name if a variable has no value.
    pub fn with_flows(
        test: &Test,
        options: &RunOptions,
        remembered: &Vault,
        flows: &FlowVaults,
    ) -> Result<Self, Error> {
        let all_tests =
            [(None, test)].into_iter().chain(test.details.flows.iter().map(|(name, flow)| (Some(name.clone()), flow)));
        let in_format_1 = all_tests.filter(|(_, test)| test.details.format < 2).map(|(name, _)| name).collect();
        let mut test = test.in_format_2().into_owned();
        test.details.flows.values_mut().for_each(Test::raise);
        if options.from.is_some_and(|from| from > 0) {
            test.details.setup.clear();
        }
        // A run up to some step is for looking at that step.
        if options.to.is_some() {
            test.details.teardown.clear();
        }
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
            TestType::Security if test.placed_steps().len() > test.steps.len() || !details.flows.is_empty() => {
                Some("Only the forms among the test's own steps were probed, not those in its flows or blocks.")
            }
            _ => None,
        };
        let fault = details.chaos_config.clone();
        let mut plan = Self { steps, length, base_url, secrets, mode, fault, caveat, in_format_1, ..Self::default() };
        let is_played = |place: &Place| !matches!(place.outermost(), (List::Steps, at) if !range.contains(&at));
        let inputs = test.check_calls(&is_played)?.inputs;
        for (name, own) in
            [(None, &test)].into_iter().chain(test.details.flows.iter().map(|(name, flow)| (Some(name.clone()), flow)))
        {
            let default = |(name, variable): (&String, &variable::Variable)| {
                Some((name.clone(), variable::as_text(variable.default.as_deref()?, variable::is_name)))
            };
            plan.declared.insert(name, own.details.variables.iter().filter_map(default).collect());
        }
        let lacking = inputs.iter().filter(|input| !plan.provide(&test, input, options, (remembered, flows))).collect();
        check_none_lacks(&test, lacking)?;
        let steps = [&test].into_iter().chain(test.details.flows.values()).flat_map(Test::placed_steps);
        let effects: Vec<_> = steps.filter_map(|(_, step)| step.effect.as_ref()).collect();
        let is_error = |fact: &&Fact| matches!(fact.kind, FactKind::Request { status: SERVER_ERROR, .. });
        plan.has_effects = !effects.is_empty();
        plan.known_errors = effects.into_iter().flatten().filter(is_error).cloned().collect();
        test.steps.clear();
        Ok(Self { test, ..plan })
    }

    /// Finds a value for a variable, and returns whether there is one.
    fn provide(
        &mut self,
        test: &Test,
        input: &Input,
        options: &RunOptions,
        (own, flows): (&Vault, &FlowVaults),
    ) -> bool {
        let Input { name, owner, .. } = input;
        let given = options.variables.get(name).map(Scalar::to_string);
        let expose = |vault: &Vault| vault.get(name).map(|secret| secret.expose().to_owned());
        let default = |flow: Option<&str>| {
            test.flow(flow).details.variables.get(name)?.default.as_deref().map(variable::unescape)
        };
        let in_flow = owner.as_ref().and_then(|owner| expose(flows.get(owner)?));
        if !test.is_secret(name) {
            self.given.extend(given.or(expose(own)).map(|value| (name.clone(), value)));
            return self.given.contains_key(name) || default(owner.as_deref()).or(default(None)).is_some();
        }
        // A value that the test has for its own site is not moved to a flow's.
        let found =
            given.or(in_flow).map(|value| (owner.clone(), value)).or_else(|| expose(own).map(|value| (None, value)));
        let by_default = |flow: &FlowName| Some((flow.clone(), default(flow.as_deref())?));
        let Some((holder, value)) = found.or_else(|| by_default(owner)).or_else(|| by_default(&None)) else {
            return false;
        };
        let details = &test.flow(holder.as_deref()).details;
        let places = details
            .variables
            .get(name)
            .into_iter()
            .flat_map(|own| own.origin.iter().chain(&details.base_url).chain(&self.base_url));
        let origin = places.filter_map(|place| address::origin(place)).next();
        let secret = Secret::new(value);
        let is_free = |key: &String| match self.secrets.get(key) {
            Some(known) => *known == secret && self.origins.get(key) == origin.as_ref(),
            None => holder.is_none() || !test.details.variables.contains_key(key),
        };
        let mut keys = [name.clone()].into_iter().chain((2..).map(|number| format!("{name}_{number}")));
        let key = keys.find(|key| holder.is_none() || is_free(key)).unwrap_or_default();
        self.origins.extend(origin.map(|origin| (key.clone(), origin)));
        self.secrets.insert(key.clone(), secret);
        self.declared.entry(holder).or_default().insert(name.clone(), variable::reference(&key));
        true
    }

    /// The secrets that it has for the test or for a flow, under the names that they have there.
    pub fn secrets_of(&self, flow: &FlowName) -> Vault {
        let mut vault = Vault::default();
        for (name, template) in self.declared.get(flow).into_iter().flatten() {
            if let Some(secret) = variable::sole_name(template).and_then(|key| self.secrets.get(&key)) {
                vault.insert(name.clone(), secret.clone());
            }
        }
        vault
    }

    /// Whether a later run can take it up at any of its steps, because no step leaves anything for another.
    pub fn can_resume(&self) -> bool {
        let is_one_gesture = matches!(self.steps.as_slice(), [(_, only)] if !is_block(only));
        self.in_format_1.contains(&None) || (is_one_gesture && !self.test.details.has_format_2_fields())
    }

    /// Whether it opens an address before it needs a page, or needs none.
    pub fn opens_a_page(&self) -> bool {
        let own = self.test.details.setup.iter().chain(self.steps.iter().map(|(_, step)| step));
        self.first_on_page(own, &mut BTreeSet::new()).is_none_or(|step| step.action == Action::Navigate)
    }

    /// `searched` are the flows that have been looked into.
    fn first_on_page<'a>(
        &'a self,
        steps: impl Iterator<Item = &'a Step>,
        searched: &mut BTreeSet<&'a str>,
    ) -> Option<&'a Step> {
        steps.flat_map(Step::enabled_with_nested).find_map(|step| match &step.action {
            Action::Call(call) if searched.insert(&call.test) => {
                let flow = self.test.details.flows.get(&call.test)?;
                self.first_on_page(flow.details.setup.iter().chain(&flow.steps), searched)
            }
            _ => step.touches_page().then_some(step),
        })
    }

    /// The secrets that it types, each with its origin.
    pub fn placed_secrets(&self) -> Secrets {
        self.origins
            .iter()
            .filter_map(|(name, origin)| Some((name.clone(), (self.secrets.get(name)?.clone(), origin.clone()))))
            .collect()
    }

    /// A text whose only variables are secrets, with their values.
    pub(crate) fn expose(&self, template: &str, syntax: spelling::Syntax) -> String {
        spelling::fill(template, syntax, |name| {
            self.secrets.get(name).map(Secret::expose).unwrap_or_default().to_owned()
        })
    }

    /// A step whose only variables are secrets, with their values.
    pub fn fill(&self, step: &Step) -> Step {
        let mut step = step.clone();
        for (syntax, template) in crate::scope::value_texts(&mut step) {
            *template = self.expose(template, syntax);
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

    /// The error for a failed step: its name, what it was to do, and what was in the way.
    pub fn failure(&self, name: &str, step: &Step, cause: &Error, timeout_ms: u32) -> Error {
        let waited = matches!(
            cause.code,
            Code::ElementNotFound | Code::ElementAmbiguous | Code::ElementNotReady | Code::AssertionFailed
        );
        let is_at_once =
            matches!(&step.action, Action::Assert(check) if check.kind == reenact_model::step::AssertionType::Variable);
        let within = if waited && !is_at_once && step.action.blocks().is_empty() {
            format!(" within {} s", f64::from(timeout_ms) / 1000.0)
        } else {
            String::new()
        };
        let task = text::lower_first(&sentence::step(step).to_string());
        let message = match (&step.action, cause.code) {
            (Action::Unsupported { .. }, _) | (_, Code::Stopped) => format!("{name}: {cause}"),
            (Action::If(_), _) => format!("{name}: could not tell {task}. {cause}"),
            _ => format!("{name}: could not {task}{within}. {cause}"),
        };
        Error::new(cause.code, self.secrets.redact(&message))
    }
}

/// Whether a step plays other steps.
pub(crate) fn is_block(step: &Step) -> bool {
    matches!(step.action, Action::Call(_) | Action::If(_) | Action::Repeat(_))
}

fn check_none_lacks(test: &Test, lacking: Vec<&Input>) -> Result<(), Error> {
    let Some(first) = lacking.first() else { return Ok(()) };
    let stores = test.summary(None).stores;
    let mut names: Vec<String> = Vec::new();
    for Input { name, used_by, .. } in &lacking {
        if stores.contains(name) {
            let message = format!("{used_by} uses {name} before any step has stored it.");
            return Err(Error { message, ..Error::missing(vec![name.clone()]) });
        } else if !names.contains(name) {
            names.push(name.clone());
        }
    }
    let mut error = Error::missing(names);
    if first.owner.is_some() {
        error.message += &format!(" {} uses {}.", first.used_by, first.name);
    }
    Err(error)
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
    fn a_secret_stays_on_its_origin_and_out_of_errors() {
        let plan = plan(json!({ "variables": { "PASSWORD": "plum-88" } })).unwrap();
        let step = &plan.steps[1].1;
        assert!(plan.check_origin(step, "http://app.test/login").is_ok());
        assert_eq!(plan.check_origin(step, "http://app.test:81").unwrap_err().code, Code::Forbidden);
        let error = plan.failure("Step 2", step, &Error::new(Code::ElementNotReady, "It holds plum-88."), 5000);
        assert_eq!(error.message, r#"Step 2: could not type "{{PASSWORD}}" into "//input" within 5 s. It holds ***."#);
    }
}
