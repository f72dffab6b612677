//! The one step type that recording, editing, replay and export share.

mod action;
mod assertion;
mod facts;
mod logic;
mod network;
mod texts;

pub use action::*;
pub use assertion::*;
pub use facts::Parts;
pub use logic::*;
pub use network::*;
pub use texts::{element_texts, page_texts};

use crate::effect::Effect;
use crate::json::{Unknown, is_default};
use crate::locator::{Element, Target};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self")]
#[schemars(!remote)]
pub struct Step {
    #[serde(flatten)]
    pub options: StepOptions,
    #[serde(flatten)]
    pub action: Action,
    /// An XPath, or the URL for `navigate`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
    /// The page that this step loaded while it was recorded, without its query.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub leads_to: Option<String>,
    /// The number of the tab that this step opened. The first tab is 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opens_tab: Option<u32>,
    /// What followed it when it was recorded.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[schemars(!skip_deserializing, default)]
    pub effect: Option<Effect>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub disabled: bool,
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// The fields that format 2 allows on any step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StepOptions {
    /// It stays through edits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u32>,
    /// It is skipped if its element is absent once the page has settled.
    #[serde(skip_serializing_if = "is_default")]
    pub optional: bool,
}

pub const LONGEST_TIMEOUT_MS: u32 = 600_000;
/// The first field of a step in a file. It is for the reader, and is written afresh with each save.
pub const SENTENCE_FIELD: &str = "x-sentence";

impl Step {
    pub fn new(action: Action) -> Self {
        let unknown = Unknown::new();
        Self {
            options: StepOptions::default(),
            action,
            path: None,
            target: None,
            leads_to: None,
            opens_tab: None,
            effect: None,
            disabled: false,
            unknown,
        }
    }

    /// Reads a step from outside, in the format that its fields call for, or says what is wrong with it.
    pub fn read(value: serde_json::Value) -> Result<Self, String> {
        let format = if crate::version::calls_for_format_2(&value) { 2 } else { 1 };
        Self::read_in(value, format)
    }

    pub fn read_in(value: serde_json::Value, format: u32) -> Result<Self, String> {
        crate::version::read_step(value, format).and_then(|step| step.check_in(format).map(|()| step))
    }

    pub fn navigate(address: String) -> Self {
        Self { path: Some(address), ..Self::new(Action::Navigate) }
    }

    pub fn on(action: Action, element: Element) -> Self {
        let mut step = Self::new(action);
        step.set_element(element);
        step
    }

    pub fn set_element(&mut self, element: Element) {
        self.path = Some(element.path).filter(|path| !path.is_empty());
        self.target = Some(element.target);
    }

    /// The element that the step acts on, if it has one.
    pub fn element(&self) -> Option<Element> {
        let element =
            Element { path: self.path.clone().unwrap_or_default(), target: self.target.clone().unwrap_or_default() };
        (!self.action.has_address() && element.can_be_sought()).then(|| element.as_meant())
    }

    /// The texts in this step, apart from the steps that it holds, that may hold `{{VARIABLES}}`.
    pub fn templates_mut(&mut self) -> Vec<&mut String> {
        let address = self.path.as_mut().filter(|_| self.action.has_address());
        address.into_iter().chain(self.action.parts_mut().templates).collect()
    }

    /// Says what the step lacks, if it cannot be played as it is.
    pub fn check(&self) -> Result<(), String> {
        if self.action.needs_element() && self.element().is_none() {
            return Err("it needs a path or a target".into());
        }
        if self.action.has_address() && self.path.as_deref().is_none_or(str::is_empty) {
            return Err("it needs a URL in path".into());
        }
        if self.options.timeout_ms.is_some_and(|ms| !(1..=LONGEST_TIMEOUT_MS).contains(&ms)) {
            return Err(format!("timeout_ms must be from 1 to {LONGEST_TIMEOUT_MS}"));
        }
        self.action.check()?;
        self.action.blocks().into_iter().try_for_each(|(list, steps)| {
            let check = |(at, step): (usize, &Self)| step.check().map_err(|why| list.fault(at, &why));
            steps.iter().enumerate().try_for_each(check)
        })
    }

    /// Whether it reads or changes the page itself. A request or a variable needs no page.
    pub fn touches_page(&self) -> bool {
        match &self.action {
            Action::Store(store) => store.from.is_some(),
            Action::Assert(assertion) => assertion.kind != AssertionType::Variable,
            Action::Call(_) | Action::If(_) | Action::Repeat(_) | Action::Request(_) | Action::Mock(_) => false,
            _ => true,
        }
    }

    /// The same with its built-in variables, which are text in format 1.
    pub fn check_in(&self, format: u32) -> Result<(), String> {
        self.check()?;
        self.with_nested().into_iter().filter(|_| format > 1).try_for_each(Self::check_builtins)
    }

    /// The step, then its condition and the steps that it holds, at any depth.
    pub fn with_nested(&self) -> Vec<&Self> {
        let held = self.action.blocks().into_iter().flat_map(|(_, steps)| steps);
        [self].into_iter().chain(self.action.condition().into_iter().chain(held).flat_map(Self::with_nested)).collect()
    }

    /// The same without the steps that are disabled, and those that they hold.
    pub fn enabled_with_nested(&self) -> Vec<&Self> {
        if self.disabled {
            return Vec::new();
        }
        let held = self.action.blocks().into_iter().flat_map(|(_, steps)| steps).flat_map(Self::enabled_with_nested);
        [self].into_iter().chain(self.action.condition()).chain(held).collect()
    }

    /// Changes the step, then its condition and the steps that it holds.
    pub fn change_with_nested(&mut self, change: &mut impl FnMut(&mut Self)) {
        change(self);
        self.action.parts_mut().steps.into_iter().for_each(|step| step.change_with_nested(change));
    }
}

impl Serialize for Step {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Step {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut step = Self::deserialize(deserializer)?;
        // A flattened enum does not consume its fields, so they turn up among the unknown ones too.
        let own = step.action.fields();
        step.unknown.retain(|name, _| name != "action" && name != SENTENCE_FIELD && !own.contains(&name.as_str()));
        // A field of this name that is no effect stays among the unknown ones, as its author wrote it.
        step.effect = step.unknown.get("effect").and_then(|effect| Effect::deserialize(effect).ok());
        step.unknown.retain(|name, _| name != "effect" || step.effect.is_none());
        Ok(step)
    }
}
