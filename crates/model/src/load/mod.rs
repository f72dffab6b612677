//! A load test: how many users, and the HTTP requests that each of them makes.

use crate::json::Unknown;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

/// One HTTP request behind the steps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Request {
    #[serde(flatten)]
    pub unknown: Unknown,
}
