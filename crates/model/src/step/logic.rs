//! The steps that steer a run or keep its values: `call`, `store`, `if`, `repeat` and `script`.

use super::{Action, Scalar, Step};
use crate::json::Unknown;
use crate::pattern::Pattern;
use crate::variable;
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use std::collections::BTreeMap;

pub const MOST_ROUNDS: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Call {
    /// A path from this test's file, or an id in the library.
    pub test: String,
    /// Values for the called test's variables.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub with: BTreeMap<String, Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Store {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<Source>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attribute: Option<String>,
    /// Its first group is taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
}

/// What is read from the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Text,
    Value,
    Attribute,
    Count,
    Url,
    Title,
}

impl Source {
    pub fn needs_element(self) -> bool {
        !matches!(self, Self::Url | Self::Title)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct If {
    pub condition: Condition,
    #[serde(default)]
    pub then: Vec<Step>,
    #[serde(default, rename = "else", skip_serializing_if = "Vec::is_empty")]
    pub otherwise: Vec<Step>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Repeat {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub times: Option<Scalar>,
    #[serde(default, rename = "while", skip_serializing_if = "Option::is_none")]
    pub condition: Option<Condition>,
    /// A list, or a variable that holds one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub each: Option<Value>,
    /// The variable that holds each item in turn.
    #[serde(default, rename = "as", skip_serializing_if = "Option::is_none")]
    pub item: Option<String>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Script {
    /// The body of a function.
    pub value: String,
    /// The variable for its result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

/// The fields of an assertion, or `{script}`. It is held as an `assert` or `script` step, and authorised as one.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
pub struct Condition(#[schemars(with = "Unknown")] pub Box<Step>);

impl Serialize for Condition {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Value::Object(mut fields) = serde_json::json!(self.0) else { return serializer.serialize_none() };
        fields.shift_remove("action");
        if matches!(self.0.action, Action::Script(_)) {
            let source = fields.shift_remove("value").unwrap_or_default();
            fields.shift_insert(0, "script".into(), source);
        }
        fields.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Condition {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut fields = Unknown::deserialize(deserializer)?;
        let source = fields.shift_remove("script");
        if source.is_some() && fields.contains_key("not") {
            return Err(D::Error::custom("a script takes no `not`. Have it return the opposite"));
        }
        fields.insert("action".into(), if source.is_some() { "script" } else { "assert" }.into());
        fields.extend(source.map(|source| ("value".to_owned(), source)));
        crate::json::tagged(fields.into(), "action").map(Self).map_err(D::Error::custom)
    }
}

impl Condition {
    pub(super) fn check(&self) -> Result<(), String> {
        match &self.0.action {
            Action::Assert(assertion) if assertion.kind.has_baseline() => Err("a condition has no baseline".into()),
            _ => self.0.check().map_err(|reason| format!("in its condition, {reason}")),
        }
    }
}

pub(super) fn check_name(name: &str) -> Result<(), String> {
    let shown = crate::text::shorten(name, 40);
    let advice = || format!("\"{shown}\" cannot name a variable. Use letters, digits and _, a letter first");
    variable::is_name(name).then_some(()).ok_or_else(advice)
}

impl Call {
    pub(super) fn check(&self) -> Result<(), String> {
        if self.test.trim().is_empty() {
            return Err("it needs the test to call".into());
        }
        self.with.keys().try_for_each(|name| check_name(name))
    }
}

impl Store {
    pub(super) fn check(&self) -> Result<(), String> {
        check_name(&self.name)?;
        match (&self.value, self.from) {
            (Some(_), Some(_)) | (None, None) => Err("it needs either value or from".into()),
            (_, Some(Source::Attribute)) if self.attribute.as_deref().is_none_or(str::is_empty) => {
                Err("it needs the attribute's name".into())
            }
            _ => self.pattern.as_deref().map_or(Ok(()), Pattern::check),
        }
    }
}

/// The number of rounds that `times` asks for.
pub fn rounds(times: &str) -> Result<usize, String> {
    let shown = crate::text::shorten(times, 40);
    let count = crate::text::whole_number(times).ok_or_else(|| format!("\"{shown}\" is not a number of times"))?;
    if count > MOST_ROUNDS as u64 { Err(too_many_rounds()) } else { Ok(count as usize) }
}

pub fn too_many_rounds() -> String {
    "a loop has at most 1,000 rounds".into()
}

impl Repeat {
    pub(super) fn check(&self) -> Result<(), String> {
        match (&self.times, &self.condition, &self.each) {
            (Some(times), None, None) if !variable::all_names(&times.to_string()).is_empty() => Ok(()),
            (Some(times), None, None) => rounds(&times.to_string()).map(drop),
            (None, Some(condition), None) => condition.check(),
            (None, None, Some(list)) => {
                check_name(self.item.as_deref().ok_or("it needs as, the name for each item")?)?;
                match list {
                    Value::Array(items) if items.len() > MOST_ROUNDS => Err(too_many_rounds()),
                    Value::Array(_) => Ok(()),
                    Value::String(text) if variable::sole_name(text).is_some() => Ok(()),
                    _ => Err("each must be a list, or a variable that holds one".into()),
                }
            }
            _ => Err("it needs one of times, while and each".into()),
        }
    }
}
