//! The one step type that recording, editing, replay and export share.

mod action;
mod assertion;
mod facts;

pub use action::*;
pub use assertion::*;
pub use facts::Parts;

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

impl Step {
    pub fn new(action: Action) -> Self {
        let unknown = Unknown::new();
        Self {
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

    /// Reads a step from outside, or says what is wrong with it.
    pub fn read(value: serde_json::Value) -> Result<Self, String> {
        let step: Self = crate::json::tagged(value, "action")?;
        step.check().map(|()| step)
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
        (self.action != Action::Navigate && element.can_be_sought()).then_some(element)
    }

    /// The texts in this step that may hold `{{VARIABLES}}`.
    pub fn templates_mut(&mut self) -> Vec<&mut String> {
        let address = self.path.as_mut().filter(|_| self.action == Action::Navigate);
        address.into_iter().chain(self.action.parts_mut().templates).collect()
    }

    /// Says what the step lacks, if it cannot be played as it is.
    pub fn check(&self) -> Result<(), String> {
        if self.action.needs_element() && self.element().is_none() {
            return Err("it needs a path or a target".into());
        }
        if self.action == Action::Navigate && self.path.as_deref().is_none_or(str::is_empty) {
            return Err("it needs a URL in path".into());
        }
        self.action.check()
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
        step.unknown.retain(|name, _| name != "action" && !own.contains(&name.as_str()));
        // A field of this name that is no effect stays among the unknown ones, as its author wrote it.
        step.effect = step.unknown.get("effect").and_then(|effect| Effect::deserialize(effect).ok());
        step.unknown.retain(|name, _| name != "effect" || step.effect.is_none());
        Ok(step)
    }
}
