//! A step's effect: a few facts on what followed it when it was recorded. See docs/effects.md.
//!
//! [`observed`] is what a page and the browser report, [`derive`] turns that into facts, and [`judge`] holds a replay to
//! them.

pub mod derive;
pub mod judge;
pub mod observed;
pub mod restless;
pub mod shape;
#[cfg(test)]
mod tests;
mod words;

use crate::Action;
use crate::json::is_default;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An empty effect says that nothing followed, so there is nothing to wait for.
pub type Effect = Vec<Fact>;

/// Whether what follows an action is worth keeping. After a scroll or Back, it depends on the window's size or a cache.
pub fn follows(action: &Action) -> bool {
    match action {
        Action::Navigate | Action::Reload | Action::Click(_) | Action::Input { .. } | Action::Select { .. } => true,
        Action::Check { .. }
        | Action::Press { .. }
        | Action::Drag(_)
        | Action::Upload { .. }
        | Action::Dialog { .. } => true,
        Action::Back | Action::Forward | Action::Hover | Action::Scroll { .. } | Action::Wheel { .. } => false,
        Action::Tab { .. }
        | Action::Wait { .. }
        | Action::Assert(_)
        | Action::Keyword(_)
        | Action::Unsupported { .. }
        | crate::logic_actions!() => false,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fact {
    #[serde(flatten)]
    pub kind: FactKind,
    /// How long after the gesture it came true.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ms: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "fact", rename_all = "snake_case")]
pub enum FactKind {
    /// The step's field holds what the step typed or chose.
    Holds,
    /// The step's element is in this state.
    State {
        state: State,
        on: bool,
    },
    /// The page acts on the press, so that the release is no longer on the element.
    Press,
    /// The page shows this text.
    Shows {
        #[serde(default, skip_serializing_if = "is_default")]
        role: Role,
        text: String,
    },
    /// The page no longer shows this text.
    Hides {
        #[serde(default, skip_serializing_if = "is_default")]
        role: Role,
        text: String,
    },
    /// The page shows something that the test has typed or chosen.
    Echoes,
    /// Another field changes, which may be a hidden one. With `echo`, to what the step typed.
    Field {
        name: String,
        #[serde(default, skip_serializing_if = "is_default")]
        echo: bool,
    },
    /// Text changes or moves that cannot be named, such as a number.
    Text,
    /// The markup at the element changes, and no text does.
    Redraws,
    /// Nothing is marked as busy any more.
    Idle,
    /// A request ends with a status of this class, such as 2 for 2xx. An empty method means any.
    Request {
        #[serde(default, skip_serializing_if = "String::is_empty")]
        method: String,
        /// A segment that is `*` stands for any.
        path: String,
        status: u8,
    },
    /// A page loads, with a status of this class if that is known.
    Loads {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        status: Option<u8>,
    },
    /// The page's address has this path.
    Address {
        path: String,
    },
    Downloads,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Checked,
    Expanded,
    Pressed,
    Selected,
}

/// What kind of thing a text is in, from the one that says most about a step to the one that says least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "TextRole")]
pub enum Role {
    /// An alert, or another live region.
    Message,
    Heading,
    Control,
    #[default]
    Text,
    /// A row, item or option. Those hold the app's data, which the next run may not share.
    Row,
    /// A message for screen readers alone. It comes when its own timer says, and may be overtaken by the next.
    Announcement,
}

impl FactKind {
    /// The page's own words in it.
    pub fn quote_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Shows { text, .. } | Self::Hides { text, .. } => Some(text),
            Self::Field { name, .. } => Some(name),
            Self::Request { path, .. } | Self::Address { path } => Some(path),
            Self::Holds | Self::State { .. } | Self::Press | Self::Echoes | Self::Text | Self::Redraws => None,
            Self::Idle | Self::Loads { .. } | Self::Downloads => None,
        }
    }

    /// Whether it is about the page beyond the step's own element.
    pub fn is_about_page(&self) -> bool {
        match self {
            Self::Shows { .. } | Self::Hides { .. } | Self::Echoes | Self::Field { .. } | Self::Text => true,
            Self::Redraws | Self::Idle | Self::Address { .. } => true,
            Self::Holds | Self::State { .. } | Self::Press => false,
            Self::Request { .. } | Self::Loads { .. } | Self::Downloads => false,
        }
    }

    /// Whether it takes the page's content script to see it.
    pub fn needs_look(&self) -> bool {
        self.is_about_page() || matches!(self, Self::Holds | Self::State { .. })
    }
}
