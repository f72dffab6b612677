//! The faults of a chaos test, and which requests they strike.

use crate::json::Unknown;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ChaosConfig {
    /// A request is struck if its address contains one of these, where `*` stands for any text.
    /// Without any, every request that a script makes (fetch and XHR) is.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    pub fault_type: Fault,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency_ms: Option<u32>,
    /// The HTTP status of an `error`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// How many times slower `cpu` makes the page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_rate: Option<u32>,
    /// Seconds until the fault is lifted. Without it, the fault lasts until the run ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<f64>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// A fault starts once the test's first page has loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// The targets are sent late.
    #[default]
    #[serde(alias = "delay")]
    Latency,
    /// The targets get an error status, and never reach the server.
    #[serde(alias = "error_status", alias = "http_error", alias = "status")]
    Error,
    /// The targets' connections are reset.
    #[serde(alias = "abort", alias = "dropped_connection", alias = "connection_drop")]
    Drop,
    /// The targets fail as with no network. Without targets, the whole tab is offline.
    Offline,
    /// The whole tab runs slowly.
    #[serde(alias = "cpu_throttle", alias = "cpu_throttling")]
    Cpu,
}

impl ChaosConfig {
    pub fn latency_ms(&self) -> u32 {
        self.latency_ms.unwrap_or(1000)
    }

    pub fn status(&self) -> u16 {
        self.status.unwrap_or(503)
    }

    pub fn cpu_rate(&self) -> u32 {
        self.cpu_rate.unwrap_or(4)
    }
}
