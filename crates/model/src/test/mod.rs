//! The test document, which is also the `*.reenact.json` file.

mod read;

pub(crate) use read::leniently;
pub use read::{check_format, check_nesting, too_many_steps};

use crate::chaos::ChaosConfig;
use crate::emulation::Emulation;
use crate::json::{Unknown, is_default};
use crate::load::{self, LoadProfile};
use crate::locator::{Element, Target};
use crate::security::SecurityConfig;
use crate::step::{Assertion, StepOptions};
use crate::variable::{self, Variable};
use crate::{Action, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use std::collections::{BTreeMap, BTreeSet};

/// The latest format.
pub const FORMAT: u32 = 2;
pub const MAX_STEPS: usize = 10_000;
const LONGEST_TAKEN_TITLE: usize = 80;
const UNTITLED: &str = "Untitled test";

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Test {
    #[serde(flatten)]
    pub details: Details,
    pub steps: Vec<Step>,
}

/// All of a test but its steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, remote = "Self")]
#[schemars(!remote)]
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
    /// Played before the steps.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub setup: Vec<Step>,
    /// Played last, also after a failure.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub teardown: Vec<Step>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub handlers: Vec<Handler>,
    /// Why it is not played.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub emulate: Option<Emulation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page_errors: Option<PageErrors>,
    /// With `false` it starts logged out, whatever its project says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub login: Option<bool>,
    /// It is a flow for other tests to call, and no member of a suite.
    #[serde(skip_serializing_if = "is_default")]
    pub shared: bool,
    /// The tests that it calls at any depth, by the name in each call. They are put here before it is played.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub flows: BTreeMap<String, Test>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// Steps for what may get in the way at any time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Handler {
    /// They are played whenever this is visible.
    pub when: Element,
    pub steps: Vec<Step>,
}

impl Handler {
    /// Its element, as a step that waits for it.
    pub fn trigger(&self) -> Step {
        Step::on(Action::Wait { ms: None }, self.when.clone())
    }
}

/// What an uncaught exception of the page does to a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PageErrors {
    #[default]
    Report,
    Fail,
}

impl Serialize for Details {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

fn is_blank(title: &str) -> bool {
    title.trim().is_empty()
}

impl Details {
    /// Its title, or the usual one in place of a blank.
    pub fn shown_title(&self) -> &str {
        if is_blank(&self.title) { UNTITLED } else { &self.title }
    }

    /// Takes the start of a text as its title, unless the text is blank.
    pub fn take_title_from(&mut self, text: &str) {
        if !is_blank(text) {
            self.title = crate::text::shorten(text.trim(), LONGEST_TAKEN_TITLE);
        }
    }
}

impl Default for Details {
    fn default() -> Self {
        Self {
            format: 1,
            id: String::new(),
            title: UNTITLED.into(),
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
            setup: Vec::new(),
            teardown: Vec::new(),
            handlers: Vec::new(),
            skip: None,
            emulate: None,
            page_errors: None,
            login: None,
            shared: false,
            flows: BTreeMap::new(),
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
    #[serde(flatten)]
    pub options: StepOptions,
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
            options: step.options.clone(),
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
        let Self { options, path, target, check, .. } = self.clone();
        Step { options, path, target, ..Step::new(Action::Assert(check)) }
    }

    /// Changes it as a step, which must stay an assertion.
    pub fn change(&mut self, change: &mut impl FnMut(&mut Step)) {
        let mut step = Step { unknown: self.unknown.clone(), ..self.as_step() };
        change(&mut step);
        if let Some(changed) = Self::of(&step) {
            *self = Self { unknown: step.unknown, ..changed };
        }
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

impl Test {
    /// The text of the test's file, with all that is attached to it inside.
    pub fn to_file(&self) -> String {
        let mut test = self.clone();
        test.settle_format();
        crate::file::write(&test)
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
        let of_flows = self.details.flows.values().flat_map(Self::origins);
        let steps = self.placed_steps().into_iter().map(|(_, step)| step);
        let addresses =
            steps.flat_map(|step| step.leads_to.iter().chain(step.path.iter().filter(|_| step.action.has_address())));
        let all = self.details.base_url.iter().chain(&self.details.other_origins).chain(addresses);
        all.filter_map(|address| crate::address::origin(address)).chain(of_flows).collect()
    }

    /// The origin that a secret's value is for: its own, else the base URL's, else that of the first page.
    pub fn site_of(&self, secret: &str) -> Option<String> {
        let own = self.details.variables.get(secret).and_then(|variable| variable.origin.as_ref());
        let opened = self
            .details
            .setup
            .iter()
            .chain(&self.steps)
            .filter(|step| step.action == Action::Navigate)
            .filter_map(|step| step.path.as_ref());
        own.into_iter().chain(&self.details.base_url).chain(opened).find_map(|address| crate::address::origin(address))
    }

    /// The variables that it needs from outside: those that it or its flows use before any step stores them.
    pub fn variables(&self) -> Vec<String> {
        let mut seen = BTreeSet::new();
        self.inputs().into_iter().map(|input| input.name).filter(|name| seen.insert(name.clone())).collect()
    }
}

/// The variables that the enabled ones among `steps` use in their values, in order of first use.
pub fn variables_used<'a>(steps: impl IntoIterator<Item = &'a Step>) -> Vec<String> {
    let (mut used, mut seen) = (Vec::new(), BTreeSet::new());
    for step in steps.into_iter().flat_map(Step::enabled_with_nested) {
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
