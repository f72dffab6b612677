//! What a page reports, and the types in the requests to it and in their replies.

use crate::gesture::Report;
use reenact_model::effect::observed::Change;
use reenact_model::id::{FrameId, TabId};
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::point::Point;
use reenact_model::secret::SecretKind;
use reenact_model::step::{Assertion, AssertionType, Choice, Typing, yes_or_no};
use reenact_model::test::Viewport;
use reenact_model::variable::escape;
use reenact_model::{Action, Code, Error};
use serde::{Deserialize, Serialize};

/// From a content script. These are the only operations that the background takes from one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "operation", rename_all = "snake_case")]
pub enum FromPage {
    /// A document has loaded during a recording. The reply says whether it is part of it.
    Hello,
    Action {
        report: Report,
    },
    /// What has changed in a recorded document. It is not stored, and not sent again.
    Saw {
        changes: Vec<Change>,
    },
}

/// The reply to a `FromPage`, once what it reported is stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// Whether the sender's tab is being recorded.
    pub recording: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub tab: TabId,
    pub id: FrameId,
}

impl Frame {
    pub fn top(tab: TabId) -> Self {
        Self { tab, id: FrameId::TOP }
    }

    pub fn is_top(self) -> bool {
        self.id == FrameId::TOP
    }
}

/// How a frame is known to its parent's content script.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Slot {
    /// Its index in `window.frames`.
    Index(u32),
    /// A frame in a shadow root has no index, and posts this to its parent instead.
    Token(String),
}

/// What became of a guarded click.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Landing {
    #[default]
    Reached,
    /// The press was on something else, and the page has not heard of it.
    Blocked,
    /// The press reached the element and the release did not, so there was no click.
    Slipped,
    /// Another extension's frame came in the middle of it, so the page may not have heard the rest.
    Interrupted,
}

/// The guard has kept a press from landing on another element.
pub fn press_blocked() -> Error {
    Error::new(Code::ElementNotReady, "Something else kept coming under the pointer.")
}

/// What must be true of an element before it is used.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Actionability {
    Attached,
    Visible,
    /// Visible, still and not covered at the offset, and with `enabled` also that.
    Pointer {
        offset: Option<Point>,
        enabled: bool,
    },
    /// Open to typing, and either focused or as for `Pointer`.
    Typing,
    /// Enabled, and either hidden or not covered: pages often hide a select behind a prettier one.
    Choosing,
    /// Visible, or already focused.
    Keys,
    /// Visible, covered or not. Without `scroll`, there is no point if it is out of view.
    Drop {
        offset: Option<Point>,
        scroll: bool,
    },
}

