//! Reads tests from files: Reenact's own, and other tools' recordings.

use crate::{Error, Test};
use serde_json::Value;

pub struct Imported {
    /// At least one.
    pub tests: Vec<Test>,
    /// What was kept but cannot be played, a line each.
    pub warnings: Vec<String>,
}

/// Takes an object, or a string that holds the text of a file.
pub fn read(value: Value) -> Result<Imported, Error> {
    Ok(Imported { tests: vec![Test::read(value)?], warnings: Vec::new() })
}
