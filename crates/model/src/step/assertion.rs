//! What an `assert` step checks.

use super::Source;
use crate::json::is_default;
use crate::pattern::Pattern;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

/// What an assertion checks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Check")]
pub struct Assertion {
    #[serde(rename = "assertionType")]
    pub kind: AssertionType,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<Scalar>,
    /// The opposite must hold.
    #[serde(default, skip_serializing_if = "is_default")]
    pub not: bool,
    /// If it fails, the test goes on, and fails at its end.
    #[serde(default, skip_serializing_if = "is_default")]
    pub soft: bool,
    /// `expected` is a pattern, which must match somewhere.
    #[serde(default, skip_serializing_if = "is_default")]
    pub regex: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attribute: Option<String>,
    /// The variable that is checked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Text that the download must have in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contains: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Box<Baseline>>,
}

/// What an `outline` or `screenshot` assertion compares with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Baseline {
    /// Where it is kept, from the test's file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Base64, of text or of a PNG.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
}

impl Assertion {
    pub fn new(kind: AssertionType, expected: Option<Scalar>) -> Self {
        Self {
            kind,
            expected,
            not: false,
            soft: false,
            regex: false,
            attribute: None,
            name: None,
            contains: None,
            baseline: None,
        }
    }

    /// Whether format 1 can hold it.
    pub fn is_of_format_1(&self) -> bool {
        self.kind.is_of_format_1() && *self == Self::new(self.kind, self.expected.clone())
    }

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

    /// The same check in its plainest form: "visible: no" is `hidden`, and "not checked" is "checked: no".
    pub fn simplified(&self) -> Self {
        let plain = |kind, expected| Self { kind, expected, not: false, ..self.clone() };
        match (self.kind, self.state().map(|state| state != self.not)) {
            (AssertionType::Visible, Some(false)) => plain(AssertionType::Hidden, None),
            (AssertionType::Hidden, Some(false)) => plain(AssertionType::Visible, None),
            (AssertionType::Visible | AssertionType::Hidden, Some(true)) if self.not => plain(self.kind, None),
            (kind, Some(state)) if self.not && kind.takes_yes_or_no() => plain(kind, Some(Scalar::Flag(state))),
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

    /// Whether it holds for what was read, once its variables have been filled in. `None` is an attribute that is absent.
    pub fn holds_for(&self, actual: Option<&str>) -> Result<bool, String> {
        let (expected, normalize) = (self.text(), crate::text::normalize);
        let is_met = match (actual, self.kind) {
            (None, _) => false,
            (Some(_), AssertionType::Attribute | AssertionType::Download) if self.expected.is_none() => true,
            (Some(actual), _) if self.regex => Pattern::new(&expected)?.matches(actual),
            (Some(actual), AssertionType::Contains) => normalize(actual).contains(&normalize(&expected)),
            (Some(actual), AssertionType::Equals | AssertionType::Title) => normalize(actual) == normalize(&expected),
            (Some(actual), AssertionType::Count) => {
                let count = self
                    .count()
                    .ok_or_else(|| format!("\"{}\" is not a count", crate::text::shorten(&expected, 40)))?;
                actual == count.to_string()
            }
            (Some(actual), _) => actual == expected,
        };
        Ok(is_met != self.not)
    }

    /// `expected` as a count.
    pub fn count(&self) -> Option<u32> {
        crate::text::whole_number(&self.text()).and_then(|count| count.try_into().ok())
    }

    /// Says what it lacks.
    pub(super) fn check(&self) -> Result<(), String> {
        let text = self.text();
        let is_count = self.count().is_some() || !crate::variable::names(&text).is_empty();
        if self.kind.needs_expected() && self.expected.is_none() {
            Err("it needs an expected value".into())
        } else if self.regex && !self.kind.takes_pattern() {
            Err("this kind of assertion takes no pattern".into())
        } else if self.regex {
            Pattern::check(&text).and(Self { regex: false, ..self.clone() }.check())
        } else if self.kind == AssertionType::Count && !is_count {
            Err("the expected count must be a whole number".into())
        } else if self.kind == AssertionType::Attribute && self.attribute.as_deref().is_none_or(str::is_empty) {
            Err("it needs the attribute's name".into())
        } else if self.kind == AssertionType::Variable {
            super::logic::check_name(self.name.as_deref().ok_or("it needs the variable's name")?)
        } else {
            Ok(())
        }
    }

    /// Makes it another kind of check, without an expected value that the new kind would misread.
    pub fn change_kind(&mut self, kind: AssertionType) {
        if kind.takes_yes_or_no() || kind.has_baseline() {
            self.expected = None;
        } else if self.kind.takes_yes_or_no() || self.expected.is_none() {
            let blank =
                if kind == AssertionType::Count { Scalar::Number(1.into()) } else { Scalar::Text(String::new()) };
            self.expected = Some(blank);
        }
        self.regex &= kind.takes_pattern();
        self.attribute = (kind == AssertionType::Attribute).then(|| self.attribute.take().unwrap_or("class".into()));
        self.name = (kind == AssertionType::Variable).then(|| self.name.take().unwrap_or("VALUE".into()));
        self.contains.take_if(|_| kind != AssertionType::Download);
        self.baseline.take_if(|_| kind != self.kind);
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
    /// The element has `attribute`, with the value `expected` if that is given.
    Attribute,
    Variable,
    /// The last download ended well, under the name `expected` if that is given.
    Download,
    /// The page or the element has the roles, names and texts of its baseline.
    Outline,
    Screenshot,
}

impl AssertionType {
    pub fn needs_element(self) -> bool {
        !matches!(self, Self::Url | Self::Title | Self::Variable | Self::Download) && !self.has_baseline()
    }

    /// Whether it is about its step's element, if that has one.
    pub fn takes_element(self) -> bool {
        self.needs_element() || self.has_baseline()
    }

    pub fn has_baseline(self) -> bool {
        matches!(self, Self::Outline | Self::Screenshot)
    }

    pub fn is_of_format_1(self) -> bool {
        !matches!(self, Self::Attribute | Self::Variable | Self::Download) && !self.has_baseline()
    }

    fn needs_expected(self) -> bool {
        !self.takes_yes_or_no() && !self.has_baseline() && !matches!(self, Self::Attribute | Self::Download)
    }

    pub fn takes_pattern(self) -> bool {
        !self.takes_yes_or_no() && !self.has_baseline() && self != Self::Count
    }

    /// What it reads from the page to compare with `expected`.
    pub fn source(self) -> Option<Source> {
        match self {
            Self::Contains | Self::Equals => Some(Source::Text),
            Self::Value => Some(Source::Value),
            Self::Attribute => Some(Source::Attribute),
            Self::Count => Some(Source::Count),
            Self::Url => Some(Source::Url),
            Self::Title => Some(Source::Title),
            Self::Visible | Self::Hidden | Self::Checked | Self::Enabled => None,
            Self::Variable | Self::Download | Self::Outline | Self::Screenshot => None,
        }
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

impl Scalar {
    pub fn text_mut(&mut self) -> Option<&mut String> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Action, Step};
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