impl Actionability {
    /// What an action asks of its element before anything is done to it. `None` where that takes more than one look.
    pub fn of(action: &Action) -> Option<Self> {
        match action {
            Action::Click(click) => Some(Self::Pointer { offset: click.offset, enabled: true }),
            Action::Check { .. } => Some(Self::Pointer { offset: None, enabled: true }),
            Action::Input { typing: Typing::Paste, .. } => Some(Self::Keys),
            Action::Input { .. } => Some(Self::Typing),
            Action::Select { .. } => Some(Self::Choosing),
            Action::Navigate
            | Action::Back
            | Action::Forward
            | Action::Reload
            | Action::Press { .. }
            | Action::Hover
            | Action::Scroll { .. }
            | Action::Wheel { .. }
            | Action::Drag(_)
            | Action::Upload { .. }
            | Action::Dialog { .. }
            | Action::Tab { .. }
            | Action::Wait { .. }
            | Action::Assert(_)
            | Action::Keyword(_)
            | Action::Unsupported { .. }
            | reenact_model::logic_actions!() => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Search {
    pub element: Element,
    pub need: Actionability,
    /// Whether other means than the first locator may be used.
    pub heal: bool,
    /// The element must also have the name that it had: it is the one that a person approved.
    #[serde(default)]
    pub exact: bool,
    /// Only describe the element, as if it had been healed, and leave alone the one that a run holds.
    #[serde(default)]
    pub aside: bool,
    /// Also say what a step on it could cause or overwrite.
    #[serde(default)]
    pub inspect: bool,
    /// How long to wait for the page before answering with what is wrong.
    #[serde(rename = "patience_ms")]
    pub timeout_ms: u32,
    /// For describing a healed element.
    pub ranking: Ranking,
}

impl Search {
    /// One look, by the first locator.
    pub fn new(element: Element, need: Actionability, ranking: Ranking) -> Self {
        Self { element, need, heal: false, exact: false, aside: false, inspect: false, timeout_ms: 0, ranking }
    }
}

/// A `Check`, with what is expected as both a text and a state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    pub kind: AssertionType,
    pub text: String,
    pub state: bool,
}

impl TryFrom<&Assertion> for Expectation {
    type Error = Error;

    /// For a check whose variables have been filled in.
    fn try_from(check: &Assertion) -> Result<Self, Error> {
        let check = check.simplified();
        let text = check
            .count()
            .filter(|_| check.kind == AssertionType::Count)
            .map_or_else(|| check.text(), |count| count.to_string());
        let state = check.state().map_or_else(|| yes_or_no(&text), Ok);
        Ok(Self { kind: check.kind, state: state.map_err(|reason| Error::new(Code::InvalidTest, reason))?, text })
    }
}

/// What is read of an element.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reading {
    Text,
    /// It fails for a secret field.
    Value,
    Attribute(String),
    /// Of all that match.
    Count,
}

/// The entries of `localStorage`, and those of `sessionStorage`.
pub type Stored = [Vec<(String, String)>; 2];

/// An origin's IndexedDB.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Databases {
    /// The list that a storage state has.
    pub json: String,
    /// How many records are not in it, since JSON cannot hold them.
    pub left_out: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Steering {
    /// Absent once the focus is there.
    pub key: Option<String>,
    /// The keys that may operate it, in the order to try them.
    pub operate: Vec<String>,
    /// The browser itself operates it, so the first of those is sure to work.
    pub native: bool,
    /// What has the focus would open a menu.
    pub opens: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lapse {
    pub element: Element,
    pub unnamed: bool,
    pub unfocusable: bool,
}

pub type Reply<T> = Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PageFacts {
    pub address: String,
    pub title: String,
    pub viewport: Viewport,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Found {
    /// Where to put the pointer, in the frame's viewport.
    pub point: Option<Point>,
    /// The element as it is now, if it took healing to find it.
    pub healed: Option<Element>,
    /// It is hidden, and would show if the pointer were at `point`.
    pub behind_hover: bool,
    /// It is covered by something that the pointer is on, and that may go if the pointer were at `point`.
    pub hovered_cover: Option<Error>,
    pub focused: bool,
    /// A date, range or colour input, which takes a value and not keys.
    pub takes_value: bool,
    /// A `<select>`, in which to type a text is to choose that option.
    pub is_list: bool,
    /// An input with room for about one character at most. There Chrome leaves the caret before an inserted text.
    /// Looked at only for `Actionability::Typing`.
    pub is_cramped: bool,
    /// A checkbox or radio button of the browser's own.
    pub is_toggle: bool,
    /// An item of a list or menu that has opened over the page.
    pub is_popup_item: bool,
    pub inspection: Option<Inspection>,
    pub origin: String,
    /// The answer to `Read`. Absent for an attribute that the element lacks.
    pub read: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    /// It is, or is in, a link that downloads.
    pub downloads: bool,
    /// It is a frame or has one in it, which a press on it could land in.
    pub holds_frame: bool,
    pub secret: Option<SecretKind>,
    /// Absent if no action could bring it back.
    pub state: Option<ControlState>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ControlState {
    Checked(bool),
    Chosen(Vec<String>),
    Text(String),
}

impl ControlState {
    /// The action that gives a control this state.
    pub fn action(&self) -> Action {
        match self {
            Self::Checked(value) => Action::Check { value: *value },
            Self::Chosen(labels) => Action::select(Choice::Many(labels.iter().map(|label| escape(label)).collect())),
            Self::Text(text) => Action::Input { value: escape(text), typing: Typing::Fill, by: None },
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PageMetadata {
    pub origin: String,
    /// The `test-*` meta tags under their names in a result, the body's `data-*`, `title` and `readyState`.
    pub fields: Vec<(String, String)>,
}

/// An element that the person pointed at, with what an assertion could say about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Picked {
    pub element: Element,
    /// The same element, found without relying on its text where that is possible.
    pub holder: Element,
    /// It and its like, such as all rows of its table, and how many those are.
    pub group: Element,
    pub count: u32,
    pub text: String,
    /// Absent for what is no field, or holds a secret.
    pub value: Option<String>,
    pub checked: Option<bool>,
    pub enabled: bool,
    pub attributes: Vec<(String, String)>,
    /// The tab's address, relative to the test's base URL, and its title.
    pub address: String,
    pub title: String,
}

/// The page that a recording ended on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub address: String,
    pub title: String,
    /// Its first message to the user, such as "Saved", and its main heading.
    pub message: Option<Remark>,
    pub heading: Option<Remark>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub element: Element,
    pub text: String,
    pub is_error: bool,
}
