//! The one step type that recording, editing, replay and export share.

use crate::json::{Unknown, is_default};
use crate::key::{Chord, Modifier};
use crate::locator::{Element, Target};
use crate::point::Point;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;

/// The largest upload that is kept with a test.
pub const MAX_UPLOAD_BYTES: usize = 5 * 1024 * 1024;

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
    #[serde(default, skip_serializing_if = "is_default")]
    pub disabled: bool,
    #[serde(flatten)]
    pub unknown: Unknown,
}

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
    },
    Select {
        value: Choice,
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
}

impl Default for Click {
    fn default() -> Self {
        Self { button: Button::Left, count: 1, modifiers: Vec::new(), offset: None }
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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UploadFile {
    pub name: String,
    #[serde(default, rename = "type")]
    pub media_type: String,
    /// Base64. Absent if the file was too large to keep.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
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

/// What an assertion checks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Assertion {
    #[serde(rename = "assertionType")]
    pub kind: AssertionType,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<Scalar>,
}

impl Assertion {
    pub fn text(&self) -> String {
        self.expected.as_ref().map(Scalar::to_string).unwrap_or_default()
    }

    /// Whether the state that `kind` names is expected. True if `expected` is left out, or is about something else.
    /// `None` if it holds a variable, or is neither yes nor no.
    pub fn state(&self) -> Option<bool> {
        match &self.expected {
            _ if !self.kind.takes_yes_or_no() => Some(true),
            None => Some(true),
            // The editor stores a field that was left blank.
            Some(Scalar::Text(text)) if text.is_empty() => Some(true),
            Some(Scalar::Number(number)) => yes_or_no(&number.as_f64()?.to_string()).ok(),
            // Format 1's editor kept the text of a check that was turned into one of these.
            Some(Scalar::Text(text))
                if matches!(self.kind, AssertionType::Visible | AssertionType::Hidden)
                    && crate::variable::names(text).is_empty() =>
            {
                Some(yes_or_no(text).unwrap_or(true))
            }
            Some(expected) => yes_or_no(&expected.to_string()).ok(),
        }
    }

    /// Why no run can check this, whatever its variables hold. Such a test still opens, so that it can be corrected.
    pub fn state_error(&self) -> Option<String> {
        let is_fixed = crate::variable::names(&self.text()).is_empty();
        (is_fixed && self.state().is_none()).then(|| neither_yes_nor_no(&self.text()))
    }

    /// The same check in its plainest form: "visible: no" is `hidden`, and "hidden: no" is `visible`.
    pub fn simplified(&self) -> Self {
        match (self.kind, self.state()) {
            (AssertionType::Visible, Some(false)) => Self { kind: AssertionType::Hidden, expected: None },
            (AssertionType::Hidden, Some(false)) => Self { kind: AssertionType::Visible, expected: None },
            _ => self.clone(),
        }
    }

    /// Whether it may be about all that its locator matches, which can be nothing, and not about one element.
    pub fn is_about_all_matches(&self) -> bool {
        match self.simplified().kind {
            AssertionType::Hidden | AssertionType::Count => true,
            AssertionType::Visible => self.state().is_none(),
            _ => false,
        }
    }

    /// Makes it another kind of check, without an expected value that the new kind would misread.
    pub fn change_kind(&mut self, kind: AssertionType) {
        if kind.takes_yes_or_no() {
            self.expected = None;
        } else if self.kind.takes_yes_or_no() {
            let blank =
                if kind == AssertionType::Count { Scalar::Number(1.into()) } else { Scalar::Text(String::new()) };
            self.expected = Some(blank);
        }
        self.kind = kind;
    }
}

/// The words that an assertion takes for yes, and for no. The exports take the same.
pub const YES_WORDS: [&str; 4] = ["true", "yes", "on", "1"];
pub const NO_WORDS: [&str; 4] = ["false", "no", "off", "0"];

/// Reads what an assertion expects of a state, in any case, or says why it cannot.
pub fn yes_or_no(text: &str) -> Result<bool, String> {
    let is_among = |words: [&str; 4]| words.iter().any(|word| text.trim().eq_ignore_ascii_case(word));
    if is_among(YES_WORDS) || is_among(NO_WORDS) { Ok(is_among(YES_WORDS)) } else { Err(neither_yes_nor_no(text)) }
}

fn neither_yes_nor_no(text: &str) -> String {
    format!("The expected value \"{}\" is neither yes nor no. Use true or false.", crate::text::shorten(text, 80))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AssertionType {
    Contains,
    Equals,
    Value,
    Visible,
    Hidden,
    Checked,
    Enabled,
    Count,
    /// The address equals `expected`, resolved against the base URL.
    Url,
    Title,
}

impl AssertionType {
    pub fn needs_element(self) -> bool {
        !matches!(self, Self::Url | Self::Title)
    }

    /// Whether it is about one element that is there, and not about its text.
    pub fn is_about_state(self) -> bool {
        matches!(self, Self::Value | Self::Visible | Self::Checked | Self::Enabled)
    }

    /// Whether `expected` says yes or no to the state that this names, and may be left out for yes.
    pub fn takes_yes_or_no(self) -> bool {
        matches!(self, Self::Visible | Self::Hidden | Self::Checked | Self::Enabled)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected text, a number, true or false")]
pub enum Scalar {
    Flag(bool),
    Number(serde_json::Number),
    Text(String),
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(flag) => flag.fmt(formatter),
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}

/// People who write a test by hand leave the quotes off a number.
fn scalar_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Scalar::deserialize(deserializer).map(|scalar| scalar.to_string())
}

impl Action {
    /// The value of `action`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Navigate => "navigate",
            Self::Back => "back",
            Self::Forward => "forward",
            Self::Reload => "reload",
            Self::Click(_) => "click",
            Self::Input { .. } => "input",
            Self::Select { .. } => "select",
            Self::Check { .. } => "check",
            Self::Press { .. } => "press",
            Self::Hover => "hover",
            Self::Scroll { .. } => "scroll",
            Self::Wheel { .. } => "wheel",
            Self::Drag(_) => "drag",
            Self::Upload { .. } => "upload",
            Self::Dialog { .. } => "dialog",
            Self::Tab { .. } => "tab",
            Self::Wait { .. } => "wait",
            Self::Assert(_) => "assert",
            Self::Keyword(_) => "keyword",
            Self::Unsupported { .. } => "unsupported",
        }
    }

    /// The JSON fields that belong to this action.
    fn fields(&self) -> &'static [&'static str] {
        match self {
            Self::Navigate | Self::Back | Self::Forward | Self::Reload | Self::Hover => &[],
            Self::Click(_) => &["button", "count", "modifiers", "offset"],
            Self::Input { .. } => &["value", "typing"],
            Self::Select { .. } | Self::Check { .. } | Self::Press { .. } => &["value"],
            Self::Scroll { .. } => &["x", "y"],
            Self::Wheel { .. } => &["delta", "offset"],
            Self::Drag(_) => &["offset", "to", "to_offset", "via"],
            Self::Upload { .. } => &["files", "through"],
            Self::Dialog { .. } => &["accept", "value", "message"],
            Self::Tab { .. } => &["value", "tab"],
            Self::Wait { .. } => &["ms"],
            Self::Assert(_) => &["assertionType", "expected"],
            Self::Keyword(_) => &["keyword", "resource", "arguments"],
            Self::Unsupported { .. } => &["reason"],
        }
    }

    pub fn needs_element(&self) -> bool {
        match self {
            Self::Click(_) | Self::Input { .. } | Self::Select { .. } | Self::Check { .. } | Self::Hover => true,
            Self::Wheel { .. } | Self::Drag(_) | Self::Upload { .. } => true,
            Self::Wait { ms } => ms.is_none(),
            Self::Assert(check) => check.kind.needs_element(),
            Self::Navigate | Self::Back | Self::Forward | Self::Reload | Self::Press { .. } => false,
            Self::Scroll { .. } | Self::Dialog { .. } | Self::Tab { .. } => false,
            Self::Keyword(_) | Self::Unsupported { .. } => false,
        }
    }
}

impl Step {
    pub fn new(action: Action) -> Self {
        let unknown = Unknown::new();
        Self { action, path: None, target: None, leads_to: None, opens_tab: None, disabled: false, unknown }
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
        match &mut self.action {
            Action::Navigate => self.path.iter_mut().collect(),
            Action::Input { value, .. } | Action::Dialog { value: Some(value), .. } => vec![value],
            Action::Select { value: Choice::One(value) } => vec![value],
            Action::Select { value: Choice::Many(values) } => values.iter_mut().collect(),
            Action::Assert(Assertion { expected: Some(Scalar::Text(text)), .. }) => vec![text],
            Action::Keyword(call) => call
                .arguments
                .iter_mut()
                .filter_map(|argument| match argument {
                    Argument::Text(text) => Some(text),
                    Argument::Element(_) => None,
                })
                .collect(),
            _ => Vec::new(),
        }
    }

