//! A load test: how many users, and the HTTP requests that each of them makes.

use crate::json::{Unknown, is_default};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The variable that stands for the base URL in a request.
pub const BASE_URL: &str = "BASE_URL";
/// The variable that is a new UUID wherever it is used.
pub const FRESH_UUID: &str = "FRESH_UUID";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LoadProfile {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub users: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ramp_up_seconds: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_seconds: Option<u32>,
    /// Flows started each second. With it, `users` is the most that run at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arrival_rate: Option<serde_json::Number>,
    /// The test fails if one request in twenty takes longer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p95_ms: Option<u32>,
    /// The test fails if a larger share of the requests fails, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_error_rate: Option<f64>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl LoadProfile {
    /// Says which number an export could not use as it is, if there is one.
    pub fn check(&self) -> Result<(), &'static str> {
        let faults = [
            (self.users == Some(0), "A load test needs at least 1 user."),
            (self.duration_seconds == Some(0), "The duration must be at least 1 s. Without one, each user goes once."),
            (self.arrival_rate.is_some() && self.arrival_rate().is_none(), "Arrivals per second must be above 0."),
            (self.p95_ms == Some(0), "The time for 95% of the requests must be at least 1 ms."),
            (
                self.max_error_rate.is_some_and(|rate| !(0.0..=1.0).contains(&rate)),
                "The share of errors is from 0 to 1.",
            ),
        ];
        faults.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, fault)| Err(fault))
    }

    pub fn users(&self) -> u32 {
        self.users.unwrap_or(if self.arrival_rate().is_some() { 50 } else { 1 }).max(1)
    }

    pub fn arrival_rate(&self) -> Option<f64> {
        self.arrival_rate.as_ref()?.as_f64().filter(|rate| *rate > 0.0)
    }

    pub fn ramp_up(&self) -> u32 {
        self.ramp_up_seconds.unwrap_or(0)
    }

    /// How long the full load lasts after the ramp-up. Without one, each user goes through the flow once.
    pub fn duration(&self) -> Option<u32> {
        let is_timed = self.ramp_up() > 0 || self.arrival_rate().is_some();
        self.duration_seconds.filter(|seconds| *seconds > 0).or(is_timed.then_some(60))
    }

    pub fn p95_ms(&self) -> u32 {
        self.p95_ms.unwrap_or(2000)
    }

    pub fn max_error_rate(&self) -> f64 {
        self.max_error_rate.unwrap_or(0.0).clamp(0.0, 1.0)
    }
}

/// One HTTP request behind the steps; each hop of a redirect is one. Its texts may name the test's variables, and
/// what earlier requests extract.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Request {
    /// The pause before it.
    #[serde(skip_serializing_if = "is_default")]
    pub think_ms: u32,
    /// GET if empty.
    pub method: String,
    /// Relative if it is on the base URL. A variable's value is percent-encoded.
    pub url: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Body>,
    /// The status that it must get. Without one, any below 400.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// What later requests need from its response, by variable name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub extract: BTreeMap<String, Source>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Request {
    pub fn method(&self) -> &str {
        if self.method.is_empty() { "GET" } else { &self.method }
    }

    /// Every text that may hold a variable.
    pub fn templates(&self) -> Vec<&String> {
        let in_body = match &self.body {
            Some(Body::Form(fields) | Body::Multipart(fields)) => {
                fields.iter().flat_map(|field| [&field.name, &field.value]).collect()
            }
            Some(Body::Json(text) | Body::Text(text)) => vec![text],
            Some(Body::Missing(_)) | None => Vec::new(),
        };
        [&self.url].into_iter().chain(self.headers.values()).chain(in_body).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    Form(Vec<Field>),
    Multipart(Vec<Field>),
    /// A variable's value is escaped as within a JSON string.
    Json(String),
    Text(String),
    /// It could not be captured, for this reason. The flow fails here.
    Missing(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Field {
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub value: String,
    /// The name of a file that one of the test's steps uploads, or empty if none was chosen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

/// Where in a response a value is. An `index` counts the matches before it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "from", rename_all = "snake_case")]
pub enum Source {
    /// An attribute of an element, such as the value of a hidden input.
    Html {
        css: String,
        attribute: String,
        #[serde(default, skip_serializing_if = "is_default")]
        index: usize,
    },
    /// The names and positions that lead to a field.
    Json {
        path: Vec<Key>,
    },
    Header {
        name: String,
    },
    /// A cookie that the user has by then. With `decode`, without its percent-encoding.
    Cookie {
        name: String,
        #[serde(default, skip_serializing_if = "is_default")]
        decode: bool,
    },
    /// The first group of a regular expression on the `Location` header, without its percent-encoding.
    Location {
        pattern: String,
    },
    /// The first group of a regular expression on the body.
    Text {
        pattern: String,
        #[serde(default, skip_serializing_if = "is_default")]
        index: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Key {
    Position(usize),
    Name(String),
}
