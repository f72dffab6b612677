//! The one error type: a code for programs, and a message that tells a person what to do.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    NavigationFailed,
    UnexpectedDialog,
    Unsupported,
    Stopped,
    Browser,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