    /// Says what the step lacks, if it cannot be played as it is.
    pub fn check(&self) -> Result<(), String> {
        if self.action.needs_element() && self.element().is_none() {
            return Err("it needs a path or a target".into());
        }
        match &self.action {
            Action::Navigate if self.path.as_deref().is_none_or(str::is_empty) => Err("it needs a URL in path".into()),
            Action::Click(Click { count: 0, .. }) => Err("count must be at least 1".into()),
            Action::Press { value } => Chord::parse(value).map(drop),
            Action::Drag(drag) if drag.to.is_none() && drag.to_offset.is_none() => {
                Err("it needs to or to_offset".into())
            }
            Action::Assert(check) if !check.kind.takes_yes_or_no() && check.expected.is_none() => {
                Err("it needs an expected value".into())
            }
            Action::Assert(check @ Assertion { kind: AssertionType::Count, .. })
                if check.text().parse::<u32>().is_err() && crate::variable::names(&check.text()).is_empty() =>
            {
                Err("the expected count must be a whole number".into())
            }
            _ => Ok(()),
        }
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
        Ok(step)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn check(kind: &str, expected: Value) -> Assertion {
        let step = json!({ "action": "assert", "path": "//p", "assertionType": kind, "expected": expected });
        let Action::Assert(check) = Step::read(step).unwrap().action else { panic!("not an assertion") };
        check
    }

    #[test]
    fn a_state_is_yes_or_no_in_the_usual_spellings() {
        for yes in [json!(null), json!(""), json!(true), json!(1), json!(1.0), json!(" Yes"), json!("ON")] {
            assert_eq!(check("checked", yes.clone()).state(), Some(true), "{yes}");
        }
        for no in [json!(false), json!(0), json!(0.0), json!("0"), json!("no"), json!("FALSE "), json!("off")] {
            assert_eq!(check("enabled", no.clone()).state(), Some(false), "{no}");
        }
    }

    #[test]
    fn any_other_state_opens_and_is_named_as_an_error() {
        assert_eq!(check("visible", json!("Welcome")).state(), Some(true));
        assert!(check("checked", json!("Welcome")).state_error().unwrap().contains("\"Welcome\" is neither"));
        assert!(check("checked", json!(2)).state_error().is_some());
        assert_eq!(check("checked", json!("{{NEWS}}")).state_error(), None);
        assert_eq!(check("contains", json!("Welcome")).state_error(), None);
    }

    #[test]
    fn what_may_expect_absence_is_about_all_matches() {
        let cases = [("visible", json!(false), true), ("visible", json!("{{A}}"), true), ("hidden", json!(0), false)];
        for (kind, expected, is_about_all) in cases {
            assert_eq!(check(kind, expected).is_about_all_matches(), is_about_all);
        }
    }

    #[test]
    fn another_kind_does_not_inherit_a_value_that_it_would_misread() {
        let changed = |mut check: Assertion, kind| {
            check.change_kind(kind);
            check.text()
        };
        assert_eq!(changed(check("checked", json!(false)), AssertionType::Visible), "");
        assert_eq!(changed(check("contains", json!("No")), AssertionType::Visible), "");
        assert_eq!(changed(check("visible", json!(null)), AssertionType::Count), "1");
        assert_eq!(changed(check("contains", json!("No")), AssertionType::Equals), "No");
    }
}
