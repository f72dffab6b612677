//! How a step says which element it means: frames, ranked locators and a fingerprint.

mod corrected;
pub mod fingerprint;
pub mod generated;
pub mod heal;
mod icon;
pub mod key;
mod read;
pub mod selector;
pub mod strategy;

use crate::json::{Unknown, is_default};
pub use fingerprint::Fingerprint;
use generated::{is_numbered, is_passing_text, names_a_kind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strategy::is_test_attribute;

/// An element as a step holds it. `path` is used only when the target has no locators.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Element {
    /// An XPath in the element's frame. XPath cannot enter a shadow root, so there it names the outermost host.
    pub path: String,
    pub target: Target,
}

impl Element {
    pub fn can_be_sought(&self) -> bool {
        !self.path.is_empty() || !self.target.locators.is_empty()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(default)]
pub struct Target {
    /// The frame elements that lead to the element, outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<Element>,
    /// Best first. Each matched this element alone when it was recorded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub locators: Vec<Locator>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<Box<Fingerprint>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shadow: Option<Shadow>,
    /// An imported step's other selectors. They are tried if the first fails, until the step has a fingerprint.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<Element>,
    /// Of several matches the first is meant, as in Selenium.
    #[serde(skip_serializing_if = "is_default")]
    pub first: bool,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Target {
    /// Whether the element is known by its position alone.
    pub fn is_fragile(&self) -> bool {
        self.locators.first().is_some_and(Locator::is_fragile)
    }
}

/// The element is inside shadow roots: all open, or at least one closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Shadow {
    Open,
    Closed,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Locator {
    #[serde(flatten)]
    pub by: By,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<Container>,
    /// Hidden elements matched too, so a framework that counts those must be told not to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub visible: bool,
}

impl Locator {
    pub fn new(by: By) -> Self {
        Self { by, within: None, visible: false }
    }

    pub fn is_fragile(&self) -> bool {
        matches!(self.by, By::Position { .. })
    }

    /// Whether it may well match another element after the next release, or nothing in a minute.
    pub fn is_weak(&self) -> bool {
        match &self.by {
            By::Attribute { attribute, value, .. } if is_test_attribute(attribute) => names_a_kind(value),
            By::Attribute { attribute, value, .. } => matches!(attribute.as_str(), "id" | "for") && is_numbered(value),
            By::Beside { text, .. } => is_passing_text(text),
            By::Role { .. } | By::Label { .. } | By::Text { .. } | By::Holding(_) | By::Css { .. } => false,
            By::Xpath { .. } | By::Position { .. } => false,
        }
    }
}

/// Texts are compared whole and by case, after `text::normalize`. All but `Beside` and `Xpath` look into shadow roots.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "by", rename_all = "snake_case")]
pub enum By {
    /// A test attribute, `id`, `name`, `placeholder` or the like. An empty tag means any.
    Attribute {
        attribute: String,
        value: String,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        tag: String,
    },
    /// An ARIA role, with the accessible name unless that is empty.
    Role {
        role: String,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        name: String,
    },
    /// The control with this `<label>`, `aria-label` or `aria-labelledby` text.
    Label {
        text: String,
    },
    /// The smallest element with this text, or the `tag` around it that says no more.
    Text {
        text: String,
        tag: String,
    },
    /// The first `tag` that follows this text with no other text between, or with `after` that precedes it.
    Beside {
        text: String,
        tag: String,
        #[serde(default, skip_serializing_if = "is_default")]
        after: bool,
    },
    /// A lane, card or row that is known by a text somewhere in it.
    Holding(Container),
    Css {
        css: String,
    },
    /// For what only its surroundings tell apart, such as a cell by its row and its column's heading.
    Xpath {
        xpath: String,
    },
    /// CSS selectors, each after the first starting with `:host` in the shadow root of the one before.
    Position {
        css: Vec<String>,
    },
}

/// What tells look-alikes apart: "in the row that says Ben".
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Container {
    pub css: String,
    /// The container's ARIA role, where `css` says no more than that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// Texts that the container holds.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub says: Vec<Phrase>,
}

/// The whole text of an element, or with `partial`, of one run of text between an element's children.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Phrase {
    pub text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub partial: bool,
}
