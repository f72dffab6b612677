//! Reads tests from files: Reenact's own, and other tools' recordings.

mod draft;
mod plan;
mod recorder;
mod selector;
mod side;
#[cfg(test)]
mod tests;

pub use plan::from_plan;
use reenact_model::secret::Vault;
use reenact_model::{Code, Error, Test, json};
use serde_json::Value;

#[derive(Debug, Default)]
pub struct Imported {
    /// At least one.
    pub tests: Vec<Test>,
    /// What was kept but cannot be played, or was changed on the way, a line each.
    pub warnings: Vec<String>,
    /// For each test, the passwords that the file spelled out and the test only names.
    pub secrets: Vec<Vault>,
}

/// The content of a file, from an object or from a string that holds its text.
pub fn content(value: Value) -> Result<Value, Error> {
    if let Value::String(text) = value { json::parse(&text, Code::InvalidTest) } else { Ok(value) }
}

/// Reads a Reenact test or another tool's recording.
pub fn read_recording(value: Value) -> Result<Imported, Error> {
    let value = content(value)?;
    let steps = value["steps"].as_array();
    let is_recorder_step = |step: &Value| step.get("type").is_some() && step.get("action").is_none();
    match steps {
        Some(steps) if value.get("format").is_none() && steps.first().is_some_and(is_recorder_step) => {
            recorder::read(value)
        }
        None if value.get("tests").is_some() => side::read(value),
        None if value.get("format").is_none() => Err(invalid(
            "This has no list of steps or tests. Reenact reads its own tests, plans, Chrome Recorder's JSON and \
             Selenium IDE's .side projects.",
        )),
        _ => {
            let test = Test::read(value)?;
            Ok(Imported { warnings: test.unknown_field_warnings(), tests: vec![test], secrets: vec![Vault::default()] })
        }
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidTest, message)
}
