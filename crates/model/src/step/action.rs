//! What a step does, with the fields of each action.

use super::{ApiRequest, Assertion, Call, Exchange, If, Repeat, Scalar, Script, Store};
use crate::json::is_default;
use crate::key::Modifier;
use crate::locator::Element;
use crate::point::Point;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

/// The largest upload that is kept with a test.
pub const MAX_UPLOAD_BYTES: usize = 5 * 1024 * 1024;
/// The message of a `dialog` step that answers the browser's own question.
pub const LEAVE_QUESTION: &str = "Leave site?";
pub const LONGEST_HOLD_MS: u32 = 60_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Action {
    Navigate,
    Back,
    Forward,
    Reload,
    Click(Click),
    Input {
        #[serde(deserialize_with = "scalar_text")]
        value: String,
        #[serde(default, skip_serializing_if = "is_default")]
        typing: Typing,
        /// If the element turns out to be a list, what the value is of its option.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        by: Option<OptionKey>,
    },
    Select {
        value: Choice,
        /// Given where another option's label or value is the same text.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        by: Option<OptionKey>,
        /// The label of the option's group, where another group has an option of the same label.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        group: Option<String>,
    },
    /// The target is the checkbox or radio button, or its label where the control itself is hidden.
    Check {
        value: bool,
    },
    /// Without a target, the key goes to whatever has the focus.
    Press {
        value: String,
    },
    Hover,
    /// Scrolls the target, or the page without one, to a position.
    Scroll {
        #[serde(default)]
        x: i32,
        #[serde(default)]
        y: i32,
    },
    /// Turns the wheel over something that uses it for other than scrolling, such as a map.
    Wheel {
        delta: Point,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        offset: Option<Point>,
    },
    Drag(Box<Drag>),
    Upload {
        files: Vec<UploadFile>,
        #[serde(default, skip_serializing_if = "is_default")]
        through: UploadRoute,
    },
    /// Answers the alert, confirm or prompt that the step before opened.
    Dialog {
        accept: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        value: Option<String>,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        message: String,
    },
    Tab {
        value: TabMove,
        tab: u32,
    },
    /// Waits until the target is visible, or without one for `ms`.
    Wait {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        ms: Option<u32>,
    },
    Assert(Assertion),
    /// Calls a keyword of a Robot Framework resource file. Only the `robot` export can.
    Keyword(Box<Keyword>),
    /// Something that the person did and Reenact could not capture. Playback fails here.
    Unsupported {
        reason: String,
    },
    /// Plays another test as a part of this one.
    Call(Box<Call>),
    Store(Box<Store>),
    If(Box<If>),
    Repeat(Box<Repeat>),
    Request(Box<ApiRequest>),
    /// Answers the page's requests to an address until the test ends.
    Mock(Box<Exchange>),
    Script(Box<Script>),
}

/// A pattern for the actions of format 2, none of which is a gesture.
#[macro_export]
macro_rules! logic_actions {
    () => {
        $crate::Action::Call(_)
            | $crate::Action::Store(_)
            | $crate::Action::If(_)
            | $crate::Action::Repeat(_)
            | $crate::Action::Request(_)
            | $crate::Action::Mock(_)
            | $crate::Action::Script(_)
    };
}

impl Action {
    pub fn input(value: String, typing: Typing) -> Self {
        Self::Input { value, typing, by: None }
    }

    pub fn assert(kind: super::AssertionType, expected: Option<Scalar>) -> Self {
        Self::Assert(Assertion::new(kind, expected))
    }

    pub fn select(value: Choice) -> Self {
        Self::Select { value, by: None, group: None }
    }

    pub fn hold_ms(&self) -> u32 {
        match self {
            Self::Click(click) => click.hold_ms,
            Self::Drag(drag) => drag.hold_ms,
            _ => 0,
        }
    }

    /// Whether it answers Stay when the browser asks whether to leave the page.
    pub fn stays(&self) -> bool {
        matches!(self, Self::Dialog { accept: false, message, .. } if message == LEAVE_QUESTION)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OptionKey {
    Label,
    Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Click {
    #[serde(skip_serializing_if = "is_default")]
    pub button: Button,
    #[serde(skip_serializing_if = "is_one")]
    pub count: u8,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub modifiers: Vec<Modifier>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<Point>,
    /// How long the button stays down.
    #[serde(skip_serializing_if = "is_default")]
    pub hold_ms: u32,
}

impl Default for Click {
    fn default() -> Self {
        Self { button: Button::Left, count: 1, modifiers: Vec::new(), offset: None, hold_ms: 0 }
    }
}

fn is_one(count: &u8) -> bool {
    *count == 1
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Button {
    #[default]
    Left,
    Middle,
    Right,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Typing {
    /// The value replaces what the field held, by any means.
    #[default]
    Fill,
    /// The value replaces what the field held, key by key, because the page reacts to each.
    Keys,
    /// The value is typed where the caret is and nothing is cleared, as in a rich-text editor.
    Caret,
    /// The value is pasted where the caret is, for a page that handles a paste itself.
    Paste,
}

impl Typing {
    /// Whether the value takes the place of what the field held.
    pub fn replaces(self) -> bool {
        matches!(self, Self::Fill | Self::Keys)
    }
}

/// The labels or values to select.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a label or value, or a list of them")]
pub enum Choice {
    One(#[serde(deserialize_with = "scalar_text")] String),
    Many(Vec<String>),
}

impl Choice {
    pub fn items(&self) -> &[String] {
        match self {
            Self::One(item) => std::slice::from_ref(item),
            Self::Many(items) => items,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Drag {
    /// Where the target is taken hold of; its centre if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<Point>,
    /// The element that it is dropped on. Without one, `to_offset` is the distance dragged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Element>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to_offset: Option<Point>,
    /// Points on the way, measured from the start, where the route matters, as in a drawing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub via: Vec<Point>,
    /// How long the button is down before the pointer moves.
    #[serde(skip_serializing_if = "is_default")]
    pub hold_ms: u32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub modifiers: Vec<Modifier>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UploadFile {
    pub name: String,
    #[serde(default, rename = "type")]
    pub media_type: String,
    /// Base64. Absent if the file was too large to keep.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// Where the content is kept, from the test's file, if it is beside that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UploadRoute {
    /// The target is a file input, visible or not.
    #[default]
    Input,
    /// Clicking the target has a script open the file chooser.
    Chooser,
    /// The files are dropped on the target.
    Drop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TabMove {
    /// Opens an empty tab and goes on in it.
    Open,
    /// Goes on in a tab that is open, or about to be.
    Switch,
    /// Closes a tab, unless it closes by itself within a moment.
    Close,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Keyword {
    pub keyword: String,
    /// The name of its file among the test's `resources`.
    pub resource: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected text, or an element with a path")]
pub enum Argument {
    Text(#[serde(deserialize_with = "scalar_text")] String),
    /// The keyword gets its locator.
    Element(Element),
}

/// People who write a test by hand leave the quotes off a number.
fn scalar_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Scalar::deserialize(deserializer).map(|scalar| scalar.to_string())
}
