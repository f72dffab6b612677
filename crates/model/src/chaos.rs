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

impl Fault {
    pub const ALL: [Self; 5] = [Self::Latency, Self::Error, Self::Drop, Self::Offline, Self::Cpu];
}

impl ChaosConfig {
    /// Says what is wrong with it, if it cannot be applied.
    pub fn check(&self) -> Result<(), &'static str> {
        let faults = [
            (!(400..600).contains(&self.status()), "status must be from 400 to 599"),
            (self.latency_ms() > 600_000, "latency_ms must be at most 600000"),
            (!(1..=100).contains(&self.cpu_rate()), "cpu_rate must be from 1 to 100"),
            (self.duration.is_some_and(|seconds| seconds <= 0.0), "duration must be above 0 seconds"),
            (self.targets.iter().any(String::is_empty), "a target must not be empty"),
        ];
        faults.into_iter().find(|(is_so, _)| *is_so).map_or(Ok(()), |(_, fault)| Err(fault))
    }

    /// Whether it strikes single requests, and not the whole tab.
    pub fn strikes_requests(&self) -> bool {
        self.fault_type != Fault::Cpu && (self.fault_type != Fault::Offline || !self.targets.is_empty())
    }

    /// Such as "1000 ms of latency for /api/*".
    pub fn in_words(&self) -> String {
        let fault = match self.fault_type {
            Fault::Latency => format!("{} ms of latency", self.latency_ms()),
            Fault::Error => format!("status {}", self.status()),
            Fault::Drop => "dropped connections".into(),
            Fault::Offline => "no network".into(),
            Fault::Cpu => format!("a CPU {} times slower", self.cpu_rate()),
        };
        let targets = match self.targets.as_slice() {
            _ if !self.strikes_requests() => "the tab".into(),
            [] => "the page's fetch and XHR requests".into(),
            targets => targets.join(", "),
        };
        let duration = self.duration.map(|seconds| format!(", lifted after {seconds} s")).unwrap_or_default();
        format!("{fault} for {targets}{duration}")
    }

    /// What a run says of it afterwards.
    pub fn report(&self, struck: u32) -> String {
        match struck {
            _ if !self.strikes_requests() => format!("The fault was {}.", self.in_words()),
            0 => format!("The fault ({}) struck no request, so this run says nothing about it.", self.in_words()),
            _ => format!("The fault ({}) struck {}.", self.in_words(), crate::text::count(struck as usize, "request")),
        }
    }
}
