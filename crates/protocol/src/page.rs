//! The requests to a page and from it, and their replies.

use crate::gesture::Report;
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::point::Point;
use reenact_model::secret::SecretKind;
use reenact_model::step::{AssertionType, Check, Choice, Typing, UploadFile, UploadRoute, yes_or_no};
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
}

/// The reply to a `FromPage`, once what it reported is stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// Whether the sender's tab is being recorded.
    pub recording: bool,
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

/// The guard has kept a press from landing on another element.
pub fn press_blocked() -> Error {
    Error::new(Code::ElementNotReady, "Something else kept coming under the pointer.")
}

/// What must be true of an element before it is used.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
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

impl Need {
    /// What an action asks of its element before anything is done to it. `None` where that takes more than one look.
    pub fn of(action: &Action) -> Option<Self> {
        match action {
            Action::Click(click) => Some(Self::Pointer { offset: click.offset, enabled: true }),
            Action::Check { .. } => Some(Self::Pointer { offset: None, enabled: true }),
            Action::Input { .. } => Some(Self::Typing),
            Action::Select { .. } => Some(Self::Choosing),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Search {
    pub element: Element,
    pub need: Need,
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
    pub patience_ms: u32,
    /// For describing a healed element.
    pub ranking: Ranking,
}

impl Search {
    /// One look, by the first locator.
    pub fn new(element: Element, need: Need, ranking: Ranking) -> Self {
        Self { element, need, heal: false, exact: false, aside: false, inspect: false, patience_ms: 0, ranking }
    }
}

/// A `Check`, with what is expected as both a text and a state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    pub kind: AssertionType,
    pub text: String,
    pub state: bool,
}

impl TryFrom<&Check> for Expectation {
    type Error = Error;

    /// For a check whose variables have been filled in.
    fn try_from(check: &Check) -> Result<Self, Error> {
        let (check, text) = (check.simplified(), check.text());
        let state = check.state().map_or_else(|| yes_or_no(&text), Ok);
        Ok(Self { kind: check.kind, state: state.map_err(|reason| Error::new(Code::InvalidTest, reason))?, text })
    }
}

/// To a content script. Each says the type of its reply, which comes as `Result<_, Error>`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToPage {
    /// Start reporting gestures: `()`.
    Observe(Ranking),
    /// Hand over what is not acknowledged yet, and report no more: the frame's origin and a `Report`.
    Flush,
    /// `PageFacts`.
    Facts,
    /// Which of its parent's frames this is: `Slot`.
    Slot { token: String },
    /// `Element`.
    DescribeFrame { slot: Slot, ranking: Ranking },
    /// Find an element and hold it for the requests below: `Found`.
    Seek(Box<Search>),
    /// The held element as a recording would describe it: `Element`.
    Describe(Ranking),
    /// Which of these frames the held element is: `Option<usize>`.
    WhichFrame(Vec<Slot>),
    /// Turn a point in a child frame into one in this frame, if nothing covers it there: `Point`.
    Project { slot: Slot, point: Point, check: bool },
    /// Block a press that lands on anything but the held element: `()`, or an error if the pointer is not on it.
    /// With `dressed`, a field's floating label or placeholder counts as the field.
    Guard { point: Point, dressed: bool },
    /// End the guard, and say whether the press reached the element: `bool`.
    Landed,
    /// End the guard, focus the held element, and with `replace` select what it holds: whether it holds anything,
    /// `bool`. An error if the guard has blocked a press.
    Focus { replace: bool },
    /// Click the held element, or type into it, by DOM events, for a tab that takes no trusted input: `()`.
    Simulate { text: Option<String> },
    /// Set a control that takes no text, such as a date or a slider: `()`.
    SetValue(String),
    /// `()`.
    Select(Vec<String>),
    /// Whether the held checkbox is checked: `Option<bool>`, absent once it has left the page.
    IsChecked,
    /// Keep the next file chooser from opening, and hold its input instead: `()`.
    CatchChooser,
    /// `()`.
    Upload { files: Vec<UploadFile>, through: UploadRoute },
    /// Scroll the held element or the page, and say how far it got: `Point`.
    Scroll { held: bool, to: Point },
    /// `Found`, or an error that says what is the case instead.
    Assert { search: Box<Search>, expected: Expectation },
    /// Outline the held element for a while: `()`.
    Highlight { ms: u32, reveal: bool },
    /// Hide these texts and every secret field from a screenshot, or with `None` show them again: `()`.
    Conceal(Option<Vec<String>>),
    /// Mark the held field as one that holds a secret: `()`.
    MarkSecret,
    /// Let the person point at an element: `Option<Picked>`, absent if they cancel.
    Pick(Ranking),
    /// `()`.
    CancelPick,
    /// What the frame shows, or with `held` that element: `Outline`, or `None` if the document has no letters for its
    /// refs yet and none are given.
    Outline { prefix: Option<String>, held: bool },
    /// Hold the element with this ref, if it is still what it was: `()`.
    Hold(String),
    /// Whether keys would go to a frame in this one: `bool`.
    FocusIsInFrame,
    /// Every control of the frame, each outlined for a while: a list of `Element`s.
    Scan { ranking: Ranking, limit: usize, highlight_ms: u32 },
    /// The key that brings the focus nearer to the held element, or with `inside` to anything in it: `Steering`.
    Steer { begin: bool, inside: bool },
    /// Whether the focus has come back to where it has been, or with `begin` forget where that is: `bool`.
    Lap { begin: bool },
    /// Whether the page has answered the keys since the last `Steer`: `bool`.
    Answered,
    /// The frame's controls that have no name or take no focus: a list of `Lapse`s.
    Lapses(Ranking),
    /// Have the held field take any text, and its form send it: `()`.
    Unguard,
    /// Whether a probe with this mark has become markup: `bool`.
    Marked(String),
    /// What the frame says: a list of texts.
    Texts,
    /// Put these entries in place of the local and session storage's: those that were there, as `Stored`.
    SwapStorage(Stored),
    /// `Ending`.
    Ending(Ranking),
    /// `PageMetadata`.
    Metadata,
    /// Hide the whole frame from a screenshot, until `Conceal(None)`: `()`.
    Veil,
    /// Forget everything: the run is over. `()`.
    Release,
}

/// The entries of `localStorage`, and those of `sessionStorage`.
pub type Stored = [Vec<(String, String)>; 2];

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
    pub focused: bool,
    /// A date, range or colour input, which takes a value and not keys.
    pub takes_value: bool,
    /// A `<select>`, in which to type a text is to choose that option.
    pub is_list: bool,
    /// An input with room for about one character at most. There Chrome leaves the caret before an inserted text.
    /// Looked at only for `Need::Typing`.
    pub is_cramped: bool,
    pub inspection: Option<Inspection>,
    pub origin: String,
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
            Self::Chosen(labels) => {
                Action::Select { value: Choice::Many(labels.iter().map(|label| escape(label)).collect()) }
            }
            Self::Text(text) => Action::Input { value: escape(text), typing: Typing::Fill },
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
