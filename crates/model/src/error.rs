//! The one error type: a code for programs, and a message that tells a person what to do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    InvalidRequest,
    InvalidTest,
    NewerFormat,
    LimitExceeded,
    /// The operation does not fit the state, such as `stop` while idle.
    WrongState,
    Forbidden,
    /// Chrome lets no extension into this page.
    PageOffLimits,
    NoSuchTest,
    DamagedEntry,
    StorageFailed,
    MissingVariable,
    ElementNotFound,
    ElementAmbiguous,
    /// The element is there, but hidden, moving, disabled or covered.
    ElementNotReady,
    AssertionFailed,
    /// What followed a step when it was recorded did not follow now.
    NoEffect,
    /// A `request` step got no answer, or another one than it expects.
    RequestFailed,
    /// A script threw, or the page did in a test whose `page_errors` says to fail.
    ScriptError,
    /// A security or accessibility test found something wrong with the app.
    DefectFound,
    /// A security test is run only with `confirmed`.
    NotConfirmed,
    NavigationFailed,
    UnexpectedDialog,
    Unsupported,
    Stopped,
    NoSuchTab,
    /// A snapshot's ref names an element that is gone, or is now something else.
    StaleRef,
    TestAlreadyRunning,
    /// The id of an earlier request, with other content.
    IdReused,
    /// The worker died while the step ran.
    OutcomeUnknown,
    Rejected,
    Cancelled,
    Expired,
    /// There is no broker, or no browser on it.
    NotConnected,
    Browser,
    /// Reenact itself has panicked.
    Fault,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Error {
    pub code: Code,
    pub message: String,
    /// For `MISSING_VARIABLE`, the variables that have no value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<String>,
}

impl Error {
    /// For what was under way when a part of Reenact panicked.
    pub fn restarted(fault: &str) -> Self {
        Self::new(
            Code::Fault,
            format!("Reenact hit a fault of its own and has restarted. All that was stored is safe. ({fault})"),
        )
    }

    /// For an agent that would read a tab which it may not.
    pub fn not_shared() -> Self {
        Self::new(Code::Forbidden, "The tab is on a site that is not shared.")
    }

    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), variables: Vec::new() }
    }

    pub fn missing(variables: Vec<String>) -> Self {
        let message = format!("Give a value for {} first.", variables.join(", "));
        Self { code: Code::MissingVariable, message, variables }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
